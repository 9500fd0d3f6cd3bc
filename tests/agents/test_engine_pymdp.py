"""The engine beside pymdp, on the same models."""

import jax
import numpy as np
import pytest
from pymdp import control, legacy
from pymdp.agent import Agent
from pymdp.legacy.agent import Agent as LegacyAgent
from pymdp.planning.si import si_policy_search

from aigym_agents.engine import Engine, Model
from tests.agents.engine_reference import mean, random_model


@pytest.fixture(autouse=True, scope="module")
def quick_compilation():
    """These models are tiny, so nearly all of JAX's time would go on optimising."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


def close(ours, theirs):
    return np.ravel(ours) == pytest.approx(np.ravel(theirs), abs=1e-5)


@jax.jit
def pymdp_step(agent, observed):
    """From D: the beliefs, Q(π), each term of -G added in turn, and the counts of A."""
    beliefs = agent.infer_states(observed, agent.D)
    own = jax.tree.map(lambda x: x[0], (agent.A, agent.B, agent.C, agent.E, agent.pA, agent.pB))
    sums = [
        control.update_posterior_policies(
            agent.policies.policy_arr,
            [belief[0, 0] for belief in beliefs],
            *own,
            agent.A_dependencies,
            agent.B_dependencies,
            use_states_info_gain=salience,
        )[1]
        for salience in (False, True)
    ]
    policies, values = agent.infer_policies(beliefs)
    learnt = agent.infer_parameters(beliefs, [o[:, None] for o in observed], None)
    return beliefs, policies, [*sums, values], learnt.pA


@pytest.mark.parametrize("seed", range(3))
def test_a_mean_field_step_with_soft_outcomes_agrees(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, [[1, 0], [0, 1, 2], [2]], [[0, 2], [1, 0], [1, 2]], zeros=0)
    agent = model.to_pymdp(2, categorical_obs=True, num_iter=64, learn_B=False)
    seen = [*rng.dirichlet(np.ones(3), 2), np.eye(3)[seed]]
    beliefs, policies, sums, counts = pymdp_step(agent, [outcome[None] for outcome in seen])
    for same in (model, Model.from_pymdp(agent)):
        engine = Engine(same, depth=2, novelty="pymdp", occam_window=np.inf, mean_field=True)
        engine.start(seen)
        assert all(close(engine.posterior(f), belief) for f, belief in enumerate(beliefs))
        assert all(map(close, np.cumsum(engine.expected_terms()[:3], axis=0), sums))
        assert close(np.exp(engine.action_values()), np.reshape(policies, (4, 4)).sum(axis=1))
        engine.learn()
        assert all(close(engine.counts("A", m), own) for m, own in enumerate(counts))


def test_smoothing_agrees():
    from pymdp.inference import smoothing_exact

    model = random_model(np.random.default_rng(0), [[0]], [[0]], states=(4,), zeros=0)
    engine, actions = Engine(model), [1, 0, 1]
    filtered = [engine.posterior(0)]
    for step, action in enumerate(actions):
        engine.observe(action, [step])
        filtered.append(engine.posterior(0))
    (smoothed,), (pairs,) = jax.jit(smoothing_exact)(
        [np.array(filtered)], [mean(model.B[0])], np.array(actions)[:, None]
    )
    assert close(engine.smoothed(0), smoothed)
    engine.learn()
    assert close(
        engine.counts("B", 0), model.B[0] + np.einsum("tnp,tu->npu", pairs, np.eye(2)[actions])
    )


def test_sophisticated_inference_agrees():
    rng = np.random.default_rng(0)
    model = random_model(rng, [[0]], [[0]], states=(4,), zeros=0, times=1, fixed=0)
    agent = model.to_pymdp()
    search = si_policy_search(3, 400, 3, 0, 0, entropy_stop_threshold=-1)
    chances, _ = search(agent, [prior[:, None] for prior in agent.D])
    engine = Engine(model, depth=3, sophisticated=True, novelty="off", occam_window=np.inf)
    assert close(np.exp(engine.action_values()), chances)


def test_steps_to_a_goal_agree():
    ring = np.stack([np.eye(6), 0.95 * np.roll(np.eye(6), 1, axis=0) + 0.05 / 6], axis=2)
    engine = Engine(Model([np.eye(6)], [ring]))
    engine.set_goal(0, 4)
    (reachable,) = control.generate_I_matrix([np.eye(6)[4]], [ring], threshold=0.1, depth=6)
    for state, steps in enumerate(np.argmax(reachable, axis=0)):
        engine.start([state])
        assert engine.expected_terms().inductive_cost[0] == steps


def test_one_of_a_batch_with_some_policies_is_read():
    rng = np.random.default_rng(0)
    A, B = rng.dirichlet(np.ones(3), (2, 3)), rng.dirichlet(np.ones(3), (2, 3, 3))
    A, B, policies = (
        np.moveaxis(A, -1, 1),
        np.moveaxis(B, -1, 1),
        np.array([[[2], [0]], [[0], [0]]]),
    )
    agent = Agent([A], [B], E=np.array([0.7, 0.3]), policies=policies, policy_len=2, batch_size=2)
    model = Model.from_pymdp(agent, index=1)
    assert close(model.A[0], A[1]) and close(model.B[0], B[1])
    assert model.actions.tolist() == [[0], [2]]
    assert close(model.E, [0.3, 0, 0.7, 0])


def test_a_legacy_agent_is_read():
    source = random_model(np.random.default_rng(0), [[0, 1, 2]], [[0], [1], [2]], zeros=0)
    arrays = {x: legacy.utils.obj_array_from_list(list(map(mean, vars(source)[x]))) for x in "ABD"}
    agent = LegacyAgent(**arrays, policy_len=2, use_utility=False)
    agent.qs = agent.D
    engine = Engine(Model.from_pymdp(agent), depth=2)
    assert close(-engine.expected_free_energy(), agent.infer_policies()[1])
