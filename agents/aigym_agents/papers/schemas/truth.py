"""Holds a learned map against the true one."""

import numpy as np

from aigym.envs.maze.layout import Layout
from aigym_agents.clones import CloneGraph


def tiles_of(graph: CloneGraph, layout: Layout) -> np.ndarray | None:
    """(states,) the tile of each, under an isomorphism that keeps colours and actions, if any."""
    successors = graph.successors
    if len(graph) != len(layout.cells) or (successors < 0).any():
        return None
    for first in np.flatnonzero(layout.colours == graph.emissions[0]):
        tiles, queue = np.full(len(graph), -1), [0]
        tiles[0] = first
        for state in queue:
            for action, ahead in enumerate(successors[state]):
                if tiles[ahead] < 0:
                    tiles[ahead] = layout.successors[tiles[state], action]
                    queue.append(ahead)
        if (
            np.array_equal(np.sort(tiles), np.arange(len(graph)))
            and np.array_equal(layout.colours[tiles], graph.emissions)
            and np.array_equal(layout.successors[tiles], tiles[successors])
        ):
            return tiles
    return None
