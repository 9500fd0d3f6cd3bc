"""The hazard grid's reset, step and observation. The team game calls the same parts."""

import math
from typing import Any

import numpy as np

from aigym.envs.core.grid import COLUMN_STEP, ROW_STEP
from aigym.envs.core.stream import below, bits, uniform
from aigym.envs.core.world import Dynamics
from aigym.envs.hazard.generator import NO_WORLD, draw_world
from aigym.envs.hazard.maps import CHARGER, FLOOR, HAZARD, WALL
from aigym.errors import UsageError
from aigym.jit import Record, inlined, jitable

GOAL_REWARD, HIT_REWARD, STRANDED_REWARD = 1.0, -1.0, -3.0
GATE_SLOPE, GATE_MIDPOINT = 25.0, 0.1
NOWHERE = -1
_STEPS = np.array([ROW_STEP, COLUMN_STEP])  # an index into a tuple would compile to a jump


@jitable
def move_chance(battery: int, capacity: int) -> float:
    """The battery gate (Shaw, section 1.15)."""
    return 1 / (1 + math.exp(-GATE_SLOPE * (battery / capacity - GATE_MIDPOINT)))


@jitable
def battery_after(battery: int, charging: bool, charge: int, capacity: int) -> int:
    return min(battery - 1 + charge * charging, capacity)


@jitable
def draw_goal(stream: Record, rules: Record, tiles: np.ndarray, start: int, previous: int) -> int:
    """Uniform over floor cells far enough from `previous` or, if none is, over the farthest.

    The start is never a goal, or a hit could earn one.
    """
    size = rules.size
    from_row, from_column = divmod(previous, size)
    least, chosen = rules.goal_distance, size * size
    while True:  # one pass counts the cells, and the next stops at the chosen one
        count = 0
        for row in range(size):
            for column in range(size):
                cell = row * size + column
                far = abs(row - from_row) + abs(column - from_column) >= least
                count += far & (tiles[np.uint64(cell)] == FLOOR) & (cell != start)
                if count > chosen:
                    return cell
        if count:
            chosen = below(stream, count)
        else:
            least -= 1


@jitable
def enter(state: Record, rules: Record, start: int) -> None:
    """Puts a player at `start`, in the world that `state.tiles` holds."""
    size = len(state.walls)  # unlike `rules.size`, the compiler knows it
    for row in range(size):
        for column in range(size):
            tile = state.tiles[row * size + column]
            state.walls[row, column] = tile == WALL
            state.chargers[row, column] = tile == CHARGER
    state.cell = state.start = start
    state.battery = rules.battery
    state.goals = state.hit = 0
    state.hit_cell = NOWHERE
    state.goal = draw_goal(state.problem, rules, state.tiles[:], start, start)


@jitable
def fit_sensor(state: Record, p_detect: float, p_false: float) -> None:
    state.cue_chances[FLOOR] = state.cue_chances[CHARGER] = p_false
    state.cue_chances[HAZARD] = p_detect
    state.cue_chances[WALL] = 0.0


@jitable
def draw_sensor(state: Record, rules: Record) -> None:
    """It leaves the problem's stream alone, so a seed has one map whatever the sensor."""
    number = below(state, rules.sensor_count) if rules.sensor_count > 1 else 0
    p_detect, p_false = rules.sensors[number, 0], rules.sensors[number, 1]
    if rules.inversion > 0 and uniform(state) < rules.inversion:
        p_detect, p_false = 1 - p_detect, 1 - p_false
    fit_sensor(state, p_detect, p_false)


@jitable
def reset(state: Record, rules: Record) -> None:
    state.problem.rng = bits(state)
    draw_sensor(state, rules)
    start = rules.map_start
    if start == NOWHERE:
        start = draw_world(state.problem, rules, state.tiles[:])
        if start == NO_WORLD:
            raise UsageError("No world fits these settings.")
    else:
        for cell in range(len(state.tiles)):
            state.tiles[cell] = rules.map_tiles[cell]
    enter(state, rules, start)


@jitable
def _tile_at(state: Record, row: int, column: int) -> Any:
    """A wall lies beyond the grid. There is no branch, as no processor could predict it."""
    size = len(state.walls)
    inside = (row >= 0) & (row < size) & (column >= 0) & (column < size)
    return np.uint64(
        max(state.tiles[np.uint64((row * size + column) * inside)], WALL * (not inside))
    )


@inlined
def destination(state: Record, rules: Record, action: int) -> int:
    """Where the action leads, once the battery gate and the walls have had their say."""
    size = len(state.walls)
    row, column = divmod(state.cell, size)
    row, column = row + _STEPS[0, action], column + _STEPS[1, action]
    moves = uniform(state) < rules.move_chances[state.battery]
    moves &= _tile_at(state, row, column) != WALL
    return state.cell + moves * (row * size + column - state.cell)


@inlined
def arrive(state: Record, rules: Record, cell: int, may_charge: bool) -> tuple[float, bool]:
    """The rest of a step: hazard, battery, goal, stranding."""
    tile = state.tiles[cell]
    state.hit = tile == HAZARD
    state.hit_cell = cell if state.hit else NOWHERE
    state.cell = state.start if state.hit else cell
    reward = HIT_REWARD if state.hit else 0.0
    charging = may_charge and tile == CHARGER
    state.battery = battery_after(state.battery, charging, rules.charge, rules.battery)
    if state.cell == state.goal:
        reward += GOAL_REWARD
        state.goals += 1
        state.goal = draw_goal(state.problem, rules, state.tiles[:], state.start, state.goal)
    if state.battery == 0:
        reward += STRANDED_REWARD
    return reward, state.battery == 0


@inlined
def step(state: Record, rules: Record, action: int) -> tuple[float, bool]:
    return arrive(state, rules, destination(state, rules, action), True)


@jitable
def observe(state: Record, rules: Record) -> None:
    size, radius = len(state.walls), len(state.cues) // 2
    top, left = divmod(state.cell, size)
    for down in range(len(state.cues)):
        for right in range(len(state.cues)):
            row, column = top + down - radius, left + right - radius
            chance = state.cue_chances[_tile_at(state, row, column)]
            state.cues[down, right] = uniform(state) < chance


DYNAMICS = Dynamics(reset, step, observe)
