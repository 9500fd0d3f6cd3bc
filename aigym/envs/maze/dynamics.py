"""The maze's reset, step and observation."""

from aigym.envs.core.stream import below
from aigym.envs.core.world import Dynamics
from aigym.jit import Record, jitable


@jitable
def draw_goals(state: Record, rules: Record, block: int) -> None:
    """A different well for each symbol."""
    symbol = 0
    while symbol < rules.symbols:
        well = below(state, rules.wells)
        taken = False
        for earlier in range(symbol):
            taken |= state.schedule[block, earlier] == well
        if not taken:
            state.schedule[block, symbol] = well
            symbol += 1


@jitable
def repeats_goals(state: Record, rules: Record, block: int) -> bool:
    for earlier in range(block):
        same = True
        for symbol in range(rules.symbols):
            same &= state.schedule[earlier, symbol] == state.schedule[block, symbol]
        if same:
            return True
    return False


@jitable
def draw_from_pool(state: Record, rules: Record, block: int) -> None:
    """A uniform pick from a pool of distinct tasks, each drawn when it is first picked."""
    state.pool_entry[block] = below(state, rules.task_pool)
    for earlier in range(block):
        if state.pool_entry[earlier] == state.pool_entry[block]:
            for symbol in range(rules.symbols):
                state.schedule[block, symbol] = state.schedule[earlier, symbol]
            return
    draw_goals(state, rules, block)
    while repeats_goals(state, rules, block):
        draw_goals(state, rules, block)


@jitable
def start_block(state: Record, rules: Record, block: int) -> None:
    state.block = block
    state.block_end = (block + 1) * rules.block_steps
    state.phase = 0
    for symbol in range(rules.symbols):
        state.goals[symbol] = state.schedule[block, symbol]


@jitable
def reset(state: Record, rules: Record) -> None:
    state.tile = below(state, rules.tiles)
    state.new_block = 0
    for block in range(rules.blocks):
        if rules.task_pool:
            draw_from_pool(state, rules, block)
        else:
            draw_goals(state, rules, block)
    start_block(state, rules, 0)


@jitable
def step(state: Record, rules: Record, action: int) -> tuple[float, bool]:
    state.tile = rules.successors[state.tile, action]
    well = rules.well_at[state.tile]
    reward = 0.0
    if well >= 0 and well == state.goals[rules.sequence[state.phase]]:
        reward = 1.0
        state.phase = (state.phase + 1) % rules.phases
    state.new_block = 0
    if state.steps == state.block_end and state.steps < rules.horizon:
        start_block(state, rules, state.block + 1)
        state.new_block = rules.signal_blocks
    return reward, False


@jitable
def observe(state: Record, rules: Record) -> None:
    state.colour = rules.colours[state.tile]


DYNAMICS = Dynamics(reset, step, observe)
