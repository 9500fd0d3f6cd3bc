import numpy as np
import pytest
from scipy import stats

from aigym.tasks.maze.metrics import Block
from aigym_agents.papers.schemas import codes
from aigym_agents.papers.schemas.experiments import Experiment, Series, Size, simulate_abcd
from aigym_agents.papers.schemas.significance import exceeds, p_value


def test_the_quick_reproduction_writes_every_figure_and_table(cli, tmp_path):
    status, out, _ = cli("reproduce", "schemas", "--quick")
    folder = tmp_path / "aigym-reproductions" / "schemas-quick"
    assert status == 0
    assert "isomorphic for 1 of 1" in out
    assert {path.stem for path in folder.glob("*.png")} == {
        f"figure-{n}" for n in [1, 2, 3, 4, "s2"]
    }
    text = (folder / "README.md").read_text(encoding="utf-8")
    assert all(f"## Table S{number}" in text for number in range(1, 5))
    assert "nan" not in text


def test_each_code_holds_across_tasks_and_carries_only_its_own_variable():
    recordings, _ = codes.record_tasks()
    for population in ("goal_progress", "goal_identity", "goal_and_place", "place"):
        assert codes.transfer(recordings, population, population) > 0.9
    for population in ("goal_progress", "goal_identity"):
        assert codes.transfer(recordings, population, "place") < 0.1
        assert codes.transfer(recordings, "place", population) < 0.5


def test_hai_is_good_only_on_the_blocks_that_it_trained_on():
    rates = simulate_abcd(Experiment.of("abcd", Size(4, 400, 0), "small"))["HAI-2"].rates()
    assert rates[:2].min() > 0.9 > 0.5 > rates[2:].max()


def test_curves_and_relative_distances():
    rewards = (np.arange(600) % 10 == 9) * 1.0
    series = Series([Block(rewards, 0.2, 4, np.full(60, 10), np.repeat([2, 5], [4, 56]))])
    assert series.curves[0, [8, 9, 249, 599]] == pytest.approx([0, 0.5, 0.5, 0.5])
    assert series.relative_distances(slice(None), 2) == pytest.approx([5, 2])
    assert series.steps_per_trial == pytest.approx([40])


def test_tests_are_paired_and_survive_constant_differences():
    first = np.arange(10.0) * 100
    gains = np.linspace(1, 2, 10)
    assert p_value(first + gains, first) == pytest.approx(stats.ttest_1samp(gains, 0).pvalue)
    assert exceeds(first + 1, first)
    assert not exceeds(first, first + gains)
    assert not exceeds(first, first)
