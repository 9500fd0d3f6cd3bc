"""How a world looks until its author draws it: the step, and the observation's numbers."""

import numpy as np

from aigym.envs.core.canvas import PAPER, Canvas
from aigym.envs.core.world import World
from aigym.jit import Record


def picture(world: World, state: Record) -> np.ndarray:
    return Canvas(np.full((1, 8, 3), PAPER), text(world, state)).pixels()


def text(world: World, state: Record) -> str:
    return "   ".join([f"step {state.steps}", *(f"{key} {state[key]}" for key in world.discretes)])
