"""The order in which the factors of one cluster move.

Moving a factor at a time never builds the joint transition matrix. A factor's old state is summed
out as soon as no B that is still to come depends on it.
"""

import math
from typing import NamedTuple

import numpy as np

from aigym_agents.checks import refuse_above
from aigym_agents.engine.layout import USE_MEAN_FIELD, Cluster, Layout

_MAX_PART_MOVED = 2**24

Axes = dict[tuple[int, bool], int]
"""The length of each axis, by its factor and whether that has moved. The first varies fastest."""


class Move(NamedTuple):
    factor: int
    before: Axes
    after: Axes


def is_still(layout: Layout, factor: int) -> bool:
    """Whether its B is the identity, and always will be."""
    key = ("B", factor)
    if key in layout.model.learnt or layout.parents[key] != (factor,):
        return False
    array = layout.arrays[key]
    return bool((array.diagonal() == 1).all()) and np.count_nonzero(array) == array[0].size


def order_moves(layout: Layout, cluster: Cluster) -> list[Move]:
    """Takes the move with the smallest result each time.

    Among equals, those with few controls go first, as neighbouring actions then share their work.
    """
    states = layout.model.states
    moving = [factor for factor in cluster if not is_still(layout, factor)]
    waiting = sorted(moving, key=lambda factor: layout.model.B[factor].shape[-1])
    axes, moves = {(factor, False): states[factor] for factor in cluster}, []

    def moved(factor: int) -> Move:
        needed = {p for other in waiting if other != factor for p in layout.parents["B", other]}
        kept = [(f, new) for f, new in axes if new or f in needed or f not in moving]
        return Move(
            factor, axes, {axis: states[axis[0]] for axis in sorted([*kept, (factor, True)])}
        )

    while waiting:
        move = min(map(moved, waiting), key=lambda move: math.prod(move.after.values()))
        what = f"mixes of old and new states of the coupled factors {list(cluster)}"
        refuse_above(_MAX_PART_MOVED, math.prod(move.after.values()), what, USE_MEAN_FIELD)
        waiting.remove(move.factor)
        moves.append(move)
        axes = move.after
    return moves
