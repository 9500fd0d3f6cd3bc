"""Geocaching's reset, step and observation."""

from aigym.envs.core.grid import STAY
from aigym.envs.core.stream import below, uniform
from aigym.envs.core.world import Dynamics
from aigym.envs.geocaching.settings import HINT_MARGIN, SIDE, START
from aigym.jit import Record, inlined, jitable


@jitable
def draw_hint(state: Record) -> None:
    row = HINT_MARGIN + below(state, SIDE - 2 * HINT_MARGIN)
    state.hint = row * SIDE + HINT_MARGIN + below(state, SIDE - 2 * HINT_MARGIN)


@jitable
def near(state: Record, middle: int, radius: int) -> int:
    """A row or column on the grid, within `radius` of `middle`."""
    first = max(middle - radius, 0)
    return first + below(state, min(middle + radius + 1, SIDE) - first)


@jitable
def hide(state: Record, rules: Record) -> None:
    """Draws a hint, and a cache around it that is not under the agent."""
    draw_hint(state)
    while rules.radius == 0 and state.hint == state.cell:
        draw_hint(state)
    state.cache = state.cell
    while state.cache == state.cell:
        row = near(state, state.hint // SIDE, rules.radius)
        state.cache = row * SIDE + near(state, state.hint % SIDE, rules.radius)


@jitable
def reset(state: Record, rules: Record) -> None:
    state.cell = START
    hide(state, rules)


@inlined
def move(state: Record, rules: Record, action: int) -> None:
    if rules.slip > 0 and uniform(state) < rules.slip:
        action = below(state, STAY)
    state.cell = rules.successors[state.cell, action]


@jitable
def step(state: Record, rules: Record, action: int) -> tuple[float, bool]:
    move(state, rules, action)
    if state.cell != state.cache:
        return 0.0, False
    if rules.renew:
        hide(state, rules)
    return 1.0, False


@jitable
def observe(state: Record, rules: Record) -> None:
    """`cell` and `hint` are the state itself."""


DYNAMICS = Dynamics(reset, step, observe)
