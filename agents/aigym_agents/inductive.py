"""Inductive planning: a state costs as many steps as it lies from the goal.

After Van de Maele et al., "Schema-based active inference", equation 5.
"""

import numpy as np


def steps_to_goals(sources: np.ndarray, targets: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """The fewest steps from each state to each goal, or infinity if there is no way.

    Args:
        sources, targets: (moves,): some action can lead from each source to its target.
        goals: (goals, states): True for the states that meet each goal.

    Returns:
        (goals, states)
    """
    from scipy.sparse import csgraph, csr_array

    # The search runs backwards, from an extra node for each goal that leads to its states.
    count, states = goals.shape
    goal, state = goals.nonzero()
    ends = np.concatenate([[targets, sources], [states + goal, state]], axis=1).astype(np.int32)
    graph = csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(states + count,) * 2)
    starts = states + np.arange(count)
    return csgraph.dijkstra(graph, indices=starts, unweighted=True)[:, :states] - 1
