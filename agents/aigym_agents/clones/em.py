"""Expectation-maximisation for clone graphs."""

from typing import Any

import numpy as np

from aigym.envs.core.lanes import checked_seed
from aigym.settings import checked
from aigym_agents.clones import passes
from aigym_agents.clones.graph import MAX_CLONES, CloneGraph, check_size
from aigym_agents.clones.walk import Walk, checked_walk

PSEUDOCOUNT = 5e-4
BEAM = 1e-3
"""Learning ignores states less likely than this, so a pass speeds up as the graph sharpens."""
_REFINEMENTS = 3


def random_graph(
    walk: Walk, labels: np.ndarray, clones: int, rng: np.random.Generator
) -> CloneGraph:
    actions = int(walk.actions.max(initial=0)) + 1
    check_size(np.full(len(labels), clones), actions)
    symbols = np.repeat(np.arange(len(labels)), clones)
    # Skewed counts set clones apart in fewer iterations than uniform ones.
    return CloneGraph(labels, symbols, 0.1 * rng.random((actions, len(symbols), len(symbols))) ** 4)


def em_step(graph: CloneGraph, walk: Walk, memory: float = 0.0) -> int:
    """One Baum-Welch iteration, in place. A share `memory` of the old counts stays.

    Returns its work: how many transitions the forward pass weighed.
    """
    transitions = graph.transitions(PSEUDOCOUNT)
    lattice = passes.forward(transitions, graph.bounds, *walk, BEAM)
    graph.counts[...] *= memory
    passes.add_expected_counts(graph.counts, transitions, walk.actions, *lattice)
    return int(np.diff(lattice.starts)[:-1] @ np.diff(graph.bounds)[walk.observations[1:]])


def refined(graph: CloneGraph, walk: Walk) -> CloneGraph:
    """One round of Viterbi training, which drops the clones that the best path does not use."""
    return graph.recounted(graph.viterbi(walk, PSEUDOCOUNT, BEAM), walk.actions)


def fit_clone_graph(
    observations: Any,
    actions: Any = None,
    *,
    clones: int,
    iterations: int = 50,
    restarts: int = 5,
    seed: int = 0,
) -> CloneGraph:
    """Fits at most `clones` states to each observation, by EM and then Viterbi training.

    Of the random restarts, each with and without its duplicate clones merged, the likeliest is
    returned, and of equals the smallest.

    Args:
        observations: (steps,) whole numbers or text; or a list of such sequences, of any lengths.
            No transition is counted from one sequence to the next.
        actions: (steps - 1,) for each sequence. `actions[t]` leads from step t to step t + 1.
        clones: the most states that an observation may have.
        iterations, restarts: of EM.
        seed: of the random counts that it starts from.
    """
    walk, labels = checked_walk(observations, actions)
    clones = checked("clones", clones, int, (1, MAX_CLONES))
    iterations = checked("iterations", iterations, int, (1, 10_000))
    rng = np.random.default_rng(checked_seed(seed))

    def merit(graph: CloneGraph) -> float:
        # A uniform start charges ln(states), which is what favours the smaller graph.
        return graph.log_evidence(walk)

    def attempt() -> CloneGraph:
        graph = random_graph(walk, labels, clones, rng)
        for _ in range(iterations):
            em_step(graph, walk)
        for _ in range(_REFINEMENTS):
            graph = refined(graph, walk)
        return max(graph.merged(), graph, key=merit)

    return max((attempt() for _ in range(checked("restarts", restarts, int, (1, 1000)))), key=merit)
