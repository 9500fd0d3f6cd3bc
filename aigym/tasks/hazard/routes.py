"""Cheapest routes over a grid whose cells have costs.

`successors` is (cells, 4 or 5): where up, right, down and left lead, as `successor_table` gives it.
`costs` is (cells,): what a route pays to enter each cell, from 1 to 254, or inf where it cannot.
"""

import math
from typing import Any

import numpy as np

from aigym.envs.core.grid import STAY
from aigym.errors import UsageError
from aigym.settings import checked
from aigym.tasks.hazard import kernels
from aigym.tasks.hazard.arrays import checked_array

_STEPS = (0, 2**31)


def hazard_costs(chances: Any, aversion: float) -> np.ndarray:
    """(cells,) 1 - aversion ln(1 - p): a step, and the surprise of surviving it.

    A certain hazard costs inf, and any other at most 254.
    """
    chances = checked_array("chances", chances, float, (None,), (0, 1))
    costs = kernels.hazard_costs(chances, checked("aversion", aversion, float, (0, 10**9)))
    return np.where(costs < math.inf, np.minimum(costs, kernels.DEAREST), costs)


def _checked_grid(successors: Any, costs: Any) -> tuple[np.ndarray, np.ndarray]:
    successors = checked_array("successors", successors, int, (None, None))
    cells, actions = successors.shape
    if actions not in (STAY, STAY + 1):
        raise UsageError(f"successors must have {STAY} or {STAY + 1} columns, not {actions}.")
    moves = checked_array("successors", successors[:, :STAY], int, (cells, STAY), (0, cells - 1))
    costs = checked_array("costs", costs, float, (cells,), (1, math.inf))
    checked_array("Finite costs", costs[costs < math.inf], float, (None,), (1, kernels.DEAREST))
    return moves, costs


def routes_to(successors: Any, costs: Any, targets: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the cost of the cheapest route to any of `targets`, and its length in steps.

    Both are (cells,). Walls, and cells with no route, get inf and `UNREACHABLE`.
    """
    moves, costs = _checked_grid(successors, costs)
    targets = np.unique(checked_array("targets", targets, int, (None,), (0, len(costs) - 1)))
    # The search runs outwards from the targets, so it needs moves that can be undone.
    cells = np.arange(len(moves))[:, None]
    one_way = ~(moves[moves] == cells[..., None]).any(axis=2) & (moves != cells)
    faulty = np.intersect1d(np.nonzero(one_way)[0], np.union1d(moves[moves != cells], targets))
    if len(faulty):
        raise UsageError(
            f"A move from cell {faulty[0]} cannot be undone: targets must not be walls, and "
            "successors must have no one-way moves."
        )
    return kernels.routes_to(moves, costs, targets)


def first_move(successors: Any, costs: Any, totals: Any, cell: int) -> int:
    """The action that starts the cheapest route from `cell`, given `totals` from `routes_to`."""
    moves, costs = _checked_grid(successors, costs)
    totals = checked_array("totals", totals, float, costs.shape)
    return kernels.first_move(moves, costs, totals, checked("cell", cell, int, (0, len(costs) - 1)))


def charger_on_the_way(
    chargers: Any,
    to_here: Any,
    here_steps: Any,
    to_goal: Any,
    goal_steps: Any,
    onward: float,
    battery: int,
    capacity: int,
) -> int:
    """Which of the cells `chargers` to stop at, before a goal that needs `onward` steps to spare.

    The four (cells,) arrays are what `routes_to` returns for the agent's cell and for the goal.
    """
    to_here = checked_array("to_here", to_here, float, (None,))
    chargers = checked_array("chargers", chargers, int, (None,), (0, len(to_here) - 1))
    if not len(chargers):
        raise UsageError("chargers must have at least one cell.")
    return kernels.charger_on_the_way(
        chargers,
        to_here,
        checked_array("here_steps", here_steps, int, to_here.shape, _STEPS),
        checked_array("to_goal", to_goal, float, to_here.shape),
        checked_array("goal_steps", goal_steps, int, to_here.shape, _STEPS),
        checked("onward", onward, float, _STEPS),
        checked("battery", battery, int, _STEPS),
        checked("capacity", capacity, int, _STEPS),
    )
