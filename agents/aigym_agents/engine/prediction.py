"""What a batch of beliefs predicts: the next states, and their outcomes."""

from typing import Any

import numpy as np

from aigym.jit import Record, jitable
from aigym_agents.engine import batches
from aigym_agents.engine.batches import (
    FIRST_MOVE,
    GATHERED,
    OUTCOMES,
    SPARE,
    Workspace,
    add_product,
    add_scaled,
    clear,
    complete,
    enliven,
    fill,
    level_batch,
    live_row,
    place,
)
from aigym_agents.engine.matrices import multiply
from aigym_agents.engine.tables import Tables, kernel
from aigym_agents.engine.wiring import Wiring

LEAST_PRODUCT = 16
"""A smaller matrix is not worth a matrix product."""


@jitable
def gather(wiring: Wiring, work: Workspace, link: Record, level: int) -> int:
    """The batch that holds Q(a link's sources): each cluster's marginal, multiplied together."""
    if link.cluster >= 0:
        return level_batch(wiring, work, level, link.cluster)
    result, earlier = GATHERED, SPARE
    for index in range(link.first_part, link.last_part):
        result, earlier = earlier, result
        part, product, so_far = wiring.parts[index], work.batches[result], work.batches[earlier]
        source = work.batches[level_batch(wiring, work, level, part.cluster)]
        clear(work, product, source.lanes)
        for number in range(source.live):
            state = live_row(work, source, number)
            column: Any = np.int64(wiring.routes[part.first_route + state].column)
            chances, lanes = place(source, state), source.lanes
            if index == link.first_part:
                fresh = enliven(work, product, column)
                add_scaled(work.values, place(product, column), chances, 1.0, lanes, fresh)
                continue
            for other in range(so_far.live):
                row = live_row(work, so_far, other)
                fresh, target = enliven(work, product, row + column), place(product, row + column)
                add_product(work.values, target, chances, place(so_far, row), lanes, fresh)
    return result


@jitable
def push(
    routes: np.ndarray,
    columns: np.ndarray,
    entries: np.ndarray,
    work: Workspace,
    link: Record,
    control: int,
    source: Record,
    target: Record,
) -> None:
    """target = Σ over sources of (the source's column of `entries`) × source."""
    first, size = link.first_column + control * link.width, link.width * link.rows
    if link.blocks and size >= LEAST_PRODUCT and 2 * source.live >= link.sources:
        complete(work, source, link.sources)
        fill(work, target, link.targets, source.lanes)
        shape = link.blocks, link.width, link.rows, link.stride * source.lanes
        multiply(work.values, entries[columns[first].start :], shape, source.start, target.start)
        return
    clear(work, target, source.lanes)
    for number in range(source.live):
        row = live_row(work, source, number)
        route = routes[link.first_route + row]
        column = columns[first + route.column]
        for level in range(column.low, column.high):
            weight = entries[np.uint64(column.start + level)]
            if weight != 0:
                to = route.target + level * link.stride
                fresh = enliven(work, target, to)
                add_scaled(
                    work.values, place(target, to), place(source, row), weight, source.lanes, fresh
                )


@jitable
def advance(
    wiring: Wiring, tables: Tables, work: Workspace, index: int, level: int, action: int, last: int
) -> int:
    """The batch that holds Q(next states) of cluster `index`, after one of its group's actions.

    `last` is the action of the previous call, if that had the same beliefs, or else -1. The moves
    that the two begin with alike are not made again.
    """
    cluster, changed = wiring.clusters[index], last < 0
    result = level_batch(wiring, work, level, index)
    for move in range(cluster.first_move, cluster.last_move):
        link = wiring.links[move]
        control = wiring.controls[link.index, action]
        changed = changed or control != wiring.controls[link.index, last]
        if changed:
            if move == cluster.first_move:
                result = gather(wiring, work, link, level)
            source, target = work.batches[result], work.batches[FIRST_MOVE + move]
            push(wiring.routes, tables.columns, tables.means, work, link, control, source, target)
        result = FIRST_MOVE + move
    return result


@jitable
def _forecast(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    link: Record,
    beliefs: np.ndarray,
    out: np.ndarray,
) -> None:
    batches.load(wiring, work, wiring.groups[link.group], beliefs)
    source, outcomes = work.batches[gather(wiring, work, link, 0)], work.batches[OUTCOMES]
    push(wiring.routes, tables.columns, tables.means, work, link, 0, source, outcomes)
    for lane in range(len(beliefs)):
        batches.unload(work, outcomes, lane, out[lane])


@kernel
def forecast(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    sense: int,
    beliefs: np.ndarray,
    out: np.ndarray,
) -> None:
    """(n, belief) -> (n, outcome): Q(outcome), in the modality that link `sense` reads."""
    for first in range(0, len(beliefs), work.lanes):
        some = beliefs[first : first + work.lanes]
        _forecast(wiring, tables, work, wiring.links[sense], some, out[first:])
