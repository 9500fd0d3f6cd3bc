"""One full step of the engine (infer, plan, act, learn) beside jitted pymdp."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from pymdp.planning.si import si_policy_search

from aigym.envs.geocaching.settings import SUCCESSORS
from aigym.envs.rooms.settings import START
from aigym_agents.engine import Dirichlet, Engine, Model, SymmetryWarning
from aigym_agents.structure import rooms, rule_models
from aigym_agents.structure.geocaching import geocaching_model
from benchmarks.timing import Call, Comparison, compare


class Case(NamedTuple):
    subject: str
    model: Model
    depth: int
    outcomes: Sequence[int | None] = ()
    """By default, 0 in every modality."""
    target: float = 2
    mean_field: bool = False
    nodes: int = 0
    """For sophisticated inference: the size of pymdp's tree, whose time grows with it."""
    prune: bool = False

    @property
    def seen(self) -> Sequence[int | None]:
        return self.outcomes or [0] * len(self.model.A)


def our_step(case: Case) -> Call:
    """Each step starts from D, as pymdp's does below, so that diffuse beliefs stay diffuse."""
    settings: dict[str, Any] = {"novelty": "pymdp"}
    if case.nodes:  # pymdp's search has no novelty, and prunes at 1/16
        window = np.log(16) if case.prune else np.inf
        settings = {"sophisticated": True, "novelty": "off", "occam_window": window}
    with warnings.catch_warnings(action="ignore", category=SymmetryWarning):  # of the twin rooms
        engine = Engine(case.model, depth=case.depth, mean_field=case.mean_field, **settings)
    rng, outcomes = np.random.default_rng(0), case.seen

    def step() -> None:
        engine.start(outcomes)
        engine.act(rng)
        engine.learn()

    return step


def pymdp_step(case: Case) -> Call:
    """The agent is built outside the jitted function, and only arrays go in and out."""
    model, threshold = case.model, 1 / 16 if case.prune else 0
    agent = model.to_pymdp(1 if case.nodes else case.depth, categorical_obs=not case.nodes)
    leaves, structure = jax.tree.flatten(agent)
    arrays = {index: leaf for index, leaf in enumerate(leaves) if isinstance(leaf, jax.Array)}
    search = si_policy_search(
        horizon=case.depth,
        max_nodes=case.nodes,
        max_branching=max(len(model.actions), np.prod(model.outcomes)),
        policy_prune_threshold=threshold,
        observation_prune_threshold=threshold,
        entropy_stop_threshold=-1,
    )

    @jax.jit
    def step(arrays: dict[int, Any], observed: list[Any]) -> Any:
        agent = structure.unflatten([arrays.get(index, leaf) for index, leaf in enumerate(leaves)])
        beliefs = agent.infer_states(observed, agent.D)
        policies = search(agent, beliefs) if case.nodes else agent.infer_policies(beliefs)
        learnt = agent.infer_parameters(beliefs, [o[:, None] for o in observed], None)
        return agent.sample_action(policies[0]), learnt.pA

    observed = [
        (jnp.ones(size) / size if outcome is None else jnp.eye(size)[outcome])[None]
        for outcome, size in zip(case.seen, model.outcomes, strict=True)
    ]
    observed = [o.argmax(axis=1) for o in observed] if case.nodes else observed
    return lambda: jax.block_until_ready(step(arrays, observed))


def random_model(
    states: list[int],
    outcomes: int,
    actions: int,
    senses: list[list[int]] | None = None,
    causes: list[list[int]] | None = None,
    controlled: int = 1,
) -> Model:
    """No entry is zero, every A is learnt, and the first `controlled` factors follow the action.

    `senses` and `causes` are the parents of each A and B. By default, two A depend on all factors.
    """
    rng, factors = np.random.default_rng(0), range(len(states))
    senses, causes = senses or [list(factors)] * 2, causes or [[f] for f in factors]
    controls = [actions if factor < controlled else 1 for factor in factors]
    B = [
        rng.dirichlet(np.ones(n), (u, *(states[f] for f in parents[::-1]))).T
        for n, u, parents in zip(states, controls, causes, strict=True)
    ]
    A = [Dirichlet(rng.uniform(1, 2, (outcomes, *(states[f] for f in some)))) for some in senses]
    return Model(
        A,
        B,
        [rng.normal(size=outcomes)] * len(A),
        A_dependencies=senses,
        B_dependencies=causes,
        actions=np.arange(actions)[:, None] % controls,
    )


def independent(factors: int, states: int, outcomes: int, actions: int, depth: int) -> Case:
    """Each factor has a modality of its own, and every action moves them all."""
    senses = [[factor] for factor in range(factors)]
    model = random_model([states] * factors, outcomes, actions, senses, controlled=factors)
    return Case(f"{factors} independent factors of {states} states", model, depth)


def ring(factors: int, states: int, actions: int, depth: int, moves_too: bool = False) -> Case:
    """A modality couples each pair of neighbours and, with `moves_too`, so does a B."""
    pairs = [[factor, (factor + 1) % factors] for factor in range(factors)]
    model = random_model([states] * factors, 8, actions, pairs, pairs if moves_too else None)
    subject = f"mean field: a ring of {factors} factors of {states} states"
    return Case(subject + ", with B_dependencies" * moves_too, model, depth, mean_field=True)


def dense(states: list[int], outcomes: int, actions: int, depth: int, **options: Any) -> Case:
    kind = "mean field" if options.get("mean_field") else "dense"
    subject = f"{'sophisticated' if options.get('nodes') else kind}: {'×'.join(map(str, states))}"
    model = random_model(states, outcomes, actions)
    return Case(f"{subject} states" + ", pruned" * options.get("prune", 0), model, depth, **options)


def cases() -> Iterator[Case]:
    grid, rule = geocaching_model(SUCCESSORS, reward=3), rule_models.open_theory(3, 0).model
    yield Case("100 states, location known", grid, 4, [44, 0], 100)
    yield Case("100 states, diffuse beliefs", grid, 4, [None, 0], 3)
    yield Case("16×16 states (rooms)", rooms.thesis_model(3), 4, [START, 0, 0], 3)
    yield Case("the rule model", rule, 1, [3, 3, 0], 3)
    yield dense([4], 4, 3, 2)
    yield dense([12, 12], 8, 4, 4)
    yield dense([400], 50, 6, 3)
    for factors in (2, 4, 6, 8, 10):
        yield independent(factors, 10, 10, 3, 4)
    yield ring(10, 10, 3, 4)
    yield ring(6, 6, 3, 4, moves_too=True)
    yield dense([8] * 4, 8, 3, 4, mean_field=True)
    yield dense([6], 2, 2, 2, nodes=96)
    yield dense([12], 2, 2, 3, nodes=750, prune=True)
    # Large groups that are coupled, dense and exact do more arithmetic than pymdp's mean field.
    yield dense([16, 16], 8, 4, 4)
    yield dense([30, 30], 8, 4, 4)
    yield dense([8] * 3, 8, 4, 3)
    yield dense([9, 14], 6, 3, 5)
    yield dense([30, 30], 8, 4, 4, mean_field=True)
    yield from untuned_cases()


def untuned_cases() -> Iterator[Case]:
    """Sizes that the engine was not tuned on."""
    yield independent(4, 5, 5, 3, 4)
    yield independent(6, 12, 12, 3, 4)
    yield independent(3, 25, 6, 4, 3)
    yield independent(7, 4, 5, 2, 5)
    yield dense([60], 20, 5, 3)
    yield dense([20, 10], 12, 5, 3)
    yield dense([6, 7, 5], 10, 3, 4)
    yield ring(4, 15, 4, 3)
    yield dense([5] * 5, 6, 4, 3, mean_field=True)
    yield dense([12, 9, 7], 5, 3, 4, mean_field=True)
    yield dense([5, 4], 3, 3, 2, nodes=900)
    yield dense([40], 2, 2, 3, nodes=750)


def measure(case: Case) -> Comparison:
    policies = f"depth {case.depth}" if case.nodes else len(case.model.actions) ** case.depth
    subject = f"Engine step, {case.subject}, {policies}" + " policies" * (not case.nodes)
    return compare(subject, our_step(case), "pymdp, jitted", pymdp_step(case), case.target)


def comparisons() -> Iterator[Comparison]:
    return map(measure, cases())
