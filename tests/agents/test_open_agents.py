import dataclasses
import functools
import itertools
import types

import numpy as np
import pytest
from scipy import stats

import aigym
from aigym.envs.hazard.dynamics import move_chance
from aigym.envs.hazard.settings import LEVELS
from aigym.harness.job import Job
from aigym.roster import AGENTS
from aigym_agents.engine import Engine, Likelihood, Model
from aigym_agents.open_worlds import concepts, hazard, rule_hypotheses
from aigym_agents.open_worlds.hazard_planning import saliences
from aigym_agents.open_worlds.rule_hypotheses import NAMING, POINTING, RuleHypotheses, Trial
from benchmarks.ablations import ABLATIONS, ablated
from benchmarks.strange_rules import late_accuracy


def at_the_end(job, seed, options=None):
    agents = []
    episode = job.play(seed, options, lambda _, agent: agents.append(agent))
    return agents[-1], episode


def test_reduction_gives_the_posterior_that_summing_over_every_cases_cell_does():
    cells, likelihoods = 5, np.array([[1, 1, 0, 0, 1], [0, 1, 1, 0, 0], [1, 1, 1, 0, 1]])
    belief = concepts.Concepts(cells)
    prior = belief.weights
    belief.predict(likelihoods / likelihoods.sum(axis=1, keepdims=True))
    evidence = np.zeros(len(prior))
    for number, members in enumerate(belief.sets):
        usual = 1 - concepts.EXCEPTIONS
        chances = usual * members / members.sum() + (1 - usual) / cells
        for drawn in itertools.product(range(cells), repeat=3):
            evidence[number] += np.prod(chances[list(drawn)] * likelihoods[range(3), drawn])
    assert belief.weights == pytest.approx(prior * evidence / (prior @ evidence))


def test_concepts_expand_retract_and_give_way_to_none_of_these():
    belief = concepts.Concepts(25)

    def settle(cases):
        for count in range(1, len(cases) + 1):
            belief.predict(np.eye(25)[cases[:count]])
        return np.flatnonzero(belief.membership > 0.5).tolist()

    assert settle([3, 8, 11, 20, 24] * 4) == [3, 8, 11, 20, 24]
    assert settle([3, 8] * 10) == [3, 8]
    assert settle(list(range(25))) == []
    assert belief.weights[-1] > 0.99


def test_the_rooms_agent_ends_with_the_episodes_concepts():
    agent, _ = at_the_end(
        Job("aif-open", "rooms-open"), 0, {"reward_cells": [1, 6, 15] * 4 + [1, 6]}
    )
    assert np.flatnonzero(agent.beliefs()["concepts"] > 0.5).tolist() == [1, 6, 15]


def test_the_rooms_agent_searches_again_when_a_room_stops_paying():
    job = Job("aif-open", aigym.get_task("rooms").with_settings(visits=300))
    agent, rng = job.fresh_agent(0)
    observation = job.env.reset(seed=0, options={"reward_cells": [5] * 14})[0]
    agent.reset(observation, rng)
    for step in range(1200):
        if step == 400:
            assert set(agent.prizes.values()) == {5}
            job.env.unwrapped.state["reward_cells"][:] = 14
        action = agent.act()
        agent.observe(action, *job.env.step(action)[:2])
    assert set(agent.prizes.values()) == {14}


def test_the_geocaching_agent_ends_with_the_episodes_offsets():
    agent, episode = at_the_end(Job("aif-open", "geocaching-open"), 0)
    believed = agent.beliefs()["usual offsets"].ravel().argsort()[-3:]
    assert set(believed) == set(episode.states["offsets"][0, :3])


def taught(hypotheses, rule, trials, rng):
    """The share of right answers, for a (displays, answers) rule."""
    paid = []
    for display in rng.integers(27, size=trials):
        answer = hypotheses.answers()[display].argmax()
        paid.append(rule[display, answer] == 1)
        hypotheses.learn(Trial(np.eye(27)[display], answer, paid[-1], False))
    return np.mean(paid)


def test_rules_come_in_when_none_fits_and_go_when_the_rule_changes_back():
    hypotheses, rng = RuleHypotheses(), np.random.default_rng(0)
    for rule, in_play in ((POINTING[32], 81), (NAMING[42], 162), (POINTING[7], 81)):
        taught(hypotheses, rule, 40, rng)
        assert (taught(hypotheses, rule, 20, rng), hypotheses.count) == (1, in_play)


def test_the_rule_filter_is_the_engines_for_a_hidden_markov_model_of_rules(monkeypatch):
    monkeypatch.setattr(rule_hypotheses, "_NONE_OF_THESE", 1e-100)
    noise, change, rng = 0.15, 0.05, np.random.default_rng(1)
    regime = (noise == rule_hypotheses.NOISE) & (change == rule_hypotheses.CHANGE)
    drift = (1 - change) * np.eye(81) + change / 81
    hypotheses, engine = RuleHypotheses(), Engine(Model([np.eye(81)], [drift]))
    for display, answer, paid in rng.integers([27, 3, 2], size=(12, 3)):
        hypotheses.learn(Trial(np.eye(27)[display], answer, paid, False))
        agrees = POINTING[:, display, answer] == paid
        engine.observe(0, [Likelihood(np.where(agrees, 1 - noise, noise))])
    weights = hypotheses.weights[regime, :-1].ravel()
    assert weights / weights.sum() == pytest.approx(drift @ engine.posterior(0))


def test_outside_its_family_it_ends_no_worse_than_parameter_learning():
    ours, theirs = (late_accuracy(agent, "centre", range(15)) for agent in ("aif-open", "aif-pl"))
    assert ours.mean() >= theirs.mean() > 0.9


def test_salience_is_the_engines_for_a_cell_and_its_sensor():
    rng, sensors = np.random.default_rng(0), hazard.SENSORS
    weights, given = rng.dirichlet(np.ones(len(sensors))), rng.random((1, len(sensors)))
    joint = (weights * np.vstack([given, 1 - given])).T.ravel()
    cues = np.array([sensors.ravel(), 1 - sensors.ravel()])
    engine = Engine(Model([cues], [np.eye(len(joint))], D=[joint]))
    belief = given, weights, sensors, stats.bernoulli.entropy(sensors)
    ours = saliences(np.zeros((1, 1), bool), 1, np.zeros(1, int), *belief)
    assert ours == pytest.approx(engine.expected_terms().salience)


def test_the_cost_of_each_action_is_that_of_plain_value_iteration():
    settings = {
        "epistemic": False,
        "foresight": 1,
        "sweeps": 100,
        "reward_steps": 15,
        "thrift": 0.2,
    }
    job = Job(functools.partial(hazard.HazardAgent, **settings), "hazard")
    agent, rng = job.fresh_agent(0)
    seen = job.env.reset(seed=0)[0]
    agent.reset(seen, rng)
    chances, ahead, chargers = agent.filter.chances, agent.filter.successors, agent.filter.chargers
    start, goal, batteries = seen["cell"], seen["goal"], np.arange(61)
    gates = np.array([move_chance(battery, 60) for battery in batteries])[:, None, None]

    def solve(targets, on_arrival, stranding):
        values = np.full((61, 144), 1e6)
        for _ in range(250):
            values[0] = stranding
            drained = values[batteries - 1]
            arrive = 1 + (1 - chances) * drained + chances * (15 + drained[:, [start]])
            arrive[:, chargers] = 1 + values[np.minimum(batteries + 14, 60)][:, chargers]
            arrive[:, targets] = 1 + on_arrival[batteries - 1, None]
            costs = gates * arrive[:, ahead] + (1 - gates) * arrive[..., None]
            values = costs.min(axis=2)
        values[0] = stranding
        return values, costs

    stranding = job.briefing.horizon + 3 * 15
    to_charger = solve(chargers, np.zeros(61), stranding)[0][:, goal]
    on_arrival = to_charger - to_charger[60] + 0.2 * (60 - batteries)
    on_arrival[0] = max(on_arrival[0], stranding)
    expected = solve([goal], on_arrival, stranding + 12)[1][60, start]
    assert agent.expected_free_energy() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("sensor", [(0.8, 0.2), (0.2, 0.8), (0.5, 0.05)])
def test_the_hazard_agent_infers_its_sensor(sensor):
    agent, _ = at_the_end(Job("aif-open", "hazard-open"), 0, {"sensor": sensor})
    assert agent.filter.sensors @ hazard.SENSORS == pytest.approx(sensor, abs=0.1)


def test_a_grid_too_large_to_plan_over_is_refused():
    level = dataclasses.replace(LEVELS["hard"], battery=10_000)
    with pytest.raises(aigym.UsageError, match="at most 2,097,152, not 2,250,000"):
        hazard.HazardAgent(types.SimpleNamespace(model=level, horizon=100))


@pytest.mark.parametrize(
    "task",
    [
        "geocaching,radius=0,renew=false,steps=20",
        "geocaching,radius=9,slip=0.2,steps=200",
        "rooms,reward_cells=thesis,twin_colours=false,visits=40",
        "rule,process=spm,reveals=5",
        "rule,reveals=2",
        "hazard-easy",
    ],
)
def test_it_beats_chance_on_variants(task):
    assert aigym.evaluate("aif-open", task, episodes=4, seed=5).score > 0.05


def test_every_active_inference_agent_has_ablations_that_bite():
    assert {name for name, entry in AGENTS.items() if entry.family == "inference"} <= set(ABLATIONS)
    for agent in ("aif-bma", "aif-open"):
        whole = Job(agent, "rule").play(0).actions.tolist()
        for settings in ABLATIONS[agent]:
            assert ablated(agent, "rule", settings).play(0).actions.tolist() != whole
