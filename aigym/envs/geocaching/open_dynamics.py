"""Geocaching whose caches favour a few offsets from the hint.

An offset is a cell of the window, counted row by row.
"""

from aigym.envs.core.stream import below, uniform
from aigym.envs.core.world import Dynamics
from aigym.envs.geocaching.dynamics import draw_hint, move, observe
from aigym.envs.geocaching.settings import SIDE, START
from aigym.jit import Record, jitable


@jitable
def hide(state: Record, rules: Record) -> None:
    """Draws a hint and a cache, and both again if the cache is under the agent or off the grid."""
    state.cache = state.cell
    while state.cache == state.cell:
        draw_hint(state)
        if uniform(state) < rules.offset_chance:
            offset = int(state.offsets[below(state, rules.offsets)])
        else:
            offset = below(state, rules.width**2)
        row = state.hint // SIDE + offset // rules.width - rules.radius
        column = state.hint % SIDE + offset % rules.width - rules.radius
        if 0 <= row < SIDE and 0 <= column < SIDE:
            state.cache = row * SIDE + column


@jitable
def reset(state: Record, rules: Record) -> None:
    drawn = 0
    while drawn < rules.offsets:
        state.offsets[drawn] = below(state, rules.width**2)
        fresh = True
        for earlier in range(drawn):
            fresh &= state.offsets[earlier] != state.offsets[drawn]
        drawn += fresh
    state.cell = START
    hide(state, rules)


@jitable
def step(state: Record, rules: Record, action: int) -> tuple[float, bool]:
    move(state, rules, action)
    if state.cell != state.cache:
        return 0.0, False
    if rules.renew:
        hide(state, rules)
    return 1.0, False


OPEN_DYNAMICS = Dynamics(reset, step, observe)
