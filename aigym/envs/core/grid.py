"""Moves and distances on grids, whose cells count from 0, row by row."""

import numpy as np

from aigym.errors import UsageError
from aigym.jit import compiled

MOVES = ("up", "right", "down", "left")
MOVES_AND_STAY = (*MOVES, "stay")
UP, RIGHT, DOWN, LEFT, STAY = range(5)
ROW_STEP = (-1, 0, 1, 0, 0)
COLUMN_STEP = (0, 1, 0, -1, 0)
UNREACHABLE = 30_000


def successor_table(is_open: np.ndarray, actions: int) -> np.ndarray:
    """(rows, columns) bool -> (cells, actions): where each action leads. A bump stays in place."""
    cells = np.arange(is_open.size).reshape(is_open.shape)
    padded = np.pad(np.where(is_open, cells, -1), 1, constant_values=-1)
    rows, columns = np.indices(is_open.shape) + 1
    ahead = np.stack(
        [padded[rows + ROW_STEP[move], columns + COLUMN_STEP[move]] for move in range(actions)], -1
    )
    return np.where(ahead < 0, cells[..., None], ahead).reshape(-1, actions)


@compiled
def distances_from(successors: np.ndarray, source: int) -> np.ndarray:
    """(states, actions) -> (states,): the fewest steps from `source`, or UNREACHABLE."""
    if not 0 <= source < len(successors):
        raise UsageError("The source must be one of the states.")
    distances = np.full(len(successors), UNREACHABLE)
    queue = np.empty(len(successors), np.int64)
    distances[source], queue[0] = 0, source
    head, tail = 0, 1
    while head < tail:
        state = queue[head]
        head += 1
        for action in range(successors.shape[1]):
            ahead = successors[state, action]
            if np.uint64(ahead) >= np.uint64(len(successors)):  # a negative one wraps round
                raise UsageError("Every successor must be one of the states.")
            if distances[ahead] == UNREACHABLE:
                distances[ahead] = distances[state] + 1
                queue[tail] = ahead
                tail += 1
    return distances
