"""Recovers a deterministic world exactly, where EM alone stalls near it."""

from typing import Any

import numpy as np

from aigym.envs.core.lanes import checked_seed
from aigym.errors import UsageError
from aigym.settings import checked
from aigym_agents.clones import passes
from aigym_agents.clones.em import em_step, random_graph, refined
from aigym_agents.clones.graph import MAX_CLONES, CloneGraph, check_size
from aigym_agents.clones.walk import Walk, checked_walk

_ITERATIONS = 20
_WINDOW, _WIDENING = 30, 5
"""Steps that an iteration sees, for each state."""
_MEMORY = 0.2
_DOUBT = 0.05
"""Stray transitions, at a state or just after it, above which the state is split."""
_STUCK = 20
"""Rounds that end with as many states, after which only a fresh start is likely to help."""
_WORK_PER_STEP, _LEAST_WORK = 150_000, 2 * 10**9
"""When to give up. Noise never lets the graph sharpen, so each round costs more than the last."""


def learn_map(
    observations: Any, actions: Any = None, *, clones: int = 32, rounds: int = 60, seed: int = 0
) -> CloneGraph:
    """A minimal graph, with one successor for each state and action, that replays the sequences.

    Each round runs EM, decodes, merges clones that look alike and splits states that mispredict.

    Args:
        observations, actions: as for `fit_clone_graph`.
        clones: how many states each observation starts with.
        rounds: when to give up, with a `UsageError`.
        seed: of the random counts and windows.
    """
    walk, labels = checked_walk(observations, actions)
    clones = checked("clones", clones, int, (1, MAX_CLONES))
    rounds = checked("rounds", rounds, int, (1, 10_000))
    rng = np.random.default_rng(checked_seed(seed))
    unaliased = random_graph(walk, labels, 1, rng).recounted(*walk)
    if exact := _replayed(unaliased, walk):
        return exact
    graph = random_graph(walk, labels, clones, rng)
    budget = max(_WORK_PER_STEP * len(walk.actions), _LEAST_WORK)
    sizes: list[int] = []
    for done in range(rounds):
        # Each failed round widens the window, so that rarely taken transitions are not forgotten.
        window = (_WINDOW + _WIDENING * done) * len(graph)
        for _ in range(_ITERATIONS):
            first = int(rng.integers(max(1, len(walk.actions) - window)))
            budget -= em_step(graph, walk.part(first, first + window), _MEMORY)
            if budget < 0:
                raise _no_map(walk)
        # Looking further ahead as rounds fail stops the merging of places that differ only far off.
        graph = refined(graph, walk).merged(depth=3 + done // 6)
        if exact := _replayed(graph, walk):
            return _replayed(exact.merged(), walk) or exact
        sizes.append(len(graph))
        if sizes[-_STUCK:] == [len(graph)] * _STUCK:
            graph, sizes = random_graph(walk, labels, clones, rng), []
        else:
            graph = _split(graph, rng)
    raise _no_map(walk)


def _no_map(walk: Walk) -> UsageError:
    return UsageError(
        f"Found no deterministic map that replays these {len(walk.observations):,} observations. "
        "A large world needs a longer walk, and a noisy one needs fit_clone_graph."
    )


def _replayed(graph: CloneGraph, walk: Walk) -> CloneGraph | None:
    """The graph of commonest successors, if it predicts every observation of the walk."""
    path, starts = np.empty_like(walk.observations), np.arange(len(graph))
    if len(walk.ends) > 1:
        # A state that is seldom reached may be there only to explain how some sequence began.
        starts = np.argsort(-graph.counts.sum(axis=(0, 1)), kind="stable")
    if passes.replay(path, graph.successors, graph.symbols, starts, *walk):
        return graph.recounted(path, walk.actions)
    return None


def _split(graph: CloneGraph, rng: np.random.Generator) -> CloneGraph:
    """Doubles each doubtful state, and shakes the counts so that EM can pull the twins apart."""
    strays = (graph.counts.sum(axis=2) - graph.counts.max(axis=2)).sum(axis=0)
    flows = graph.counts.sum(axis=0)
    strays_ahead = flows @ strays / np.maximum(flows.sum(axis=1), 1)
    copies = 1 + (strays + strays_ahead > _DOUBT)
    origin = np.repeat(np.arange(len(graph)), copies)
    check_size(np.bincount(graph.symbols[origin]), len(graph.counts))
    share = _MEMORY / np.outer(copies[origin], copies[origin])
    counts = graph.counts.take(origin, axis=1).take(origin, axis=2) * share
    counts = counts * rng.uniform(0.2, 1.8, counts.shape) + 0.01
    return CloneGraph(graph.labels, graph.symbols[origin], counts)
