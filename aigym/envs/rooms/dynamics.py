"""The rooms' reset, step and observation."""

from aigym.envs.core.stream import below
from aigym.envs.core.world import Dynamics
from aigym.envs.rooms.settings import CELLS, KINDS, MOVES_PER_VISIT, ROOMS, START
from aigym.jit import Record, jitable


@jitable
def enter(state: Record, rules: Record) -> None:
    state.room = below(state, ROOMS)
    state.cell = START
    state.moves_left = MOVES_PER_VISIT
    state.progress[0] = state.steps / rules.horizon


@jitable
def reset(state: Record, rules: Record) -> None:
    for kind in range(KINDS):
        if rules.drawn:
            cell = below(state, CELLS - 1)
            state.reward_cells[kind] = cell + (cell >= START)
        else:
            state.reward_cells[kind] = rules.thesis_cells[kind]
    state.landed = START
    enter(state, rules)


@jitable
def step(state: Record, rules: Record, action: int) -> tuple[float, bool]:
    state.cell = state.landed = rules.successors[state.cell, action]
    reward = 1.0 if state.cell == state.reward_cells[rules.kinds[state.room]] else 0.0
    state.moves_left -= 1
    if state.moves_left == 0:
        enter(state, rules)
    return reward, state.steps == rules.horizon


@jitable
def observe(state: Record, rules: Record) -> None:
    state.colour = rules.colours[state.room]


DYNAMICS = Dynamics(reset, step, observe)
