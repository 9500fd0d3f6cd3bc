"""Expected free energy on the hazard grid, by backward induction over cell and battery.

Costs are in steps. Grids here have a border of walls, so that a move is a shift of the index.
"""

import math

import numpy as np

from aigym.envs.core.grid import COLUMN_STEP, ROW_STEP, STAY
from aigym.envs.hazard.dynamics import battery_after, move_chance
from aigym.jit import Record, compiled, jitable

_NEVER = 1e6


@jitable
def _arrivals(
    rules: Record,
    values: np.ndarray,
    battery: int,
    hazards: np.ndarray,
    walls: np.ndarray,
    chargers: np.ndarray,
    out: np.ndarray,
) -> None:
    """The expected cost, from then on, of a step that ends on each cell."""
    after = values[battery - 1]
    hit = np.float32(rules.hit_cost + after[rules.start])
    for cell in range(len(out)):
        out[cell] = np.float32(1) + after[cell] + hazards[cell] * (hit - after[cell]) + walls[cell]
    charged = values[battery_after(battery, True, rules.charge, rules.battery)]
    for cell in chargers:
        out[cell] = min(out[cell], 1 + charged[cell])


@jitable
def _sweep(
    rules: Record,
    values: np.ndarray,
    hazards: np.ndarray,
    walls: np.ndarray,
    chargers: np.ndarray,
    targets: np.ndarray,
    on_arrival: np.ndarray,
) -> None:
    """Lowers (battery, cell) `values` towards the cost of reaching any target.

    `on_arrival` is (battery,), what that costs. The battery only falls, except at a charger, whose
    cost comes from the sweep before.
    """
    width, arrivals = rules.size + 2, np.empty(len(walls), np.float32)
    up, left, here = arrivals[: -2 * width], arrivals[width - 1 :], arrivals[width:]
    right, down = arrivals[width + 1 :], arrivals[2 * width :]
    for battery in range(1, rules.battery + 1):
        _arrivals(rules, values, battery, hazards, walls, chargers, arrivals)
        for cell in targets:
            arrivals[cell] = 1 + on_arrival[battery - 1]
        moves, row = np.float32(move_chance(battery, rules.battery)), values[battery, width:]
        for cell in range(len(up)):
            best = min(min(min(up[cell], down[cell]), min(left[cell], right[cell])), here[cell])
            row[cell] = min(here[cell] + moves * (best - here[cell]), np.float32(_NEVER))
    for cell in chargers:  # it may stay for as long as it likes
        for battery in range(rules.battery - 1, 0, -1):
            charged = battery_after(battery, True, rules.charge, rules.battery)
            values[battery, cell] = min(values[battery, cell], 1 + values[charged, cell])


@jitable
def _unsolved(rules: Record, cells: int, stranding: float) -> np.ndarray:
    values = np.full((rules.battery + 1, cells), _NEVER, np.float32)
    values[0] = stranding
    return values


@compiled
def action_costs(
    shared: np.ndarray,
    chances: np.ndarray,
    walls: np.ndarray,
    chargers: np.ndarray,
    cell: int,
    goal: int,
    battery: int,
    stranding: float,
    thrift: float,
) -> np.ndarray:
    """(actions,) the expected cost of each, up to the goal and with the battery left there.

    `chances` is (size²,) the belief in a hazard. `walls`, `chargers`, `cell` and `goal` are on the
    grid with a border, where a wall holds a prohibitive cost.
    """
    rules = shared[0]
    width, hazards = rules.size + 2, np.zeros(len(walls), np.float32)
    for row in range(1, rules.size + 1):
        for column in range(1, rules.size + 1):
            chance = chances[(row - 1) * rules.size + column - 1]
            if max(abs(row - cell // width), abs(column - cell % width)) > 1:
                # Cues will come before the agent gets there, and it can step round a small risk.
                chance *= rules.foresight + (1 - rules.foresight) * chance
            hazards[row * width + column] = chance
    on_arrival, values = np.zeros(rules.battery + 1), _unsolved(rules, len(walls), stranding)
    _sweep(rules, values, hazards, walls, chargers, chargers, on_arrival)
    for left in range(rules.battery + 1):
        risk = values[left, goal] - values[rules.battery, goal]
        on_arrival[left] = risk + thrift * (rules.battery - left)
    on_arrival[0] = max(on_arrival[0], stranding)
    values = _unsolved(rules, len(walls), stranding + thrift * rules.battery)
    for _ in range(rules.sweeps):
        _sweep(rules, values, hazards, walls, chargers, np.full(1, goal), on_arrival)
    arrivals, costs = np.empty(len(walls), np.float32), np.empty(STAY + 1)
    _arrivals(rules, values, battery, hazards, walls, chargers, arrivals)
    arrivals[goal] = 1 + on_arrival[battery - 1]
    moves = move_chance(battery, rules.battery)
    for action in range(STAY + 1):
        ahead = cell + width * ROW_STEP[action] + COLUMN_STEP[action]
        ahead = cell if walls[ahead] else ahead
        costs[action] = moves * arrivals[ahead] + (1 - moves) * arrivals[cell]
    return costs


@jitable
def _entropy(chance: float) -> float:
    if not 0 < chance < 1:
        return 0.0
    return -chance * math.log(chance) - (1 - chance) * math.log(1 - chance)


@compiled
def saliences(
    walls: np.ndarray,
    radius: int,
    centres: np.ndarray,
    given_sensor: np.ndarray,
    weights: np.ndarray,
    sensors: np.ndarray,
    ambiguities: np.ndarray,
) -> np.ndarray:
    """(centres,) the information about hazards and sensor that the cues round each would bring.

    Each cue is a modality, worth H[Q(cue)] - E H[P(cue | hazard, sensor)].

    Args:
        walls: (size, size)
        radius: of the square of cues.
        centres: cells.
        given_sensor: (cells, sensors) the chance of a hazard.
        weights: (sensors,) the belief.
        sensors, ambiguities: (sensors, 2) a cue's chance and entropy, on a hazard and a safe cell.
    """
    size, totals = len(walls), np.zeros(len(centres))
    for number in range(len(centres)):
        middle_row, middle_column = divmod(centres[number], size)
        for row in range(max(middle_row - radius, 0), min(middle_row + radius + 1, size)):
            for column in range(
                max(middle_column - radius, 0), min(middle_column + radius + 1, size)
            ):
                if walls[row, column]:
                    continue
                cue = ambiguity = 0.0
                for sensor in range(len(weights)):
                    hazard = weights[sensor] * given_sensor[row * size + column, sensor]
                    safe = weights[sensor] - hazard
                    cue += hazard * sensors[sensor, 0] + safe * sensors[sensor, 1]
                    ambiguity += hazard * ambiguities[sensor, 0] + safe * ambiguities[sensor, 1]
                totals[number] += _entropy(cue) - ambiguity
    return totals
