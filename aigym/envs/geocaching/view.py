"""Geocaching as a picture and as text."""

import numpy as np

from aigym.envs.core.canvas import AGENT, GOAL, PAPER, Canvas
from aigym.envs.geocaching.settings import CELLS, SIDE
from aigym.envs.geocaching.world import Geocaching
from aigym.jit import Record

WINDOW, USUAL = (176, 214, 184), (84, 160, 112)


def picture(world: Geocaching, state: Record) -> np.ndarray:
    colours = np.full((CELLS, 3), PAPER)
    colours[world.settings.window(state.hint)] = WINDOW
    colours[world.usual_cells(state)] = USUAL
    canvas = Canvas(colours.reshape(SIDE, SIDE, 3), _caption(world, state))
    canvas.disc(state.cache, GOAL, 0.85)
    canvas.label(state.hint, "?")
    canvas.disc(state.cell, AGENT, 0.6)
    return canvas.pixels()


def text(world: Geocaching, state: Record) -> str:
    symbols = np.full(CELLS, ".")
    symbols[world.settings.window(state.hint)] = ":"
    symbols[world.usual_cells(state)] = "o"
    symbols[[state.hint, state.cache, state.cell]] = "?", "$", "@"
    rows = [" ".join(row) for row in symbols.reshape(SIDE, SIDE).tolist()]
    return "\n".join([*rows, _caption(world, state)])


def _caption(world: Geocaching, state: Record) -> str:
    return f"step {state.steps} of {world.horizon}" + ("   found" if state.rewarded else "")
