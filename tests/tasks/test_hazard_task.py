import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import aigym
from aigym.envs.core.grid import successor_table
from aigym.harness.job import Job
from aigym.harness.storage.statistics import half_width
from aigym.tasks.hazard.filter import HazardFilter
from aigym.tasks.hazard.routes import first_move, routes_to

HAZARD = aigym.get_task("hazard")


@given(st.integers(0, 2**32), st.sampled_from([1.5, 30, 250]))
def test_routes_equal_scipys(seed, dearest):
    rng = np.random.default_rng(seed)
    is_open = rng.random((9, 9)) < 0.85
    successors = successor_table(is_open, 4)
    costs = np.where(rng.random(81) < 0.1, np.inf, rng.uniform(1, dearest, 81))
    targets = rng.choice(np.flatnonzero(is_open), 2, replace=False)
    backwards = np.zeros((81, 81))
    backwards[successors, np.arange(81)[:, None]] = costs[successors]
    expected = sparse.csgraph.dijkstra(backwards, indices=targets, min_only=True)
    totals, steps = routes_to(successors, costs, targets)
    assert totals[is_open.ravel()] == pytest.approx(expected[is_open.ravel()])
    for cell in np.flatnonzero((totals > 0) & (totals < np.inf)):
        ahead = successors[cell, first_move(successors, costs, totals, cell)]
        assert (totals[cell], steps[cell]) == (totals[ahead] + costs[ahead], steps[ahead] + 1)


def test_the_filter_is_bayes_rule_over_all_cues():
    env = HAZARD.make(map="S...........\n.X..........")
    seen, _ = env.reset(seed=0)
    level = env.unwrapped.world.level
    belief, cues = HazardFilter(level, seen), [seen["cues"][2, 2]]
    for _ in range(8):
        seen = env.step(4)[0]
        belief.update(seen)
        cues.append(seen["cues"][2, 2])
    odds = 1 / 23 * np.where(cues, 0.75 / 0.2, 0.25 / 0.8).prod()
    assert belief.chances[13] == pytest.approx(odds / (1 + odds))
    assert belief.chances[[0, seen["goal"], 24]].tolist() == [0, 0, 0]
    assert [belief.update(env.step(action)[0]) for action in (1, 2)] == [[], [13]]
    assert belief.chances[13] == 1


@pytest.mark.parametrize(
    ("agent", "least"),
    [("oracle", 15), ("reference", 10.5), ("polyphonic-plus", 9), ("polyphonic", 5.5)],
)
def test_returns_on_the_official_episodes(agent, least):
    result = aigym.evaluate(agent, "hazard")
    assert result.returns.mean() >= least
    assert (result.metrics["hits"] == 0) == (agent == "oracle")


@pytest.mark.parametrize("task", ["hazard", "hazard-team"])
def test_metrics_account_for_the_return(task):
    job = Job("random", task)
    for episode in map(job.play, range(60)):
        goals, hits, stranded = job.task.metrics(episode).values()
        assert episode.rewards.sum() == pytest.approx(goals - hits - 3 * stranded)


@pytest.mark.parametrize("agent", ["oracle", "reference", "polyphonic", "polyphonic-plus"])
@pytest.mark.parametrize(
    "given",
    [
        {"size": 48, "steps": 200},
        {"map": "S...........", "steps": 50},
        {"p_detect": 1, "p_false": 0},
        {"battery": 200, "charge": 3},
    ],
)
def test_informed_agents_reach_goals_in_unusual_worlds(agent, given):
    job = Job(agent, HAZARD.with_settings(**given))
    assert sum(job.play(seed).states["goals"][-1] for seed in range(3)) > 0


def test_the_model_does_not_hold_a_fixed_map():
    model = Job("reference", HAZARD.with_settings(map="S.........X#")).briefing.model
    assert all(isinstance(value, int | float) for value in vars(model).values())


@pytest.mark.parametrize("agent", ["reference", "polyphonic"])
def test_shared_cues_help(agent):
    team = aigym.get_task("hazard-team")
    shared, alone = (Job(agent, team.with_settings(share_cues=share)) for share in (True, False))
    gains = np.array(
        [shared.play(s).rewards.sum() - alone.play(s).rewards.sum() for s in range(30)]
    )
    assert gains.mean() > half_width(gains)
