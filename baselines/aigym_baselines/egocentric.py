"""Square grids as seen from each lane's own cell. This is geometry alone: nothing finds routes."""

import numpy as np

from aigym.envs.core.grid import COLUMN_STEP, MOVES, ROW_STEP
from aigym.jit import compiled

CLEAR, CUE, WALL = range(3)
NEIGHBOURS = len(MOVES)


@compiled
def bearings(
    cells: np.ndarray, targets: np.ndarray, side: int, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """(lanes, 2): the rows and columns to each target, clipped to ±reach and counted from -reach.
    (lanes,): their two signs, as a place in a 3×3 square."""
    offsets, sides = np.empty((len(cells), 2), np.int16), np.empty(len(cells), np.int16)
    for lane in range(len(cells)):
        down = targets[lane] // side - cells[lane] // side
        across = targets[lane] % side - cells[lane] % side
        offsets[lane, 0] = min(max(down, -reach), reach) + reach
        offsets[lane, 1] = min(max(across, -reach), reach) + reach
        sides[lane] = 3 * (np.sign(down) + 1) + np.sign(across) + 1
    return offsets, sides


@compiled
def nearest(marked: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The first marked cell at the least Manhattan distance, given (lanes, side, side) marks."""
    side, found = marked.shape[1], cells.copy()
    for lane in range(len(cells)):
        own_row, own_column = divmod(cells[lane], side)
        least = 2 * side
        for row in range(side):
            for column in range(side):
                if marked[lane, row, column]:
                    distance = abs(row - own_row) + abs(column - own_column)
                    if distance < least:
                        least, found[lane] = distance, row * side + column
    return found


@compiled
def surroundings(
    walls: np.ndarray, cues: np.ndarray, cells: np.ndarray, radius: int
) -> tuple[np.ndarray, np.ndarray]:
    """The flat square of walls around each cell, where outside the grid is wall, and whether each
    move leads to a CLEAR cell, a CUE or a WALL."""
    side, span, middle = walls.shape[1], 2 * radius + 1, cues.shape[1] // 2
    square = np.ones((len(cells), span * span), np.int8)
    beside = np.empty((len(cells), NEIGHBOURS), np.int8)
    for lane in range(len(cells)):
        top, left = cells[lane] // side - radius, cells[lane] % side - radius
        for row in range(max(top, 0), min(top + span, side)):
            for column in range(max(left, 0), min(left + span, side)):
                square[lane, (row - top) * span + column - left] = walls[lane, row, column]
        for move in range(NEIGHBOURS):
            down, across = ROW_STEP[move], COLUMN_STEP[move]
            blocked = square[lane, (radius + down) * span + radius + across]
            beside[lane, move] = WALL if blocked else cues[lane, middle + down, middle + across]
    return square, beside
