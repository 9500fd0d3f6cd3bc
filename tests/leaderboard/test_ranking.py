import csv
import io

import numpy as np
import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from aigym.harness import storage
from aigym.roster import AGENTS
from aigym.suites import CORE, RANKED, Suite
from aigym_leaderboard import tables
from aigym_leaderboard.crossover import Learner, crossover
from aigym_leaderboard.findings import findings
from aigym_leaderboard.ranking import Cut, rank, ranks
from aigym_leaderboard.stored import collect, readme


def places(results):
    [board] = rank(results).boards
    return {agent: str(place) for agent, place in ranks(board.rows).items()}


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
    assert [(round(row.results[0].score, 3), row.stored) for row in board.rows] == [
        (0.5, False),
        (0.1, True),
    ]


def test_the_overall_table_takes_whole_suites_and_composites(suite, simulated):
    mixed = map(simulated, ["mixed"] * 6, [0, 0.1, 0.2, 0.2, 0.3, 5], CORE.tasks)
    partial = (simulated("partial", 0.99, task) for task in CORE.tasks[1:])
    [overall] = rank([*suite, *mixed, *partial]).overalls
    means = {standing.name: standing.mean.value for standing in overall.standings}
    scores = {
        "oracle": 1,
        "mixed": 5.8 / 6,
        "reference": 0.9,
        "rl2": 0.7,
        "papers": 0.5,
        "random": 0,
    }
    expected = {name: score / 0.9 for name, score in scores.items()}
    assert means == pytest.approx(expected)
    assert list(means) == list(expected)
    assert overall.standings[1].interquartile_mean == pytest.approx(0.2 / 0.9)
    assert rank(suite[5:]).overalls == []


def test_composites_name_agents_that_fit():
    for suite in RANKED:
        for agents in suite.composites.values():
            pairs = zip(suite.tasks, agents, strict=True)
            assert all(task in AGENTS[agent].tasks for task, agent in pairs)


def test_a_suite_of_ones_own_may_hold_variants(simulated):
    tasks = {"rule": {}, "abcd": {"wells": 16}}
    scores = {"reference": 0.8, "a": 0.4, "b": 0.2}
    results = [
        simulated(agent, score, task, task_settings=settings)
        for task, settings in tasks.items()
        for agent, score in scores.items()
    ]
    mine = Suite("mine", ["rule", "abcd,wells=16"], {"mix": ["a", "b"]})
    [overall] = rank(results, suites=[mine]).overalls
    means = {standing.name: standing.mean.value for standing in overall.standings}
    assert means == pytest.approx({"reference": 1, "a": 0.5, "mix": 0.375, "b": 0.25})


def test_tables_are_cut_by_knowledge_and_budget(suite, simulated):
    suite += [simulated("quick", 0.1, task, training_steps=10**5) for task in CORE.tasks]
    suite += [simulated("vague", 0.2, task, training_known=False) for task in CORE.tasks]

    def kept(**cut):
        leaderboard = rank(suite, cut=Cut(**cut))
        return [standing.name for standing in leaderboard.overalls[0].standings][2:-1]

    assert kept() == ["rl2", "papers", "vague", "quick"]
    assert kept(knowledge="general") == ["rl2", "vague", "quick"]
    assert kept(budget=10**5) == ["papers", "quick"]
    [row] = tables.headline_table(rank(suite)).rows
    assert [cell.text.partition(":")[0] for cell in row[:3]] == ["core", "quick", "rl2"]
    assert "| unknown |" in readme(rank(suite))


def test_a_task_is_solved_only_by_a_general_agent_that_ties_the_reference(simulated):
    wild = simulated("wild", 0.6, runs=3)
    results = [
        simulated("reference", 0.9, knowledge="informed"),
        simulated("helped", 0.9, knowledge="tailored"),
        wild.model_copy(update={"returns": wild.returns + np.array([[-40], [0], [40]])}),
    ]
    assert rank(results).boards[0].solved_by == []
    assert rank([*results, simulated("equal", 0.9)]).boards[0].solved_by == ["equal"]


def test_no_rank_lies_above_a_proven_optimum(simulated):
    """The optimum of `rule` is 29, and these runs are 15 apart."""
    wide = simulated("wide", 0.25, "rule", runs=3)
    wide = wide.model_copy(update={"returns": wide.returns + np.array([[-8], [0], [8]])})
    oracle = simulated("oracle", 0.32, "rule")
    assert not (oracle.return_estimate() - wide.return_estimate()).is_positive()
    assert places([oracle, wide]) == {"oracle": "1", "wide": "2"}


def test_a_board_without_a_scale_is_ranked_by_return(simulated):
    flat = {"random_returns": np.zeros(200), "oracle_returns": np.zeros(200)}
    results = [simulated("a", 0.1, **flat), simulated("b", 0.2, **flat)]
    assert places(results) == {"b": "1", "a": "2"}
    assert "Ranked by return, as the oracle did no better than random" in readme(rank(results))


def test_the_crossover_counts_steps_to_pass_each_agent(suite):
    table = tables.crossover_table(crossover(rank(suite).boards[0]))
    assert [[cell.text for cell in row] for row in table.rows] == [
        ["reference", "0.90", "not by 10M"],
        ["shai-k", "0.50", "ahead from 1M"],
    ]


def test_agents_that_tie_are_tied_from_the_same_point(simulated):
    curve = [(10**3, 10.0), (10**4, 89.5), (10**5, 90.5), (10**6, 89.6)]
    results = [
        simulated("rl2", 0.9, training_steps=10**7, learning_curves=[curve], noise=20),
        simulated("reference", 0.899, noise=20),
        simulated("shai-k", 0.901, noise=20),
    ]
    assert set(places(results).values()) == {"1–3"}
    table = tables.crossover_table(crossover(rank(results).boards[0]))
    assert [row[2].text for row in table.rows] == ["ties from 10k"] * 2


def test_findings_follow_the_results(suite, simulated):
    def told(*more):
        return " ".join(findings(rank([*more, *suite]).overalls[0]))

    assert told() == (
        "The best general agent is rl2 (reinforcement learning, 10M steps), with 0.78 of the "
        "reference. No general agent has solved any of its 6 tasks."
    )
    quick = [simulated("quick", 0.9 if task == "rule" else 0, task) for task in CORE.tasks]
    assert "Within 100k training steps, the best is quick (no training), with 0.17" in told(*quick)
    assert "solved abcd, abcb, geocaching, rooms or hazard." in told(*quick)
    helped = [simulated("helped", 0.8, task, knowledge="tailored") for task in CORE.tasks]
    assert "made for the task, the best is helped" in told(*helped)
    assert "in a tie with" in told(*(simulated("twin", 0.7, task) for task in CORE.tasks))


def test_a_metric_says_how_many_episodes_define_it(simulated):
    rare = np.where(np.arange(200) < 43, 2.0, np.nan)[None]
    [board] = rank([simulated("a", 0.5, episode_metrics={"rare": rare})]).boards
    assert tables.metrics_table(board, {}).rows[0][1].text == "2.00 (43 of 200)"


def test_names_stay_text_in_csv_and_latex(simulated):
    table = tables.board_table(rank([simulated("=1+a_b & \\input{x}", 0.5)]).boards[0])
    [row] = csv.DictReader(io.StringIO(table.for_csv()))
    assert row["Agent"] == "'=1+a_b & \\input{x}"
    assert float(row["Score low"]) < float(row["Score"]) == pytest.approx(0.5)
    assert r"& =1+a\_b \& \textbackslash{}input\{x\} &" in table.for_latex()


def test_a_passing_spike_is_no_crossover():
    learner = Learner(None, np.array([1, 2, 3, 4]), np.array([0.1, 0.8, 0.4, 0.6]))
    assert [learner.stays_above(score) for score in (0, 0.3, 0.5)] == [1, 2, 4]


def test_names_stay_text_in_markdown_and_the_terminal(simulated, awkward):
    results = [simulated(name, 0.5) for name in awkward]
    tokens = MarkdownIt("commonmark").enable("table").parse(readme(rank(results)))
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


@pytest.mark.parametrize("task", ["hazard-team", "rule-transfer"])
def test_a_curve_from_other_conditions_than_the_test_gives_no_crossover(simulated, task):
    training = {"training_steps": 10**4, "learning_curves": [[(100, 1.0)]]}
    assert crossover(rank([simulated("mine", 0.5, "rule", **training)]).boards[0])
    assert not crossover(rank([simulated("mine", 0.5, task, **training)]).boards[0])


def test_findings_name_a_cut(suite):
    [overall] = rank(suite, cut=Cut("tailored", 1e5)).overalls
    limits = "only agents with at most tailored knowledge and 100,000 training steps"
    assert findings(overall)[0] == f"This counts {limits}."
    assert tables.overall_table(overall).subtitle.endswith(limits)


def test_a_suite_is_whole_where_one_task_happens_to_have_its_usual_episodes(simulated):
    results = [simulated("reference", 0.9, task, episodes=20) for task in ("abcd-repeat", "rule")]
    assert len(rank(results, suites=[Suite("mine", ["abcd-repeat", "rule"])]).overalls) == 1
