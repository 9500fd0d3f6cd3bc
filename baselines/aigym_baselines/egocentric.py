"""The hazard grid as seen from each lane's own cell. Routes avoid walls, and know of no hazard."""

import numpy as np

from aigym.envs.core.grid import COLUMN_STEP, MOVES, ROW_STEP
from aigym.jit import compiled

NEIGHBOURS = len(MOVES)
BLOCKED, UNSEEN = -2, -1
WALL, AWAY, TOWARDS = range(3)


@compiled
def routes(
    walls: np.ndarray, targets: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Given (lanes, side, side) walls and targets: the steps from each lane's cell to its nearest
    target, and (lanes, moves) whether each move meets a WALL, or leads AWAY or TOWARDS it."""
    side = walls.shape[1]
    span = side + 2  # with a border, so that no move needs a bounds check
    lengths, moves = np.empty(len(cells), np.int64), np.empty((len(cells), NEIGHBOURS), np.int64)
    distances, queue = np.full(span * span, BLOCKED), np.empty(span * span, np.int64)
    for lane in range(len(cells)):
        head = tail = 0
        for row in range(side):
            for column in range(side):
                place = (row + 1) * span + column + 1
                distances[place] = BLOCKED if walls[lane, row, column] else UNSEEN
                if targets[lane, row, column]:
                    distances[place], queue[tail] = 0, place
                    tail += 1
        own = (cells[lane] // side + 1) * span + cells[lane] % side + 1
        while head < tail and distances[own] == UNSEEN:
            for move in range(NEIGHBOURS):
                place = queue[head] + ROW_STEP[move] * span + COLUMN_STEP[move]
                if distances[place] == UNSEEN:
                    distances[place], queue[tail] = distances[queue[head]] + 1, place
                    tail += 1
            head += 1
        lengths[lane] = distances[own] if distances[own] >= 0 else side * side
        for move in range(NEIGHBOURS):
            ahead = distances[own + ROW_STEP[move] * span + COLUMN_STEP[move]]
            nearer = 0 <= ahead < distances[own]
            moves[lane, move] = WALL if ahead == BLOCKED else TOWARDS if nearer else AWAY
    return lengths, moves
