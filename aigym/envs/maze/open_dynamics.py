"""The maze whose colouring and loop are part of the state."""

from aigym.envs.core.stream import below
from aigym.envs.core.world import Dynamics
from aigym.envs.maze.dynamics import begin, move
from aigym.envs.maze.layout import WELL_COLOURS
from aigym.jit import Record, jitable


@jitable
def take_loop(state: Record, rules: Record, number: int) -> None:
    first = rules.loop_starts[number]
    state.loop = number
    state.phases = rules.loop_starts[number + 1] - first
    state.symbols = 0
    for phase in range(state.phases):
        state.sequence[phase] = rules.loops[first + phase]
        state.symbols = max(state.symbols, state.sequence[phase] + 1)


@jitable
def reset(state: Record, rules: Record) -> None:
    for tile in range(rules.tiles):
        drawn = rules.draw_colours and rules.colours[tile] < WELL_COLOURS
        state.colours[tile] = below(state, WELL_COLOURS) if drawn else rules.colours[tile]
    take_loop(state, rules, below(state, rules.loop_count))
    begin(state, rules, state)


@jitable
def step(state: Record, rules: Record, action: int) -> tuple[float, bool]:
    return move(state, rules, state, action), False


@jitable
def observe(state: Record, rules: Record) -> None:
    state.colour = state.colours[state.tile]


OPEN_DYNAMICS = Dynamics(reset, step, observe)
