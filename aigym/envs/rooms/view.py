"""A room as a picture and as text."""

import colorsys

import numpy as np

from aigym.envs.core.canvas import AGENT, GOAL, WHITE, Canvas
from aigym.envs.rooms.settings import CELLS, MOVES_PER_VISIT, ROOMS, SIDE
from aigym.envs.rooms.world import Rooms
from aigym.jit import Record

# Neighbouring hues alternate between pale and deep, so that all can be told apart.
PALETTE = 255 * np.array(
    [colorsys.hsv_to_rgb(n / ROOMS, *((0.3, 0.97), (0.6, 0.7))[n % 2]) for n in range(ROOMS)]
)


def picture(rooms: Rooms, state: Record) -> np.ndarray:
    canvas = Canvas(np.full((SIDE, SIDE, 3), PALETTE[state.colour]), _caption(rooms, state))
    for cell in rooms.concepts(state):
        canvas.disc(cell, WHITE, 0.3)
    canvas.disc(rooms.reward_cell(state), GOAL, 0.8)
    canvas.disc(state.cell, AGENT, 0.5)
    return canvas.pixels()


def text(rooms: Rooms, state: Record) -> str:
    symbols = np.full(CELLS, ".")
    symbols[rooms.concepts(state)] = "o"
    symbols[[rooms.reward_cell(state), state.cell]] = "$", "@"
    rows = [" ".join(row) for row in symbols.reshape(SIDE, SIDE).tolist()]
    return "\n".join([*rows, _caption(rooms, state)])


def _caption(rooms: Rooms, state: Record) -> str:
    visit = min(state.steps // MOVES_PER_VISIT + 1, rooms.settings.visits)
    return f"visit {visit}   colour {state.colour}   moves left {state.moves_left}"
