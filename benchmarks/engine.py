"""One full step of the engine (infer, plan, act, learn) beside jitted pymdp."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from pymdp.agent import Agent

from aigym.envs.geocaching.settings import SUCCESSORS
from aigym.envs.rooms.settings import START
from aigym_agents.engine import Dirichlet, Engine, Model
from aigym_agents.engine.engine import Outcomes
from aigym_agents.structure import rooms, rule_models
from aigym_agents.structure.geocaching import geocaching_model
from benchmarks.timing import Call, Comparison, compare


def our_step(model: Model, depth: int, outcomes: Outcomes) -> Call:
    """Each step starts from D, as pymdp's does below, so that diffuse beliefs stay diffuse."""
    engine, rng = Engine(model, depth=depth, novelty="pymdp"), np.random.default_rng(0)

    def step() -> None:
        engine.start(outcomes)
        engine.act(rng)
        engine.learn()

    return step


def pymdp_step(model: Model, depth: int, outcomes: Outcomes) -> Call:
    """The agent is built outside the jitted function, and only arrays go in and out."""
    # pymdp learns every modality or none, so a fixed one gets counts too large to move.
    counts = [jnp.array(a if ("A", m) in model.learnt else 1e6 * a) for m, a in enumerate(model.A)]
    sequences = np.indices((len(model.actions),) * depth).reshape(depth, -1).T
    agent = Agent(
        A=[jnp.array(a / a.sum(axis=0)) for a in model.A],
        B=[jnp.array(b) for b in model.B],
        C=[jnp.array(c[0]) for c in model.C],
        D=[jnp.array(d / d.sum()) for d in model.D],
        pA=counts,
        A_dependencies=[list(parents) for parents in model.A_dependencies],
        policies=jnp.array(model.actions[sequences]),
        policy_len=depth,
        use_param_info_gain=True,
        learn_A=True,
        categorical_obs=True,
    )
    leaves, structure = jax.tree.flatten(agent)
    arrays = {index: leaf for index, leaf in enumerate(leaves) if isinstance(leaf, jax.Array)}

    @jax.jit
    def step(arrays: dict[int, Any], observed: list[Any]) -> Any:
        agent = structure.unflatten([arrays.get(index, leaf) for index, leaf in enumerate(leaves)])
        beliefs = agent.infer_states(observed, agent.D)
        action = agent.sample_action(agent.infer_policies(beliefs)[0])
        return action, agent.infer_parameters(beliefs, [o[:, None] for o in observed], None).pA

    observed = [
        (jnp.ones(size) / size if outcome is None else jnp.eye(size)[outcome])[None]
        for outcome, size in zip(outcomes, model.outcomes, strict=True)
    ]
    return lambda: jax.block_until_ready(step(arrays, observed))


def random_model(states: list[int], outcomes: int, actions: int) -> Model:
    """No entry is zero, and every modality depends on every factor. The first is controlled."""
    rng = np.random.default_rng(0)
    controls = [actions] + [1] * (len(states) - 1)
    B = [rng.dirichlet(np.ones(n), (u, n)).T for n, u in zip(states, controls, strict=True)]
    A = [Dirichlet(rng.uniform(1, 2, (outcomes, *states))) for _ in range(2)]
    return Model(A, B, [rng.normal(size=outcomes)] * 2)


def comparisons() -> Iterator[Comparison]:
    grid = geocaching_model(SUCCESSORS, reward=3)
    cases: list[tuple[str, Model, int, Outcomes, float]] = [
        ("100 states, 625 policies, location known", grid, 4, [44, 0], 100),
        ("100 states, 625 policies, diffuse beliefs", grid, 4, [None, 0], 3),
        ("16×16 states, 256 policies (rooms)", rooms.thesis_model(3), 4, [START, 0, 0], 3),
        ("the rule model", rule_models.open_theory(3, 0).model, 1, [3, 3, 0], 3),
        ("dense: 4 states, 9 policies", random_model([4], 4, 3), 2, [0, 0], 2),
        ("dense: 12×12 states, 256 policies", random_model([12, 12], 8, 4), 4, [0, 0], 2),
        ("dense: 400 states, 216 policies", random_model([400], 50, 6), 3, [0, 0], 2),
    ]
    for subject, model, depth, outcomes, target in cases:
        steps = our_step(model, depth, outcomes), pymdp_step(model, depth, outcomes)
        yield compare(f"Engine step, {subject}", steps[0], "pymdp, jitted", steps[1], target)
