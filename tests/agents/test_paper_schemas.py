import numpy as np
import pytest
from scipy import stats

from aigym.tasks.maze.metrics import Block
from aigym_agents.papers.report import Report, all_of, effect, within
from aigym_agents.papers.schemas import codes, lesions
from aigym_agents.papers.schemas.behaviour import clones_help
from aigym_agents.papers.schemas.experiments import (
    Experiment,
    Scale,
    Series,
    simulate_abcb,
    simulate_abcd,
)
from aigym_agents.papers.schemas.significance import p_value


def test_the_quick_reproduction_writes_every_figure_and_table(cli, tmp_path):
    status, out, _ = cli("reproduce", "schemas", "--quick")
    folder = tmp_path / "aigym-reproductions" / "schemas-quick"
    assert status == 0
    assert "isomorphic for 1 of 1" in out
    figures = {f"figure-{n}" for n in [1, 2, 3, 4, "s2"]} | {"lesions"}
    assert {path.stem for path in folder.glob("*.png")} == figures
    text = (folder / "README.md").read_text(encoding="utf-8")
    assert all(f"## Table S{number}" in text for number in range(1, 5))
    assert "nan" not in text
    verdicts = {row.split(" | ")[-1] for row in text.split("\n\n")[3].splitlines()[2:]}
    assert verdicts == {"– |", "no test |", "ours |"}


def test_a_verdict_needs_the_whole_interval():
    noise = np.resize([-1.0, 1.0], 100)  # a standard error of 0.1
    assert effect(noise + 0.5, least=0.4) == "reproduced"
    assert effect(noise + 0.25, least=0.4) == "inconclusive"
    assert effect(noise + 0.5, least=0.6) == "inconclusive"  # above zero, but maybe too small
    assert effect(noise, least=0.4) == "not reproduced"
    assert effect(noise, least=0.1) == "inconclusive"
    by_range = [within(noise, *limits) for limits in ((-1, 1), (0, 1), (1, 2), (-2, -1))]
    assert by_range == ["reproduced", "inconclusive", "not reproduced", "not reproduced"]
    assert [all_of(by_range[:count]) for count in (1, 2, 3)] == by_range[:3]


def test_the_lesions_verdicts_flip_when_they_never_strike(tmp_path):
    def verdicts(strength):
        report = Report("Title", "Source", tmp_path, "check")
        lesions.add_to(report, strength)
        return [claim.verdict for claim in report.claims[:3]]

    assert verdicts(lesions.STRENGTH) == ["reproduced"] * 3
    assert verdicts(0) == ["not reproduced"] * 3


def test_the_verdict_on_clones_flips_when_no_goal_comes_twice():
    for task, verdict in (("abcb", "reproduced"), ("abcd", "not reproduced")):
        results = simulate_abcb(Experiment.of(task, Scale(30, 300), "small"))
        assert clones_help(results) == verdict


def test_each_code_holds_across_tasks_and_carries_only_its_own_variable():
    recordings, _ = codes.record_tasks()
    for population in ("goal_progress", "goal_identity", "goal_and_place", "place"):
        assert codes.transfer(recordings, population, population) > 0.9
    for population in ("goal_progress", "goal_identity"):
        assert codes.transfer(recordings, population, "place") < 0.1
        assert codes.transfer(recordings, "place", population) < 0.5


def test_hai_is_good_only_on_the_blocks_that_it_trained_on():
    rates = simulate_abcd(Experiment.of("abcd", Scale(4, 400), "small"))["HAI-2"].rates()
    assert rates[:2].min() > 0.9 > 0.5 > rates[2:].max()


def test_curves_and_relative_distances():
    rewards = (np.arange(600) % 10 == 9) * 1.0
    series = Series([Block(rewards, 0.2, 4, np.full(60, 10), np.repeat([2, 5], [4, 56]))])
    assert series.curves[0, [8, 9, 249, 599]] == pytest.approx([0, 0.5, 0.5, 0.5])
    assert series.relative_distances(slice(None), 2) == pytest.approx([5, 2])
    assert [series.path_ratios(1, last).item() for last in (1, 2, 16)] == [5, 80 / 28, 10]
    assert series.steps_per_trial == pytest.approx([40])


def test_tests_are_paired_and_survive_constant_differences():
    first = np.arange(10.0) * 100
    gains = np.linspace(1, 2, 10)
    assert p_value(first + gains, first) == pytest.approx(stats.ttest_1samp(gains, 0).pvalue)
    assert (p_value(first + 1, first), p_value(first, first)) == (0, 1)
