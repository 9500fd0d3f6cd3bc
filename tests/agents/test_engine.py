import copy
import functools
import itertools
import os
import pickle
import re
import runpy
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from scipy import special, stats

from aigym import UsageError
from aigym.harness.job import Job
from aigym_agents.engine import (
    Dirichlet,
    Engine,
    Likelihood,
    Model,
    Reduction,
    SymmetryWarning,
    TwoLevels,
    batches,
    trial,
)
from aigym_agents.engine.neural import simulate_responses
from tests.agents.engine_reference import Flat, mean, random_model, replay

EXAMPLES = Path(__file__).parents[2] / "examples"
seeds = st.integers(0, 2**32)
pytestmark = pytest.mark.filterwarnings("ignore::aigym_agents.engine.SymmetryWarning")


def assert_learns_exactly(engine, outcomes, actions):
    model, flat = engine.model, Flat(engine.model)
    paths = flat.paths(outcomes, actions)
    smoothed = flat.smoothed(paths).reshape(-1, *model.states)
    replay(engine, outcomes, actions)
    assert engine.trial_log_evidence == pytest.approx(np.log(paths.sum()))
    assert engine.posterior() == pytest.approx(smoothed[-1])
    assert engine.smoothed() == pytest.approx(smoothed)
    assert engine.smoothed(1, steps=2) == pytest.approx(np.einsum("tabc->tb", smoothed[-2:]))
    engine.learn()
    engine.learn()  # has nothing left to count
    assert engine.posterior(1) == pytest.approx(smoothed[-1].sum(axis=(0, 2)))
    for key, counts in flat.expected_counts(outcomes, actions).items():
        if key in model.learnt:
            expected = model.array(*key) + engine.settings.learning_rate * counts
            assert engine.counts(*key) == pytest.approx(expected)
            assert engine.probabilities(*key) == pytest.approx(mean(expected))


@pytest.mark.parametrize("zeros", [0, 0.6])
@given(seeds)
def test_posteriors_and_counts_match_enumeration(zeros, seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, states=(4, 2, 3), zeros=zeros, fixed=0.3)
    assert_learns_exactly(Engine(model, learning_rate=0.5), *Flat(model).play(rng, 2))


@given(seeds)
def test_soft_outcomes_and_likelihoods_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    soft, weights = rng.dirichlet(np.ones(3), 2), rng.uniform(0, 5, (2, 3))
    outcomes = [[soft[0], None], [Likelihood(weights[0]), soft[1]], [1, Likelihood(weights[1])]]
    assert_learns_exactly(Engine(random_model(rng, zeros=0)), outcomes, [3, 1])


@pytest.mark.parametrize("lanes", [1, 6, 1024])  # with few, the tree is walked depth first
@given(seeds, st.sampled_from([0, 0.5, 0.95]))  # sparse models reach one belief by many routes
def test_the_terms_of_expected_free_energy_match_enumeration(lanes, seed, zeros):
    rng = np.random.default_rng(seed)
    model = random_model(rng, states=(4, 2, 3), zeros=zeros, fixed=0.3)
    flat = Flat(model)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "MAX_LANES", lanes)
        engine = replay(Engine(model, depth=3), *flat.play(rng, 1))
    engine.learn()  # planning must see the new counts
    now = pickle.loads(pickle.dumps(model))
    for letter, index in model.learnt:
        vars(now)[letter][index] = engine.counts(letter, index)
    expected = Flat(now).policy_terms(engine.posterior().ravel(), 3, time=1)
    assert pytest.approx(expected, abs=1e-9) == np.reshape(engine.expected_terms()[:3], (3, -1)).T
    assert -engine.expected_free_energy().ravel() == pytest.approx(expected.sum(axis=1), abs=1e-9)


@hypothesis_settings(max_examples=10)
@given(seeds, st.sampled_from([0, 0.7]))
def test_sophisticated_inference_matches_enumeration(seed, zeros):
    rng = np.random.default_rng(seed)
    model = random_model(rng, zeros=zeros, fixed=0.5)
    flat, depth = Flat(model), 3 if zeros else 2
    engine = Engine(model, depth=depth, sophisticated=True, occam_window=np.inf)
    replay(engine, *flat.play(rng, 1))
    expected = flat.sophisticated_terms(engine.posterior().ravel(), depth, time=1)
    assert np.transpose(engine.expected_terms()[:3]) == pytest.approx(expected, abs=1e-9)
    assert engine.action_values() == pytest.approx(special.log_softmax(expected.sum(axis=1)))


def gamble(odds, **settings):
    """Action 0 shows the side that pays, which is the second with `odds`. 1 and 2 bet on it."""
    sights = np.eye(4)[:, [[0, 1], [2, 3], [3, 2]]]
    go = np.eye(3)[:, None].repeat(3, axis=1)
    model = Model([sights], [go, np.eye(2)], [[0, 0, 20, -20]], [None, [1 - odds, odds]])
    return Engine(model, sophisticated=True, salience=False, **settings)


def test_pruning_drops_rare_outcomes_and_poor_actions_but_no_first_action(monkeypatch):
    assert gamble(0.01, depth=2).expected_free_energy() == pytest.approx([-20, -39.6, -0.4])
    assert gamble(0.5, depth=2, occam_window=0).expected_free_energy() == pytest.approx([-20] * 3)
    monkeypatch.setattr("aigym_agents.engine.sophisticated.MAX_NODES", 60)
    assert gamble(0.01, depth=9).expected_free_energy()[0] == pytest.approx(-160)
    with pytest.raises(UsageError, match="Lower depth or occam_window"):
        gamble(0.01, depth=9, occam_window=np.inf).action_values()


def test_only_sophisticated_inference_follows_a_cue_to_a_cue():
    returns = runpy.run_path(str(EXAMPLES / "cue_chain.py"))["returns"]
    assert returns == {"fixed policies": [3] * 8, "sophisticated": [8] * 8}


@given(seeds)
def test_mean_field_beliefs_are_a_fixed_point_that_bounds_the_evidence(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, senses=[[2, 0, 1], [1, 2]], zeros=0)
    flat, engine = Flat(model), Engine(model, mean_field=True)
    engine.start([0, 1])
    before = engine.posterior().ravel()
    engine.observe(2, [2, 0])
    priors = [np.bincount(own, flat.B[2] @ before) for own in flat.levels]
    prior = np.prod([p[own] for p, own in zip(priors, flat.levels, strict=True)], axis=0)
    log_joint, belief = np.log(prior * flat.A[0][2] * flat.A[1][0]), engine.posterior().ravel()
    for factor, own in enumerate(flat.levels):
        expected = special.softmax(np.bincount(own, belief * log_joint) / np.bincount(own, belief))
        assert engine.posterior(factor) == pytest.approx(expected, abs=1e-6)
    assert engine.log_evidence == pytest.approx(belief @ log_joint + stats.entropy(belief))
    assert engine.log_evidence <= special.logsumexp(log_joint)


@given(seeds)
def test_mean_field_is_exact_when_all_factors_but_one_are_seen(seed):
    rng = np.random.default_rng(seed)
    base = random_model(rng, senses=[[1, 0, 2]], causes=[[2, 0, 1], [1, 2], [2]], zeros=0)
    model = Model(
        [Dirichlet(base.A[0]), np.eye(2), np.eye(2)],
        [Dirichlet(b) for b in base.B],
        A_dependencies=[[1, 0, 2], [1], [2]],
        B_dependencies=base.B_dependencies,
    )
    outcomes, actions = Flat(model).play(rng, 2)
    assert_learns_exactly(Engine(model, mean_field=True), outcomes, actions)


def test_mean_field_settles_where_updating_all_factors_at_once_oscillates():
    differ = np.array([[[0.01, 0.99], [0.99, 0.01]], [[0.99, 0.01], [0.01, 0.99]]])
    engine = Engine(Model([differ], [np.eye(2)] * 2, D=[[0.6, 0.4]] * 2), mean_field=True)
    engine.start([0])
    assert engine.posterior(0).argmax() != engine.posterior(1).argmax()


@pytest.mark.parametrize("mean_field", [False, True])
def test_the_scale_of_a_likelihood_changes_only_the_evidence(mean_field):
    model = random_model(np.random.default_rng(0), senses=[[0, 1]], zeros=0)
    large, small = (Engine(model, mean_field=mean_field) for _ in range(2))
    large.start([Likelihood([1, 5, 0])])
    small.start([Likelihood([1e-30, 5e-30, 0])])
    assert small.posterior() == pytest.approx(large.posterior())
    assert small.log_evidence == pytest.approx(large.log_evidence + np.log(1e-30))


def many(factors, senses, **settings):
    rng = np.random.default_rng(0)
    A = [rng.dirichlet(np.ones(4), (12,) * len(parents)).T for parents in senses]
    B = [rng.dirichlet(np.ones(12), (3, 12)).T for _ in range(factors)]
    actions = np.arange(3)[:, None].repeat(factors, axis=1)
    return Engine(Model(A, B, A_dependencies=senses, actions=actions), **settings)


def test_forty_independent_factors_are_each_exact():
    engine = many(40, [[factor] for factor in range(40)], depth=4)
    engine.observe(1, [2] * 40)
    total = 0
    for factor, (a, b) in enumerate(zip(engine.model.A, engine.model.B, strict=True)):
        flat = Flat(Model([a], [b]))
        belief = flat.smoothed(flat.paths([[None], [2]], [1]))[-1]
        assert engine.posterior(factor) == pytest.approx(belief)
        total += flat.policy_terms(belief, 4, time=1).sum(axis=1)
    assert -engine.expected_free_energy().ravel() == pytest.approx(total)


def test_a_group_too_large_to_be_exact_is_refused_and_runs_by_mean_field():
    chain = [[factor, factor + 1] for factor in range(9)]
    with pytest.raises(UsageError, match=r"factors \[0, 1, .*, 9\] are too many.*mean_field=True"):
        many(10, chain)
    assert np.exp(many(10, chain, mean_field=True).action_values()).sum() == pytest.approx(1)


def test_a_parent_that_an_array_ignores_couples_nothing():
    sights = np.broadcast_to(np.array([[0.9, 0.2], [0.1, 0.8]])[:, None, :, None], (2, 3, 2, 4))
    engine = Engine(Model([sights], [np.eye(3), np.eye(2), np.eye(4)]))
    engine.start([1])
    assert engine.layout.clusters == [(0,), (1,), (2,)]
    assert engine.posterior(1) == pytest.approx([1 / 9, 8 / 9])


@given(seeds)
def test_two_levels_match_the_single_model_that_they_make(seed):
    rng = np.random.default_rng(seed)
    upper, lower = (Flat(random_model(rng, zeros=0)) for _ in range(2))
    both = TwoLevels(Engine(upper.model), Engine(lower.model), {1: 0})
    contexts = [lower.D * (lower.levels[0] == state) for state in range(3)]
    seen = []
    for action in (None, 3, 1):
        outcomes, actions = lower.play(rng, 2)
        both.descend(action, outcomes[0])
        for step, taken in enumerate(actions, 1):
            both.lower.observe(taken, outcomes[step])
        both.ascend([2, None])
        given_context = np.array([lower.paths(outcomes, actions, mean(d)) for d in contexts])
        evidence = given_context.sum(axis=(1, 2, 3))
        predicted = upper.smoothed(upper.paths([*seen, [None, None]], [3, 1]))[-1]
        paths = np.tensordot(upper.A[1] @ predicted, given_context, 1)
        assert both.lower.posterior().ravel() == pytest.approx(lower.smoothed(paths)[-1])
        seen.append([2, Likelihood(evidence)])
    paths = upper.paths(seen, [3, 1])
    assert both.upper.smoothed().reshape(3, -1) == pytest.approx(upper.smoothed(paths))
    assert both.upper.trial_log_evidence == pytest.approx(np.log(paths.sum()))


@given(seeds)
def test_inductive_costs_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, causes=[[0, 1], [1, 0], [2]], zeros=0.8, fixed=1)
    flat, engine = Flat(model), Engine(model, depth=2)
    engine.set_goal(0, 2)
    likely = [
        np.all([flat.move(f, model.B[f], u)[flat.levels[f]] > 0.1 for f in (0, 1)], axis=0)
        for u in range(4)
    ]
    near, steps = flat.levels[0] == 2, np.zeros(12)
    for _ in range(6):  # which is the cost of a state with no way
        steps += ~near
        near = near | (near @ np.any(likely, axis=0))
    expected = [steps @ (a + b @ a) @ flat.D for a in flat.B for b in flat.B]
    terms = engine.expected_terms()
    assert terms.inductive_cost.ravel() == pytest.approx(expected)
    assert engine.expected_free_energy() == pytest.approx(terms[3] - sum(terms[:3]))


@pytest.mark.parametrize("sophisticated", [False, True])
def test_a_goal_draws_the_agent_past_its_depth_and_by_way_of_the_key(sophisticated):
    """The key is in cell 0, and the door is between cells 7 and 8."""
    walk, take = np.zeros((10, 10, 2, 2)), np.zeros((2, 2, 10))
    for cell, key, right in np.ndindex(10, 2, 2):
        walk[np.clip(cell + 2 * right - 1, 0, 9 if key or cell > 7 else 7), cell, key, right] = 1
        take[int(key or cell == 0), key, cell] = 1
    D = [np.eye(10)[5], [1, 0]]
    model = Model(
        [np.eye(10)], [walk, take], D=D, A_dependencies=[[0]], B_dependencies=[[0, 1], [1, 0]]
    )
    engine, rng, cells = (
        Engine(model, depth=2, sophisticated=sophisticated),
        np.random.default_rng(0),
        [],
    )
    engine.set_goal(0, [9])
    for _ in range(14):
        engine.observe(engine.act(rng), [None])
        cells.append(engine.posterior(0).argmax())
    assert cells == [4, 3, 2, 1, *range(10)]
    engine.set_goal(0, None)
    assert not engine.expected_free_energy().any()


def test_inductive_costs_follow_what_is_learnt():
    engine = corridor()
    engine.set_goal(0, 2)
    assert engine.expected_terms().inductive_cost.tolist() == [2, 1]
    engine.set_counts("B", 0, np.stack([np.eye(3), np.roll(np.eye(3), 2, axis=0)], axis=2))
    assert engine.expected_terms().inductive_cost.tolist() == [1, 0]


def test_forgetting_decays_towards_the_prior_and_keeps_zeros():
    model = Model([Dirichlet([[2], [1], [0]])], [np.eye(1)], [[0, 1, 0]])
    engine = Engine(model, forgetting=0.1, novelty="off")
    for outcome in [0] * 20 + [1] * 5:
        engine.start([outcome])
        engine.learn()
    expected = np.array([2 + 0.9**5 * (1 - 0.9**20) / 0.1, 1 + (1 - 0.9**5) / 0.1, 0])
    assert engine.counts("A", 0).ravel() == pytest.approx(expected)
    assert engine.expected_free_energy() == pytest.approx(-mean(expected)[1])


def test_habits_count_each_run_of_actions_within_a_trial():
    engine = corridor(depth=2, E=Dirichlet([1, 1, 1, 0]), occam_window=np.inf, policy_precision=0)
    for actions in ([0, 1, 0, 1, 1], [0], [0, 1]):
        replay(engine, [[None]] * (len(actions) + 1), actions).learn()
    assert engine.counts("E").tolist() == [1, 4, 2, 0]
    assert np.exp(engine.action_values()) == pytest.approx([5 / 7, 2 / 7])


def test_a_very_long_trial_keeps_its_latest_steps(monkeypatch):
    monkeypatch.setattr(trial, "_KEPT_FLOATS", 0)
    engine = corridor()
    for step in range(1, 201):
        engine.observe(1, [step % 3])
        if step % 7 == 4:
            engine.learn()
    assert engine.counts("B", 0).sum() == 6 + 200
    assert engine.smoothed(0, steps=4).argmax(axis=1).tolist() == [2, 0, 1, 2]
    with pytest.raises(UsageError, match="keeps only its last"):
        engine.smoothed(0)


@pytest.mark.parametrize("novelty", ["spm", "pymdp"])
@pytest.mark.parametrize("form", [{}, {"mean_field": True}, {"sophisticated": True}])
def test_values_stay_finite_at_the_edges_of_what_is_accepted(novelty, form):
    rng, edges = np.random.default_rng(0), [5e-324, 1e-310, 1e-100, 1, 1e100]
    for _ in range(10):
        A, B, D, E = (Dirichlet(rng.choice(edges, s)) for s in ((2, 2, 2), (2, 2, 2), 2, 4))
        E = None if "sophisticated" in form else E
        model = Model([A], [B, np.eye(2)], [[-1e100, 1e100]], [D, [1, 1e-320]], E)
        extremes = {"policy_precision": 1e9, "learning_rate": 1e9, "forgetting": 0.5}
        engine = Engine(model, depth=2, novelty=novelty, **extremes, **form)
        reduction = Reduction(engine, A={0: rng.choice(edges, (3, 2, 2, 2))})
        for step, seen in enumerate([1, [1e-320, 1], Likelihood([1e-320, 1e100]), 0, 1, 0]):
            engine.observe(engine.act(rng), [seen])
            engine.learn()
            reduction.average() if step < 3 else reduction.select(-np.inf, 0)
            readings = engine.action_values(), engine.smoothed(), reduction.free_energies()
            assert all(np.isfinite(x).all() for x in (*readings, *engine.expected_terms()))


RING = np.roll(np.eye(3), 1, axis=0)
FLAT = np.ones((2, 3))


@pytest.mark.parametrize(
    ("counts", "B", "D", "message"),
    [
        (FLAT, np.eye(3), None, "All states of factor 0 are symmetric.*noise.*D.0."),
        (FLAT, RING, Dirichlet([1, 1, 1]), "All states"),
        (FLAT, Dirichlet(np.ones((3, 3, 2))), None, "All states"),
        (FLAT, np.eye(3), [0.2, 0.6, 0.2], r"States \[0, 2\]"),
        (FLAT, RING, [1, 0, 0], None),
        (FLAT, np.eye(3)[:, None].repeat(3, axis=1), None, None),
        (FLAT + np.arange(3) * [[1e-6], [0]], np.eye(3), None, None),
    ],
)
def test_a_symmetry_that_stops_learning_is_named(counts, B, D, message):
    with warnings.catch_warnings(record=True, action="always", category=SymmetryWarning) as caught:
        engine = Engine(Model([Dirichlet(counts)], [B], D=[D]))
    assert [bool(re.search(message, str(w.message))) for w in caught] == [True] * bool(message)
    for step, outcome in enumerate([0, 1, 1, 1, 0, 1, 0, 0]):
        engine.observe(step % len(engine.model.actions), [outcome])
        engine.learn()
    learnt = engine.counts("A", 0)
    assert (abs(learnt[:, 0] - learnt[:, 2]).max() < 1e-12) == bool(message)


@pytest.mark.parametrize("task", ["rule", "rooms", "geocaching"])
def test_an_agents_surprise_can_be_read_after_the_step_that_ends_a_trial(task):
    job = Job("aif-pl", task)
    agent, rng = job.fresh_agent(0)
    agent.reset(job.env.reset(seed=0)[0], rng)
    for _ in range(100):
        action, before = agent.act(), copy.deepcopy(agent.engine)
        observation, reward, *_ = job.env.step(action)
        agent.observe(action, observation, reward)
        if agent.engine.time == 0:
            break
    last = observation["feedback"] if task == "rule" else int(reward > 0)
    chance = before.expected_outcomes(action)[2 if task == "rule" else 1][last]
    assert chance < 1
    assert agent.engine.log_evidence == pytest.approx(np.log(chance))


def corridor(**settings):
    """Three cells, seen exactly. Action 0 stays, and action 1 goes round."""
    B = np.stack([np.eye(3), np.roll(np.eye(3), 1, axis=0)], axis=2)
    E = settings.pop("E", None)
    model = Model([Dirichlet(np.eye(3))], [Dirichlet(B)], [[0, 0, 9]], [[1, 0, 0]], E)
    return Engine(model, **settings)


@pytest.mark.parametrize(("recover", "belief"), [(True, [0, 0, 1]), (False, [1, 0, 0])])
def test_an_impossible_outcome_leaves_beliefs_finite_and_zeros_zero(recover, belief):
    engine = corridor(recover=recover)
    engine.observe(0, [2])
    assert engine.log_evidence == -np.inf
    engine.learn()
    assert engine.posterior(0).tolist() == belief
    assert np.isfinite(engine.action_values()).all()
    for letter in "AB":
        assert ((engine.counts(letter, 0) > 0) == (engine.model.array(letter, 0) > 0)).all()


def test_plans_stop_at_the_horizon():
    engine = corridor(depth=3, horizon=2)
    assert engine.expected_free_energy().tolist() == [[0, 0], [0, -9]]
    engine.observe(1, [1])
    assert engine.expected_free_energy().tolist() == [0, -9]
    engine.observe(1, [2])
    with pytest.raises(UsageError, match="horizon"):
        engine.action_values()


def test_occams_window_keeps_each_actions_best_policy():
    assert np.diff(corridor(depth=2).action_values()) == pytest.approx(9)
    wide = corridor(depth=2, occam_window=np.inf).action_values()
    assert np.diff(wide) == pytest.approx(np.log((1 + np.exp(9)) / 2))


def test_habits_weigh_policies_and_can_forbid_them():
    engine = corridor(depth=2, E=[0.1, 0.2, 0.7, 0], occam_window=np.inf, action_precision=2)
    assert np.exp(engine.action_values()) == pytest.approx([0.3, 0.7])
    rng = np.random.default_rng(0)
    moves = sum(engine.act(rng) for _ in range(2000))
    assert stats.binomtest(moves, 2000, 0.49 / 0.58).pvalue > 0.01
    assert corridor(depth=2, E=[0.5, 0.5, 0, 0]).action_values().tolist() == [0, -np.inf]


def test_counts_and_utilities_can_be_replaced():
    engine = corridor(novelty="off", salience=False)
    engine.set_counts("A", 0, [[1, 3, 1], [1, 1, 1], [2, 0, 1]])
    engine.set_utilities(0, [4, 0, 0])
    assert engine.expected_free_energy().tolist() == [-1, -3]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_made_in_a_long_trial_continues_alone(duplicate):
    rng = np.random.default_rng(0)
    model = random_model(rng)
    engine = replay(Engine(model), *Flat(model).play(rng, 40))
    twin = duplicate(engine)
    twin.learn()
    assert (engine.counts("A", 0) == model.A[0]).all()
    engine.learn()
    assert engine.counts("A", 0).sum() == pytest.approx(model.A[0].sum() + 41)
    assert (twin.action_values() == engine.action_values()).all()


def test_plain_python_plays_the_same_trials(capsys):
    runpy.run_path(str(EXAMPLES / "t_maze.py"))
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONIOENCODING": "utf-8"}
    plain = subprocess.check_output([sys.executable, EXAMPLES / "t_maze.py"], env=variables)
    assert plain.decode().splitlines() == capsys.readouterr().out.splitlines()


def small(**changes):
    return Model(**{"A": [np.eye(2)], "B": [np.eye(2)], **changes})


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: small(A=[[[1, 0.5], [0, 0.4]]]), r"A\[0\]\[:, 1\] sums to 0.9"),
        (lambda: small(B=[[[1, 0], [np.nan, 1]]]), r"B\[0\]\[1, 0\] is nan"),
        (lambda: small(D=[[1.5, -0.5]]), r"D\[0\]\[1\] is -0.5"),
        (lambda: small(D=[[0.5, 0.4]]), r"D\[0\]\[:\] sums to 0.9"),
        (lambda: small(A=[Dirichlet([[1, 0], [1, 0]])]), r"A\[0\]\[:, 1\] sums to 0"),
        (lambda: small(A=[np.eye(3)]), r"A\[0\] has shape \(3, 3\).*\(3, 2\)"),
        (lambda: small(B=[np.ones((2, 3)) / 2]), r"B\[0\] has shape"),
        (lambda: small(B=[np.ones((2, 2, 2, 2)) / 2]), r"B\[0\] has shape"),
        (lambda: small(C=[[0, 1, 2]]), r"C\[0\] has shape"),
        (lambda: small(C=[[0, -np.inf]]), r"C\[0\]\[1\] is -inf"),
        (lambda: small(C=[0, 1]), "C has 2 items"),
        (lambda: small(A=np.eye(2)), "A must be a list"),
        (lambda: small(A=[[[1, 0], [0]]]), "rectangular"),
        (lambda: small(A_dependencies=[[1]]), r"A_dependencies\[0\]"),
        (lambda: small(A_dependencies=[[0, 0]]), "twice"),
        (lambda: small(actions=[[0], [1]]), r"actions\[1, 0\] is 1"),
        (lambda: small(C=[[0, np.finfo(float).min]]), r"C\[0\]\[1\] is -1.79769e.308, but must"),
        (lambda: small(A=[Dirichlet(np.full((2, 2), 1e308))]), r"A\[0\]\[0, 0\] is 1e.308"),
        (lambda: small(B_dependencies=[[1]]), r"B_dependencies\[0\]"),
        (lambda: small(B=[np.eye(2)] * 2, B_dependencies=[[0, 1], [1]]), r"B\[0\] has shape"),
        (lambda: small(E=Dirichlet([0, 0])), r"E\[:\] sums to 0"),
        (lambda: many(12, [[0]]).posterior(), "8,916,100,448,256 joint states"),
        (lambda: Model.from_pymdp(small()), "takes a pymdp Agent"),
        (lambda: Engine([np.eye(2)]), "takes a Model"),
        (lambda: corridor().observe(0, [[0.5, 0.6, 0]]), r"soft outcome in modality 0.* 1.1"),
        (lambda: corridor().observe(0, [[0.5, 0.5]]), r"modality 0 has shape \(2,\)"),
        (lambda: corridor().observe(0, [Likelihood([0, 0, 0])]), "likelihood in modality 0"),
        (lambda: corridor().start(priors={0: [1, 0]}), r"priors\[0\] has shape"),
        (lambda: corridor().start(priors={1: [1, 0, 0]}), "The factor"),
        (lambda: corridor().set_goal(0, [3]), "A goal of factor 0"),
        (lambda: corridor().set_goal(0, []), "A goal of factor 0"),
        (lambda: corridor().set_goal(0, [[0], [1, 2]]), "A goal of factor 0"),
        (lambda: corridor().smoothed(0, steps=2), "steps must be from 1 to 1"),
        (lambda: corridor().expected_outcomes(2), "The action"),
        (lambda: corridor().evidence_for_actions([10**6]), "modality 0"),
        (lambda: corridor().set_utilities(-1, [0, 0, 0]), "index into A"),
        (lambda: TwoLevels(corridor(), Engine(small()), {0: 0}), "3 outcomes.* 2 states"),
        (lambda: TwoLevels(corridor(), corridor(), {1: 0}), "A modality in links"),
        (lambda: TwoLevels(corridor(), corridor(), {0: 0}).ascend(), "descend"),
        (lambda: simulate_responses(corridor(), [[0], [9]], [0]), "modality 0"),
        (lambda: simulate_responses(corridor(), [[0], [1, 1]], [0]), "list of 1 outcomes"),
        (lambda: simulate_responses(corridor(), [[0], [1]], [9]), "The action"),
        (lambda: corridor(depth=60), "policies .2 actions, depth 60. are too many"),
        (lambda: corridor(E=[1, 0, 0]), "E has shape"),
        (lambda: corridor(dept=2), "Did you mean 'depth'"),
        (lambda: corridor().observe(2, [0]), "The action"),
        (lambda: corridor().observe(0, [3]), "modality 0"),
        (lambda: corridor().observe(0, [0.5]), "modality 0"),
        (lambda: corridor().observe(0, [-1]), "modality 0"),
        (lambda: corridor().start(0), "list of 1 outcomes"),
        (lambda: corridor().start(np.array(0)), "list of 1 outcomes"),
        (lambda: corridor().start({0: 1}), "list of 1 outcomes"),
        (lambda: corridor().counts("D", 0), "Dirichlet"),
        (lambda: corridor().set_counts("A", 0, np.eye(2)), r"A\[0\] has shape"),
        (lambda: simulate_responses(corridor(), [[0]], [0]), "need 2"),
    ],
)
def test_bad_input_is_refused_by_name(build, message):
    with pytest.raises(UsageError, match=message):
        build()


@pytest.mark.parametrize("seed", range(4))
def test_gradient_descent_converges_to_the_engines_beliefs(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, [[0], [1]], [[0], [1]], states=(3, 2), zeros=0.2)
    outcomes, actions = Flat(model).play(rng, 2)
    engine = Engine(model, depth=2)
    simulate = functools.partial(simulate_responses, engine, outcomes, actions)
    long, usual = simulate(64).firing_rates, simulate().firing_rates
    for step, factor in itertools.product(range(3), range(2)):
        exact = replay(engine, outcomes[: step + 1], actions[:step]).posterior(factor)
        assert long[factor][64 * step + 63, step] == pytest.approx(exact, abs=1e-5)
        assert usual[factor][16 * step + 15, step] == pytest.approx(exact, abs=0.05)
    assert long[0][-1] == pytest.approx(engine.smoothed(0), abs=1e-5)


def test_precision_follows_whether_the_best_policy_is_borne_out():
    engine = corridor(policy_precision=0.1)
    good, bad = (
        simulate_responses(engine, [[0], [1], [1 + action]], [1, action]) for action in (1, 0)
    )
    assert good.precision[-1] > 0.1 > bad.precision[-1]
    assert good.dopamine.argmax() == 32


def test_an_unexpected_state_takes_longer_to_settle():
    expected, unexpected = (
        simulate_responses(corridor(), [[0], [1], [1 + action]], [1, action]) for action in (1, 0)
    )
    assert expected.reaction_times[-1] < unexpected.reaction_times[-1]
