import io

import numpy as np
import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from aigym.harness import storage
from aigym.harness.agents import fits
from aigym.registry import CORE_SUITE
from aigym_leaderboard import tables
from aigym_leaderboard.crossover import Learner, crossover
from aigym_leaderboard.ranking import COMPOSITES, rank
from aigym_leaderboard.stored import collect, readme


def places(results):
    [board] = rank(results).boards
    return {row.result.agent: str(row.rank) for row in board.rows}


def test_ties_are_differences_that_are_not_significant(simulated):
    scores = {"a": 0.9, "b": 0.501, "c": 0.5, "d": 0.1}
    assert places(map(simulated, scores, scores.values())) == {
        "a": "1",
        "b": "2–3",
        "c": "2–3",
        "d": "4",
    }


def test_pairing_separates_agents_whose_episodes_vary_far_more(simulated):
    close = [simulated("a", 0.505), simulated("b", 0.5)]
    assert close[0].return_estimate().interval[0] < close[1].returns.mean()
    assert places(close) == {"a": "1", "b": "2"}


def test_luck_in_training_counts_against_a_lead(simulated):
    steady = simulated("a", 0.55, runs=3)
    lucky = steady.model_copy(update={"returns": steady.returns + np.array([[-9], [0], [9]])})
    assert places([steady, simulated("b", 0.5)])["a"] == "1"
    assert places([lucky, simulated("b", 0.5)])["a"] == "1–2"


@pytest.mark.parametrize(
    "other",
    [
        {"task_version": 1},
        {"task_settings": {"wells": 16}},
        {"seed": 1},
        {"episodes": 50},
        {"oracle_returns": np.full(200, 60)},
    ],
    ids=lambda other: next(iter(other)),
)
def test_results_that_are_not_comparable_are_ranked_apart(simulated, other):
    results = [simulated("odd", 0.9, **other), simulated("a", 0.5), simulated("b", 0.4)]
    assert [list(board.results) for board in rank(results).boards] == [["a", "b"], ["odd"]]


def test_a_live_result_displaces_a_stored_one(simulated):
    stored = [simulated("a", 0.9), simulated("b", 0.1)]
    [board] = rank([simulated("a", 0.5)], stored).boards
    assert [(round(row.result.score, 3), row.stored) for row in board.rows] == [
        (0.5, False),
        (0.1, True),
    ]


def test_the_overall_table_takes_whole_suites_and_composites(suite, simulated):
    mixed = map(simulated, ["mixed"] * 6, [0, 0.1, 0.2, 0.2, 0.3, 5], CORE_SUITE)
    partial = (simulated("partial", 0.99, task) for task in CORE_SUITE[1:])
    [overall] = rank([*suite, *mixed, *partial]).overalls
    means = {standing.name: standing.mean.value for standing in overall.standings}
    expected = {"oracle": 1, "reference": 0.9, "rl2": 0.7, "papers": 0.5, "mixed": 0.2, "random": 0}
    assert means == pytest.approx(expected)
    assert list(means) == list(expected)
    assert rank(suite[5:]).overalls == []


def test_composites_name_agents_that_fit():
    for line_up in COMPOSITES.values():
        assert tuple(line_up) == CORE_SUITE
        assert all(fits(agent, task) for task, agent in line_up.items())


def test_a_board_without_a_scale_is_ranked_by_return(simulated):
    flat = {"random_returns": np.zeros(200), "oracle_returns": np.zeros(200)}
    results = [simulated("a", 0.1, **flat), simulated("b", 0.2, **flat)]
    assert places(results) == {"b": "1", "a": "2"}
    assert readme(results).count("no scale") == 2


def test_the_crossover_counts_steps_to_pass_each_agent(suite):
    table = tables.crossover_table(crossover(rank(suite).boards[0]))
    assert [[cell.text for cell in row] for row in table.rows] == [
        ["reference", "0.90", "not by 10M"],
        ["shai-k", "0.50", "1M"],
    ]


def test_a_passing_spike_is_no_crossover():
    learner = Learner("rl", np.array([1, 2, 3, 4]), np.array([0.1, 0.8, 0.4, 0.6]))
    assert [learner.passes(score) for score in (0, 0.3, 0.5, 0.7)] == [1, 2, 4, None]


def test_names_stay_text_in_markdown_and_the_terminal(simulated, awkward):
    results = [simulated(name, 0.5) for name in awkward]
    tokens = MarkdownIt("commonmark").enable("table").parse(readme(results))
    cells = [[(c.type, c.content) for c in token.children] for token in tokens if token.children]
    console = Console(file=io.StringIO(), width=200)
    console.print(tables.board_table(rank(results).boards[0]).for_terminal())
    for name in awkward:
        assert [("text", name)] in cells
        assert name in console.file.getvalue()


def test_two_files_of_one_agent_are_not_both_ranked(simulated, tmp_path):
    for name, score in {"a": 0.5, "copy": 0.5, "other": 0.6}.items():
        storage.save(simulated("mine", score), tmp_path / f"{name}.json")
    [kept], [refusal] = collect([tmp_path])
    assert kept.score == pytest.approx(0.5)
    assert "other.json" in refusal
