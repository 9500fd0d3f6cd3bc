"""Draws a solvable world, in time that grows with its area.

The work is done on a flat grid with a border of walls, so that no neighbour needs a bounds check.
"""

import numpy as np

from aigym.envs.core.grid import UNREACHABLE
from aigym.envs.core.stream import below
from aigym.envs.hazard.maps import CHARGER, FLOOR, HAZARD, WALL
from aigym.jit import Record, inlined, jitable

NO_WORLD = -1
_MOST_ARCS = 7
"""Separate stretches of obstacle in the 14 cells around the longest run."""
_LOG2 = np.log2(np.arange(4**_MOST_ARCS // 2 + 1).clip(1)).astype(np.uint8)
"""The place of each of those cells' bits. A table is faster here than the logarithm."""
_PICKS = 40
"""Random picks allowed for each thing to place, before the world is drawn afresh."""


@jitable
def _root(groups: np.ndarray, cell: int) -> int:
    while groups[cell] != cell:
        groups[cell] = groups[groups[cell]]
        cell = groups[cell]
    return cell


@jitable
def _ring_cell(place: int, first: int, along: int, across: int, length: int) -> int:
    """The cells around a run, in order: down one side, past its end, and back up the other."""
    back = place >= length + 3
    offset = place - back * (length + 3)
    away = min(offset - 1, length) * along - (offset < length + 2) * across
    return first + (length - 1) * along - away if back else first + away


@inlined
def _block(
    grid: np.ndarray,
    groups: np.ndarray,
    roots: np.ndarray,
    first: int,
    along: int,
    across: int,
    length: int,
    kind: int,
) -> bool:
    """Fills a straight run of floor, unless that would cut the safe cells in two.

    `groups` joins obstacles that touch, at corners too. The run makes a cut exactly when the ring
    of cells around it meets one group in two separate arcs, so no flood fill is needed.
    `roots` is room for each arc's group.
    """
    for offset in range(length):
        if grid[first + offset * along] != FLOOR:
            return False
    half, ring = length + 3, 0
    for place in range(2 * half):
        ring |= (grid[_ring_cell(place, first, along, across, length)] >= HAZARD) << place
    # With a bit for each cell, no branch hangs on what was drawn.
    last = 2 * half - 1
    behind, ahead = ring << 1 | ring >> last, ring >> 1 | (ring & 1) << last
    # An open corner between two obstacles is no gap: it does not touch the run.
    corners = (1 | 1 << (half - 2)) * (1 | 1 << half)
    closed = ring | (behind & ahead & corners)
    arcs = (closed & ~(closed << 1 | closed >> last)) or (ring & -ring)  # where each starts
    met = 0
    while arcs:
        place = _LOG2[arcs & -arcs]
        root = _root(groups, _ring_cell(place, first, along, across, length))
        for earlier in range(met):
            if roots[earlier] == root:
                return False
        roots[met] = root
        met += 1
        arcs &= arcs - 1
    for earlier in range(met):
        groups[roots[earlier]] = first
    for offset in range(length):
        grid[first + offset * along] = kind
        groups[first + offset * along] = first
    return True


@jitable
def _spread(width: int, distances: np.ndarray, queue: np.ndarray, sources: int, limit: int) -> int:
    """Lowers `distances` outwards from the queued sources, up to `limit`. Returns the last one set.

    Obstacles have a distance of -1, which nothing lowers.
    """
    head, tail = 0, sources
    while head < tail and distances[queue[head]] < limit:
        cell = queue[head]
        distance = distances[cell] + 1
        head += 1
        for ahead in (cell - width, cell + 1, cell + width, cell - 1):
            # It is always queued, and kept only if it was lowered, as a branch would cost more.
            before = distances[np.uint64(ahead)]
            distances[np.uint64(ahead)] = min(before, distance)
            queue[tail] = ahead
            tail += before > distance
    return distances[queue[tail - 1]]


@jitable
def _unreached(grid: np.ndarray, distances: np.ndarray) -> None:
    for cell in range(len(grid)):
        distances[cell] = UNREACHABLE if grid[cell] < HAZARD else -1


@jitable
def _any_cell(stream: Record, size: int) -> int:
    return (below(stream, size) + 1) * (size + 2) + below(stream, size) + 1


@jitable
def _place_walls(
    stream: Record, rules: Record, grid: np.ndarray, groups: np.ndarray, roots: np.ndarray
) -> bool:
    left, width = rules.walls, rules.size + 2
    for _ in range(_PICKS * rules.walls):
        length = min(2 + below(stream, 3), left)
        along = width if below(stream, 2) else 1
        first = _any_cell(stream, rules.size)
        across = width + 1 - along
        if left - length != 1 and _block(grid, groups, roots, first, along, across, length, WALL):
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
    latest, picks = start, min(1 + rules.chargers // 4, 16)
    _unreached(grid, distances)
    for _ in range(rules.chargers):
        distances[latest], queue[0] = 0, latest
        # A single pick needs to know only which cells are too near.
        limit = UNREACHABLE if picks > 1 else rules.charger_spacing - 1
        _spread(rules.size + 2, distances, queue, 1, limit)
        rivals = picks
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
    roots: np.ndarray,
    start: int,
) -> bool:
    left, width = rules.hazards, rules.size + 2
    for _ in range(_PICKS * rules.hazards):
        cell = _any_cell(stream, rules.size)
        if abs(cell - start) > 1 and abs(cell - start) != width:
            left -= _block(grid, groups, roots, cell, 1, width, 1, HAZARD)
        if left == 0:
            break
    return left == 0


@jitable
def draw_world(stream: Record, rules: Record, tiles: np.ndarray) -> int:
    """Fills `tiles` (cells,) and returns the start, or NO_WORLD after `rules.tries` failures."""
    size, width = rules.size, rules.size + 2
    cells = width * width
    grid, distances = np.empty(cells, np.uint8), np.empty(cells, np.int32)
    groups, queue = np.empty(cells, np.uint32), np.empty(cells, np.uint32)
    roots = np.empty(_MOST_ARCS, np.uint32)
    for _ in range(rules.tries):
        for cell in range(cells):
            grid[cell], groups[cell] = FLOOR, 0
        for place in range(width):
            grid[place] = grid[cells - 1 - place] = WALL
            grid[place * width] = grid[cells - 1 - place * width] = WALL
        if not _place_walls(stream, rules, grid, groups, roots):
            continue
        start = _any_cell(stream, size)
        while grid[start] != FLOOR:
            start = _any_cell(stream, size)
        if not _place_chargers(stream, rules, grid, distances, queue, start):
            continue
        if not _place_hazards(stream, rules, grid, groups, roots, start):
            continue
        sources = 0
        _unreached(grid, distances)
        for cell in range(cells):
            if grid[cell] == CHARGER:
                distances[cell], queue[sources] = 0, cell
                sources += 1
        if _spread(width, distances, queue, sources, UNREACHABLE) <= rules.charger_reach:
            for row in range(size):
                for column in range(size):
                    tiles[np.uint64(row * size + column)] = grid[
                        np.uint64((row + 1) * width + column + 1)
                    ]
            return (start // width - 1) * size + start % width - 1
    return NO_WORLD
