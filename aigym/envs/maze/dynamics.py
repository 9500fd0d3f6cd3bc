"""The maze's reset, step and observation.

`loop` is whichever record holds `sequence`, `phases` and `symbols`: the rules or, where episodes
draw them, the state.
"""

from aigym.envs.core.stream import below
from aigym.envs.core.world import Dynamics
from aigym.jit import Record, inlined, jitable


@jitable
def draw_goals(state: Record, rules: Record, loop: Record, block: int) -> None:
    """A different well for each symbol."""
    symbol = 0
    while symbol < loop.symbols:
        well = below(state, rules.wells)
        taken = False
        for earlier in range(symbol):
            taken |= state.schedule[block, earlier] == well
        if not taken:
            state.schedule[block, symbol] = well
            symbol += 1


@jitable
def repeats_goals(state: Record, loop: Record, block: int) -> bool:
    for earlier in range(block):
        same = True
        for symbol in range(loop.symbols):
            same &= state.schedule[earlier, symbol] == state.schedule[block, symbol]
        if same:
            return True
    return False


@jitable
def draw_from_pool(state: Record, rules: Record, loop: Record, block: int) -> None:
    """A uniform pick from a pool of distinct tasks, each drawn when it is first picked."""
    state.pool_entry[block] = below(state, rules.task_pool)
    for earlier in range(block):
        if state.pool_entry[earlier] == state.pool_entry[block]:
            for symbol in range(loop.symbols):
                state.schedule[block, symbol] = state.schedule[earlier, symbol]
            return
    draw_goals(state, rules, loop, block)
    while repeats_goals(state, loop, block):
        draw_goals(state, rules, loop, block)


@jitable
def start_block(state: Record, rules: Record, loop: Record, block: int) -> None:
    state.block = block
    state.block_end = (block + 1) * rules.block_steps
    state.phase = 0
    for symbol in range(loop.symbols):
        state.goals[symbol] = state.schedule[block, symbol]


@jitable
def draw_schedule(state: Record, rules: Record, loop: Record) -> None:
    """Draws the goals of every block, and starts the first."""
    for block in range(rules.blocks):
        if rules.task_pool:
            draw_from_pool(state, rules, loop, block)
        else:
            draw_goals(state, rules, loop, block)
    start_block(state, rules, loop, 0)


@inlined
def begin(state: Record, rules: Record, loop: Record) -> None:
    state.tile = below(state, rules.tiles)
    state.new_block = 0
    draw_schedule(state, rules, loop)


@inlined
def move(state: Record, rules: Record, loop: Record, action: int) -> float:
    state.tile = rules.successors[state.tile, action]
    well = rules.well_at[state.tile]
    reward = 0.0
    if well >= 0 and well == state.goals[loop.sequence[state.phase]]:
        reward = 1.0
        state.phase = (state.phase + 1) % loop.phases
    state.new_block = 0
    if state.steps == state.block_end and state.steps < rules.horizon:
        start_block(state, rules, loop, state.block + 1)
        state.new_block = rules.signal_blocks
    return reward


@jitable
def reset(state: Record, rules: Record) -> None:
    begin(state, rules, rules)


@jitable
def step(state: Record, rules: Record, action: int) -> tuple[float, bool]:
    return move(state, rules, rules, action), False


@jitable
def observe(state: Record, rules: Record) -> None:
    state.colour = rules.colours[state.tile]


DYNAMICS = Dynamics(reset, step, observe)
