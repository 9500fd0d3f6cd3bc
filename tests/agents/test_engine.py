import copy
import functools
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from aigym import UsageError
from aigym_agents.engine import Dirichlet, Engine, Model
from aigym_agents.engine.neural import simulate_responses

seeds = st.integers(0, 2**32)
STATES, CONTROLS = (3, 2), (2, 2)


def counts(rng, shape, zeros):
    values = rng.uniform(0.2, 3, shape) * (rng.random(shape) >= zeros)
    values[0] += values.sum(axis=0) == 0
    return values


def mean(values):
    return values / values.sum(axis=0)


def random_model(rng, parents=((1, 0), (0,)), zeros=0.4, times=4):
    A = [counts(rng, (3, *(STATES[f] for f in factors)), zeros) for factors in parents]
    return Model(
        A=list(map(Dirichlet, A)),
        B=[Dirichlet(counts(rng, (n, n, u), zeros)) for n, u in zip(STATES, CONTROLS, strict=True)],
        C=[rng.normal(size=(times, 3)) for _ in A],
        D=[Dirichlet(counts(rng, (n,), zeros)) for n in STATES],
        A_dependencies=parents,
    )


def emissions(model, state):
    pairs = zip(model.A, model.A_dependencies, strict=True)
    return [mean(A)[:, *(state[f] for f in parents)] for A, parents in pairs]


def play(model, rng, steps):
    """Outcomes and actions that the model itself could have produced."""
    actions = rng.integers(len(model.actions), size=steps).tolist()
    chances, outcomes = [mean(D) for D in model.D], []
    for action in [*actions, 0]:
        state = [rng.choice(len(p), p=p) for p in chances]
        outcomes.append([rng.choice(3, p=p) for p in emissions(model, state)])
        chances = [mean(model.B[f])[:, state[f], u] for f, u in enumerate(model.actions[action])]
    return outcomes, actions


def replay(engine, outcomes, actions):
    engine.start(outcomes[0])
    for action, seen in zip(actions, outcomes[1:], strict=True):
        engine.observe(action, seen)
    return engine


def trajectories(model, outcomes, actions):
    """The posterior over every sequence of joint states."""
    weights = {}
    for path in itertools.product(np.ndindex(STATES), repeat=len(outcomes)):
        terms = [mean(D)[level] for D, level in zip(model.D, path[0], strict=True)]
        for state, seen in zip(path, outcomes, strict=True):
            terms += [p[o] for p, o in zip(emissions(model, state), seen, strict=True)]
        for (before, after), action in zip(itertools.pairwise(path), actions, strict=True):
            controls = enumerate(model.actions[action])
            terms += [mean(model.B[f])[after[f], before[f], u] for f, u in controls]
        weights[path] = np.prod(terms)
    total = sum(weights.values())
    return {path: weight / total for path, weight in weights.items()}


@given(seeds)
def test_posteriors_and_counts_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    outcomes, actions = play(model, rng, 2)
    engine = replay(Engine(model, learning_rate=0.5), outcomes, actions)
    posterior = np.zeros(STATES)
    expected = {letter: [a.copy() for a in getattr(model, letter)] for letter in "ABD"}
    for path, chance in trajectories(model, outcomes, actions).items():
        posterior[path[-1]] += chance
        for step, index in itertools.product(range(3), range(2)):
            parents = [path[step][f] for f in model.A_dependencies[index]]
            expected["A"][index][outcomes[step][index], *parents] += chance / 2
            if step:
                control = model.actions[actions[step - 1], index]
                expected["B"][index][path[step][index], path[step - 1][index], control] += (
                    chance / 2
                )
            else:
                expected["D"][index][path[0][index]] += chance / 2
    assert engine.posterior() == pytest.approx(posterior)
    engine.learn()
    engine.learn()  # has nothing left to count
    assert engine.posterior(1) == pytest.approx(posterior.sum(axis=0))
    for letter, index in itertools.product("ABD", range(2)):
        assert engine.counts(letter, index) == pytest.approx(expected[letter][index])
        assert engine.probabilities(letter, index) == pytest.approx(mean(expected[letter][index]))


def spm_novelty(a):
    return np.divide(1 - mean(a), 2 * a, out=np.zeros_like(a), where=a > 0)


def policy_value(model, belief, policy, time):
    value = 0
    for step, action in enumerate(policy, time + 1):
        b = [B[..., u] for B, u in zip(model.B, model.actions[action], strict=True)]
        before, belief = belief, mean(b[0]) @ belief @ mean(b[1]).T
        for f in range(2):
            value += belief.sum(axis=1 - f) @ spm_novelty(b[f]) @ before.sum(axis=1 - f)
        for a, C, parents in zip(model.A, model.C, model.A_dependencies, strict=True):
            joint = np.einsum(mean(a), [2, *parents], belief, [0, 1], [2, 0, 1]).reshape(3, -1)
            outcomes = joint.sum(axis=1)
            value += outcomes @ C[min(step, len(C) - 1)]
            value += special.rel_entr(joint, np.outer(outcomes, belief)).sum()
            value += outcomes @ np.einsum(spm_novelty(a), [2, *parents], belief, [0, 1], [2])
    return value


@given(seeds, st.sampled_from([0, 0.5, 0.95]))  # sparse models reach one belief by many routes
def test_expected_free_energy_matches_enumeration(seed, zeros):
    rng = np.random.default_rng(seed)
    model = random_model(rng, zeros=zeros)
    engine = replay(Engine(model, depth=3), *play(model, rng, 1))
    values = [policy_value(model, engine.posterior(), p, 1) for p in np.ndindex(4, 4, 4)]
    assert -engine.expected_free_energy().ravel() == pytest.approx(values)


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_pymdp_where_the_posterior_factorises(seed):
    from pymdp.agent import Agent

    rng = np.random.default_rng(seed)
    model = random_model(rng, parents=((0,), (1,), (0, 1)), zeros=0, times=1)
    seen = rng.integers(3, size=2).tolist()
    engine = Engine(model, depth=2, novelty="pymdp", occam_window=np.inf)
    engine.start([*seen, None])
    agent = Agent(
        *([mean(array) for array in arrays] for arrays in (model.A, model.B)),
        C=[utilities[0] for utilities in model.C],
        D=[mean(array) for array in model.D],
        pA=model.A,
        pB=model.B,
        A_dependencies=[[0], [1], [0, 1]],
        policy_len=2,
        use_param_info_gain=True,
    )
    observed, mask = list(np.array([*seen, 0])[:, None]), [np.ones(1), np.ones(1), np.zeros(1)]
    beliefs = copy.deepcopy(agent).infer_states(observed, agent.D, mask=mask)  # it overwrites A
    policies, values = agent.infer_policies(beliefs)
    for factor, belief in enumerate(beliefs):
        assert engine.posterior(factor) == pytest.approx(np.ravel(belief), abs=1e-5)
    assert -engine.expected_free_energy().ravel() == pytest.approx(np.ravel(values), abs=1e-5)
    first_actions = np.array(policies).reshape(4, 4).sum(axis=1)
    assert np.exp(engine.action_values()) == pytest.approx(first_actions, abs=1e-5)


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
    engine = replay(Engine(model), *play(model, rng, 40))
    twin = duplicate(engine)
    twin.learn()
    assert (engine.counts("A", 0) == model.A[0]).all()
    engine.learn()
    assert engine.counts("A", 0).sum() == pytest.approx(model.A[0].sum() + 41)
    assert (twin.action_values() == engine.action_values()).all()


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
        (lambda: small(B=[np.eye(10)] * 12), "1,000,000,000,000 joint states"),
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
    model = random_model(rng, parents=((0,), (1,)), zeros=0.2)
    outcomes, actions = play(model, rng, 2)
    engine = Engine(model, depth=2)
    simulate = functools.partial(simulate_responses, engine, outcomes, actions)
    long, usual = simulate(64).firing_rates, simulate().firing_rates
    for step, factor in itertools.product(range(3), range(2)):
        exact = replay(engine, outcomes[: step + 1], actions[:step]).posterior(factor)
        assert long[factor][64 * step + 63, step] == pytest.approx(exact, abs=1e-5)
        assert usual[factor][16 * step + 15, step] == pytest.approx(exact, abs=0.05)
    first = np.zeros(STATES)
    for path, chance in trajectories(model, outcomes, actions).items():
        first[path[0]] += chance
    assert long[0][-1, 0] == pytest.approx(first.sum(axis=1), abs=1e-5)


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
