"""Finds the lanes of a batch that hold the same belief, so that its future is worked out once."""

import numpy as np

from aigym.envs.core.stream import mix
from aigym.jit import Record, jitable
from aigym_agents.engine.batches import (
    SPARE,
    Workspace,
    add_scaled,
    level_batch,
    live_row,
    place,
)
from aigym_agents.engine.wiring import Wiring

FINGERPRINTS, NUMBERS, ORIGINALS, SLOTS = range(4)
"""The rows of a ledger. NUMBERS has each lane's lane after merging, and ORIGINALS the reverse."""
_FEW_ROWS = 2


def ledger(lanes: int) -> np.ndarray:
    return np.empty((4, 2 * lanes), np.int64)


@jitable
def _add_fingerprints(
    work: Workspace, batch: Record, first_state: int, low: int, high: int, out: np.ndarray
) -> None:
    """Adds a 64-bit hash of each lane's live rows from `low` to `high`. A zero adds nothing."""
    bits = work.values.view(np.uint64)
    for number in range(low, min(high, batch.live)):
        state = live_row(work, batch, number)
        key, start = mix(np.uint64(first_state + state + 1)) | np.uint64(1), place(batch, state)
        for lane in range(np.uint64(batch.lanes)):
            out[lane] += mix(bits[np.uint64(start) + lane]) * key


@jitable
def _number(ledger: np.ndarray, lanes: int) -> int:
    """Numbers the distinct fingerprints through a hash table, and returns how many there are."""
    fingerprints, slots, count = ledger[FINGERPRINTS], ledger[SLOTS, : 2 * lanes], 0
    for slot in range(len(slots)):
        slots[slot] = -1
    for lane in range(lanes):
        slot = ((fingerprints[lane] >> 32 & 0xFFFFFFFF) * len(slots)) >> 32
        while slots[slot] >= 0 and fingerprints[slots[slot]] != fingerprints[lane]:
            slot = slot + 1 if slot + 1 < len(slots) else 0
        if slots[slot] < 0:
            slots[slot], ledger[NUMBERS, lane], ledger[ORIGINALS, count] = lane, count, lane
            count += 1
        ledger[NUMBERS, lane] = ledger[NUMBERS, slots[slot]]
    return count


@jitable
def _keep_lanes(work: Workspace, batch: Record, kept: np.ndarray) -> None:
    values, spare, lanes = work.values, work.batches[SPARE].start, len(kept)
    for number in range(batch.live):
        start = place(batch, live_row(work, batch, number))
        for lane in range(lanes):
            values[np.uint64(spare + number * lanes + lane)] = values[np.uint64(start + kept[lane])]
    batch.lanes = lanes
    for number in range(batch.live):
        start = place(batch, live_row(work, batch, number))
        add_scaled(values, start, spare + number * lanes, 1.0, lanes, True)


@jitable
def merge_twins(
    wiring: Wiring, work: Workspace, group: Record, level: int, ledger: np.ndarray
) -> int:
    """Keeps one lane for each of a group's distinct beliefs at `level`, and returns how many."""
    lanes = work.batches[level_batch(wiring, work, level, group.first_cluster)].lanes
    fingerprints = ledger[FINGERPRINTS].view(np.uint64)
    for lane in range(lanes):
        fingerprints[lane] = 0
    # Where beliefs are spread out, a few rows tell the lanes apart.
    for low, high in ((0, _FEW_ROWS), (_FEW_ROWS, len(work.rows))):
        for index in range(group.first_cluster, group.last_cluster):
            batch = work.batches[level_batch(wiring, work, level, index)]
            _add_fingerprints(work, batch, wiring.clusters[index].start, low, high, fingerprints)
        count = _number(ledger, lanes)
        if count == lanes:
            return count
    for index in range(group.first_cluster, group.last_cluster):
        batch = work.batches[level_batch(wiring, work, level, index)]
        _keep_lanes(work, batch, ledger[ORIGINALS, :count])
    return count
