"""Optimal foraging in one kind of room, with its reward cell known and unknown.

Rooms arrive whatever the agent does, and their reward cells are independent, so each kind is a
problem of its own. Until a move pays, all that a visit can teach is which cells do not. So a plan
is a route, and a belief is a set of candidate cells, held as a bit mask.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from aigym.envs.core.grid import MOVES
from aigym.envs.rooms.settings import CELLS, MOVES_PER_VISIT, START, SUCCESSORS

CANDIDATES = CELLS - 1
ALL_CANDIDATES = 2**CELLS - 1 - 2**START


@functools.cache
def harvest_values() -> np.ndarray:
    """(moves left, reward cell, cell, action): the most that the rest of a visit can pay."""
    pays = np.eye(CELLS)[:, SUCCESSORS]
    values = [np.zeros_like(pays)]
    for _ in range(MOVES_PER_VISIT):
        values.append(pays + values[-1].max(axis=2)[:, SUCCESSORS])
    return np.array(values)


def known_pay() -> np.ndarray:
    """(cells,) what a visit pays when its reward cell is known."""
    return harvest_values()[MOVES_PER_VISIT, :, START].max(axis=1)


class Searches(NamedTuple):
    routes: np.ndarray
    """(routes, moves) actions."""
    cell_pay: np.ndarray
    """(routes, cells) what the visit pays if that is the reward cell, or 0 if it is missed."""
    beliefs: np.ndarray
    """(beliefs,) every mask that routes can lead to, in ascending order."""
    after: np.ndarray
    """(beliefs, routes) the index of the belief that is left if the route finds nothing."""
    pay: np.ndarray
    """(beliefs, routes) what the visit pays, summed over the candidates."""
    later_pay: np.ndarray
    """(beliefs, routes) what each later visit pays, summed over the candidates that it finds."""


@functools.cache
def searches() -> Searches:
    best = harvest_values().max(axis=3)
    by_pay = {}
    for route in itertools.product(range(len(MOVES)), repeat=MOVES_PER_VISIT):
        pay, cell = np.zeros(CELLS), START
        for done, action in enumerate(route, 1):
            cell = SUCCESSORS[cell, action]
            if cell != START and not pay[cell]:
                pay[cell] = 1 + best[MOVES_PER_VISIT - done, cell, cell]
        by_pay[tuple(pay)] = route
    pays, routes = np.array(list(by_pay)), np.array(list(by_pay.values()))
    # Drop a route if another pays as much in every cell, as that one also teaches as much.
    undominated = (pays[:, None] <= pays).all(axis=2).sum(axis=1) == 1
    pays, routes = pays[undominated], routes[undominated]
    misses = ~((pays > 0) @ 2 ** np.arange(CELLS))
    reachable = np.zeros(2**CELLS, bool)
    reachable[ALL_CANDIDATES] = True
    for miss in misses:
        reachable[np.flatnonzero(reachable) & miss] = True
    beliefs = np.flatnonzero(reachable)
    members = (beliefs[:, None] >> np.arange(CELLS) & 1).astype(float)
    after = (np.cumsum(reachable) - 1)[beliefs[:, None] & misses]
    later_pays = (pays > 0) * known_pay()
    return Searches(routes, pays, beliefs, after, members @ pays.T, members @ later_pays.T)


@functools.lru_cache(maxsize=8)
def solve(visits: int, chance: float) -> tuple[np.ndarray, float]:
    """Bayes-optimal search of a kind of room that each visit draws with probability `chance`.

    Returns the best route by (visits to come after this one, belief), and the expected total pay.
    """
    search = searches()
    rows = np.arange(len(search.beliefs))
    policy = np.empty((visits, len(rows)), np.uint8)
    totals = np.zeros(len(rows))  # summed over each belief's candidates
    for later in range(visits):
        worth = search.pay + later * chance * search.later_pay + totals[search.after]
        policy[later] = worth.argmax(axis=1)
        totals += chance * (worth[rows, policy[later]] - totals)
    return policy, float(totals[-1] / CANDIDATES)
