"""The compiled loops behind `filter` and `routes`. Bad input here can corrupt memory."""

import math

import numpy as np

from aigym.envs.core.grid import STAY, UNREACHABLE
from aigym.envs.hazard.dynamics import GATE_MIDPOINT
from aigym.jit import compiled

_BUCKETS = 256
DEAREST = _BUCKETS - 2.0


@compiled
def absorb_cues(
    chances: np.ndarray, size: int, centre: int, cues: np.ndarray, p_detect: float, p_false: float
) -> None:
    """Bayes' rule for each cell of a patch (Shaw, section 1.3). The centre is known to be safe."""
    radius = len(cues) // 2
    top, left = centre // size - radius, centre % size - radius
    for row in range(max(top, 0), min(top + len(cues), size)):
        for column in range(max(left, 0), min(left + len(cues), size)):
            cell, cue = row * size + column, cues[row - top, column - left]
            hazard = chances[cell] * (p_detect if cue else 1 - p_detect)
            safe = (1 - chances[cell]) * (p_false if cue else 1 - p_false)
            if hazard + safe > 0:
                chances[cell] = hazard / (hazard + safe)
    chances[centre] = 0.0


@compiled
def relax(chances: np.ndarray, prior: np.ndarray, retention: float) -> None:
    for cell in range(len(chances)):
        chances[cell] = retention * chances[cell] + (1 - retention) * prior[cell]


@compiled
def hazard_costs(chances: np.ndarray, aversion: float) -> np.ndarray:
    """(cells,) 1 - aversion ln(1 - p): a step, and the surprise of surviving it."""
    costs = np.empty(len(chances))
    for cell in range(len(chances)):
        certain = chances[cell] >= 1 and aversion > 0
        surprise = -math.log(max(1 - chances[cell], 1e-300))
        costs[cell] = np.inf if certain else 1 + aversion * surprise
    return costs


@compiled
def routes_to(
    successors: np.ndarray, costs: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the cost of the cheapest route to any target, and its length in steps.

    A route pays for each cell that it enters: at least 1, at most 254, or inf where blocked. With
    no cost below 1, Dijkstra's queue can be buckets of width 1, which makes the search linear.
    """
    cells = len(costs)
    totals, steps = np.empty(cells), np.empty(cells, np.int64)
    for cell in range(cells):
        totals[cell], steps[cell] = np.inf, UNREACHABLE
    # Each bucket is a linked list of entries. A cell is filed by its total plus its own cost.
    heads = np.empty(_BUCKETS, np.int64)
    for bucket in range(_BUCKETS):
        heads[bucket] = -1
    filed, links = np.empty(5 * cells, np.int64), np.empty(5 * cells, np.int64)
    done = np.zeros(cells, np.uint8)
    entries = 0
    for target in targets:
        totals[target], steps[target] = 0.0, 0
        if costs[target] < np.inf:
            bucket = int(min(costs[target], DEAREST))
            filed[entries], links[entries], heads[bucket] = target, heads[bucket], entries
            entries += 1
    current = taken = 0
    while taken < entries:
        while heads[current] < 0:
            current = (current + 1) % _BUCKETS
        cell, heads[current] = filed[heads[current]], links[heads[current]]
        taken += 1
        if done[cell]:
            continue
        done[cell] = 1
        total = totals[cell] + min(costs[cell], DEAREST)
        for move in range(STAY):
            other = successors[cell, move]
            if total < totals[other]:
                totals[other], steps[other] = total, steps[cell] + 1
                if costs[other] < np.inf:
                    bucket = int(total + min(costs[other], DEAREST)) % _BUCKETS
                    filed[entries], links[entries], heads[bucket] = other, heads[bucket], entries
                    entries += 1
    return totals, steps


@compiled
def first_move(successors: np.ndarray, costs: np.ndarray, totals: np.ndarray, cell: int) -> int:
    """The action that starts the cheapest route, given `totals` from `routes_to`."""
    best, least = STAY, np.inf
    for move in range(STAY):
        ahead = successors[cell, move]
        if totals[cell] > 0 and ahead != cell and costs[ahead] + totals[ahead] < least:
            best, least = move, costs[ahead] + totals[ahead]
    return best


@compiled
def charger_on_the_way(
    chargers: np.ndarray,
    to_here: np.ndarray,
    here_steps: np.ndarray,
    to_goal: np.ndarray,
    goal_steps: np.ndarray,
    onward: float,
    battery: int,
    capacity: int,
) -> int:
    """Where to stop before a goal at which `onward` steps of battery must be left.

    Best is the cheapest detour after which a full battery will do. Next is the charger nearest to
    the goal. If none can be reached before moves begin to fail, it is the nearest one.
    """
    best, least = chargers[0], (3, np.inf)
    for charger in chargers:
        if here_steps[charger] > max(0, battery - 1.5 * GATE_MIDPOINT * capacity):
            rank = (2, float(here_steps[charger]))
        elif goal_steps[charger] + onward > capacity:
            rank = (1, to_goal[charger])
        else:
            rank = (0, to_here[charger] + to_goal[charger])
        if rank < least:
            best, least = charger, rank
    return best
