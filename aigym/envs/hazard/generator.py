"""Draws a solvable world, in time that grows with its area.

The work is done on a flat grid with a border of walls, so that no neighbour needs a bounds check.
"""

import numpy as np

from aigym.envs.core.grid import UNREACHABLE
from aigym.envs.core.stream import below
from aigym.envs.hazard.maps import CHARGER, FLOOR, HAZARD, WALL
from aigym.jit import Record, jitable

NO_WORLD = -1
_PICKS = 40
"""Random picks allowed for each thing to place, before the world is drawn afresh."""


@jitable
def _root(groups: np.ndarray, cell: int) -> int:
    while groups[cell] != cell:
        groups[cell] = groups[groups[cell]]
        cell = groups[cell]
    return cell


@jitable
def _block(
    grid: np.ndarray,
    groups: np.ndarray,
    ring: np.ndarray,
    first: int,
    along: int,
    across: int,
    length: int,
    kind: int,
) -> bool:
    """Fills a straight run of floor, unless that would cut the safe cells in two.

    `groups` joins obstacles that touch, at corners too. The run makes a cut exactly when the ring
    of cells around it meets one group in two separate places, so no flood fill is needed.
    """
    for offset in range(length):
        if grid[first + offset * along] != FLOOR:
            return False
    half = length + 3
    for offset in range(half):
        side = across if offset < half - 1 else 0
        ahead = min(offset - 1, length)
        for turn in range(2):
            cell = first + ahead * along - side
            if turn:
                cell = first + (length - 1 - ahead) * along + side
            ring[turn * half + offset] = _root(groups, cell) if grid[cell] >= HAZARD else -1
    for turn in range(2):
        for corner in (turn * half, turn * half + half - 2):
            # An open corner between two obstacles is no gap: it does not touch the run.
            before = ring[corner - 1 if corner else 2 * half - 1]
            if before >= 0 and ring[corner + 1] >= 0:
                ring[corner] = before
    for place in range(2 * half):
        if ring[place] >= 0 and ring[place - 1 if place else 2 * half - 1] < 0:
            for later in range(place + 2, 2 * half):
                if ring[later] == ring[place] and ring[later - 1] < 0:
                    return False
    for place in range(2 * half):
        if ring[place] >= 0:
            groups[ring[place]] = first
    for offset in range(length):
        grid[first + offset * along] = kind
        groups[first + offset * along] = first
    return True


@jitable
def _spread(
    grid: np.ndarray, width: int, distances: np.ndarray, queue: np.ndarray, sources: int
) -> int:
    """Lowers `distances` outwards from the queued sources. Returns the last distance set."""
    head, tail = 0, sources
    while head < tail:
        cell = queue[head]
        head += 1
        for ahead in (cell - width, cell + 1, cell + width, cell - 1):
            if grid[ahead] < HAZARD and distances[ahead] > distances[cell] + 1:
                distances[ahead] = distances[cell] + 1
                queue[tail] = ahead
                tail += 1
    return distances[queue[tail - 1]]


@jitable
def _any_cell(stream: Record, size: int) -> int:
    return (below(stream, size) + 1) * (size + 2) + below(stream, size) + 1


@jitable
def _place_walls(
    stream: Record, rules: Record, grid: np.ndarray, groups: np.ndarray, ring: np.ndarray
) -> bool:
    left, width = rules.walls, rules.size + 2
    for _ in range(_PICKS * rules.walls):
        length = min(2 + below(stream, 3), left)
        along = width if below(stream, 2) else 1
        first = _any_cell(stream, rules.size)
        across = width + 1 - along
        if left - length != 1 and _block(grid, groups, ring, first, along, across, length, WALL):
            left -= length
        if left == 0:
            break
    return left == 0


@jitable
def _place_chargers(
    stream: Record,
    rules: Record,
    grid: np.ndarray,
    distances: np.ndarray,
    queue: np.ndarray,
    start: int,
) -> bool:
    """Where there are many, each takes the most remote of several picks, to cover the grid."""
    latest = start
    for _ in range(rules.chargers):
        distances[latest], queue[0] = 0, latest
        _spread(grid, rules.size + 2, distances, queue, 1)
        rivals = min(1 + rules.chargers // 4, 16)
        for _ in range(_PICKS * rivals):
            cell = _any_cell(stream, rules.size)
            if grid[cell] == FLOOR and distances[cell] >= rules.charger_spacing:
                latest = cell if distances[cell] > distances[latest] else latest
                rivals -= 1
                if rivals == 0:
                    break
        if distances[latest] == 0:
            return False
        grid[latest] = CHARGER
    return True


@jitable
def _place_hazards(
    stream: Record,
    rules: Record,
    grid: np.ndarray,
    groups: np.ndarray,
    ring: np.ndarray,
    start: int,
) -> bool:
    left, width = rules.hazards, rules.size + 2
    for _ in range(_PICKS * rules.hazards):
        cell = _any_cell(stream, rules.size)
        if abs(cell - start) > 1 and abs(cell - start) != width:
            left -= _block(grid, groups, ring, cell, 1, width, 1, HAZARD)
        if left == 0:
            break
    return left == 0


@jitable
def draw_world(stream: Record, rules: Record, tiles: np.ndarray) -> int:
    """Fills `tiles` (cells,) and returns the start, or NO_WORLD after `rules.tries` failures."""
    size, width = rules.size, rules.size + 2
    cells = width * width
    grid, ring = np.empty(cells, np.int64), np.empty(14, np.int64)
    groups, distances = np.empty(cells, np.int64), np.empty(cells, np.int64)
    queue = np.empty(cells, np.int64)
    for _ in range(rules.tries):
        for row in range(width):
            for column in range(width):
                cell = row * width + column
                inside = 0 < row <= size and 0 < column <= size
                grid[cell] = FLOOR if inside else WALL
                groups[cell] = cell if inside else 0
                distances[cell] = UNREACHABLE
        if not _place_walls(stream, rules, grid, groups, ring):
            continue
        start = _any_cell(stream, size)
        while grid[start] != FLOOR:
            start = _any_cell(stream, size)
        if not _place_chargers(stream, rules, grid, distances, queue, start):
            continue
        if not _place_hazards(stream, rules, grid, groups, ring, start):
            continue
        sources = 0
        for cell in range(cells):
            distances[cell] = UNREACHABLE
            if grid[cell] == CHARGER:
                distances[cell], queue[sources] = 0, cell
                sources += 1
        if _spread(grid, width, distances, queue, sources) <= rules.charger_reach:
            for row in range(size):
                for column in range(size):
                    tiles[row * size + column] = grid[(row + 1) * width + column + 1]
            return (start // width - 1) * size + start % width - 1
    return NO_WORLD
