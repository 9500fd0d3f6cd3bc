"""Working space, in which the kernels treat many beliefs at once.

A batch has a row for each state and a lane for each belief. Lanes are adjacent, so that arithmetic
runs along them in vector instructions. Only the live rows are ever visited: the others count as
zero, whatever they hold. So dense models run at the speed of matrix products, and sparse ones skip
their zeros.
"""

from typing import Any, NamedTuple

import numpy as np

from aigym.jit import Record, inlined, jitable
from aigym_agents.checks import MAX_BELIEFS, refuse_above
from aigym_agents.engine.layout import USE_MEAN_FIELD
from aigym_agents.engine.tables import records
from aigym_agents.engine.wiring import Wiring

GATHERED, SPARE, OUTCOMES, NOVELTIES, SCORES, FIRST_MOVE = range(6)
"""The first batches. One for the result of each move follows, then each level's clusters."""

MAX_LANES = 1024
_BUDGET = 2**23
"""Floats in all batches together, unless a single lane needs more."""
_LINE = 8
"""Floats in a cache line."""

_BATCH = records("size", "start", "first_row", "lanes", "live", "filled")
"""Its first `filled` rows are known to be live."""
_ROW = records(listed=np.int32, is_live=np.int32)
"""The first `live` of a batch's records list its live rows."""


class Workspace(NamedTuple):
    lanes: int
    """The most that a batch can have."""
    first_level: int
    batches: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    likelihoods: np.ndarray
    """(columns,): that of the outcome in hand, under each column of an A."""
    vectors: np.ndarray
    """(4, longest belief or link): for one belief at a time."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Nothing here outlives a call, so a copy starts empty."""
        shapes = self.batches["size"].copy(), len(self.likelihoods), self.vectors.shape[1]
        return _allocate, (self.lanes, self.first_level, *shapes)


def workspace(wiring: Wiring, columns: int, depth: int, lanes: int) -> Workspace:
    """Room for plans of `depth` actions, with up to `lanes` lanes, as memory allows."""
    links, states = wiring.links, wiring.clusters["size"]
    gathered = max(links["width"].max(), states.max())
    moved = links["targets"][: wiring.clusters["last_move"].max()]
    rows = links["rows"].max()
    sizes = np.concatenate([[gathered, gathered, rows, rows, 2], moved, np.tile(states, depth + 1)])
    what = "probabilities (joint states × depth)"
    refuse_above(MAX_BELIEFS, int(sizes.sum()), what, USE_MEAN_FIELD)
    lanes = max(1, min(lanes, MAX_LANES, _BUDGET // int(sizes.sum())))
    return _allocate(lanes, FIRST_MOVE + len(moved), sizes, columns, max(sizes.max(), states.sum()))


def _allocate(
    lanes: int, first_level: int, sizes: np.ndarray, columns: int, longest: int
) -> Workspace:
    batches, ends = np.zeros(len(sizes), _BATCH), sizes.cumsum()
    batches["size"], batches["first_row"] = sizes, ends - sizes
    # Vector loads are slower across cache lines, so each batch starts on one.
    lengths = -(-sizes * lanes // _LINE) * _LINE
    rows, values = np.zeros(ends[-1], _ROW), np.empty(lengths.sum() + _LINE)
    batches["start"] = lengths.cumsum() - lengths + -values.ctypes.data // values.itemsize % _LINE
    return Workspace(
        lanes, first_level, batches, rows, values, np.empty(columns), np.empty((4, longest))
    )


@jitable
def level_batch(wiring: Wiring, work: Workspace, level: int, cluster: int) -> int:
    """The batch of a cluster's beliefs, `level` actions into a plan."""
    return work.first_level + level * len(wiring.clusters) + cluster


@jitable
def live_row(work: Workspace, batch: Record, number: int) -> Any:
    return np.int64(work.rows[np.uint64(batch.first_row + number)].listed)


@jitable
def place(batch: Record, row: int) -> int:
    """Where a row starts in `values`."""
    return batch.start + row * batch.lanes


@jitable
def clear(work: Workspace, batch: Record, lanes: int) -> None:
    for number in range(batch.live):
        work.rows[np.uint64(batch.first_row + live_row(work, batch, number))].is_live = 0
    batch.live, batch.filled, batch.lanes = 0, 0, lanes


@jitable
def enliven(work: Workspace, batch: Record, row: int) -> bool:
    """Makes a row live. Returns whether it was not, in which case the caller must write it."""
    record = work.rows[np.uint64(batch.first_row + row)]
    if record.is_live:
        return False
    record.is_live, work.rows[np.uint64(batch.first_row + batch.live)].listed = 1, row
    batch.live += 1
    return True


@jitable
def fill(work: Workspace, batch: Record, rows: int, lanes: int) -> None:
    """Makes the first `rows` live, and no others. The caller must write them."""
    if not batch.live == batch.filled == rows:
        clear(work, batch, lanes)
        for row in range(rows):
            enliven(work, batch, row)
    batch.filled, batch.lanes = rows, lanes


@inlined
def touch(work: Workspace, batch: Record, row: int) -> int:
    """The place of a row that is ready to be added to."""
    start = place(batch, row)
    if enliven(work, batch, row):
        for index in range(np.uint64(start), np.uint64(start + batch.lanes)):
            work.values[index] = 0.0
    return start


@inlined
def add_scaled(
    values: np.ndarray, target: int, source: int, scale: float, lanes: int, fresh: bool
) -> None:
    """target += scale × source, where a `fresh` target counts as zero."""
    # Unsigned indices need no test for wrapping round, so these loops vectorise.
    to, origin = np.uint64(target), np.uint64(source)
    if fresh:
        for lane in range(np.uint64(lanes)):
            values[to + lane] = scale * values[origin + lane]
    else:
        for lane in range(np.uint64(lanes)):
            values[to + lane] += scale * values[origin + lane]


@inlined
def add_product(
    values: np.ndarray, target: int, first: int, second: int, lanes: int, fresh: bool
) -> None:
    """target += first × second, where a `fresh` target counts as zero."""
    to, left, right = np.uint64(target), np.uint64(first), np.uint64(second)
    if fresh:
        for lane in range(np.uint64(lanes)):
            values[to + lane] = values[left + lane] * values[right + lane]
    else:
        for lane in range(np.uint64(lanes)):
            values[to + lane] += values[left + lane] * values[right + lane]


@jitable
def complete(work: Workspace, batch: Record, rows: int) -> None:
    """Writes out the zeros among the first `rows`, so that they can be read as one matrix."""
    for row in range(rows if batch.live < rows else 0):
        touch(work, batch, row)


@jitable
def copy_lanes(work: Workspace, source: Record, target: Record, first: int) -> None:
    """Copies all of the source's lanes to the target's, from lane `first` on."""
    lanes = source.lanes
    if target.filled:
        complete(work, source, target.filled)
        start, step, origin = target.start + first, target.lanes, source.start
        for row in range(target.filled):
            add_scaled(work.values, start + row * step, origin + row * lanes, 1.0, lanes, True)
        return
    for number in range(source.live):
        row = live_row(work, source, number)
        start = touch(work, target, row) + first
        add_scaled(work.values, start, place(source, row), 1.0, lanes, True)


@jitable
def load(wiring: Wiring, work: Workspace, group: Record, beliefs: np.ndarray) -> None:
    """Puts a group's share of (lanes, belief) into the batches of level 0."""
    for index in range(group.first_cluster, group.last_cluster):
        cluster, batch = wiring.clusters[index], work.batches[level_batch(wiring, work, 0, index)]
        clear(work, batch, len(beliefs))
        for lane in range(len(beliefs)):
            chances = beliefs[lane, cluster.start : cluster.start + cluster.size]
            for state in range(len(chances)):
                if chances[state] > 0:
                    work.values[touch(work, batch, state) + lane] = chances[state]


@jitable
def unload(work: Workspace, batch: Record, lane: int, out: np.ndarray) -> None:
    """One lane, as a plain vector."""
    for row in range(len(out)):
        out[row] = 0.0
    for number in range(batch.live):
        row = live_row(work, batch, number)
        out[row] = work.values[place(batch, row) + lane]
