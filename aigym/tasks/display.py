"""What a player is told and shown. A scene is made from the observation alone."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from aigym.envs.core.canvas import Colour
from aigym.envs.core.grid import DOWN, LEFT, RIGHT, STAY, UP
from aigym.envs.core.world import Observation, World

GREEN: Colour = (140, 206, 160)
PINK: Colour = (238, 164, 152)


class Tile(NamedTuple):
    colour: Colour
    text: str = ""


class Scene(NamedTuple):
    tiles: list[Tile]
    """Row by row."""
    columns: int
    status: str


@dataclasses.dataclass(frozen=True)
class Display:
    instructions: str
    keys: Mapping[str, int]
    """The action of each key."""
    keys_help: str
    scene: Callable[[Observation], Scene]


_MOVES = dict(zip(("up", "right", "down", "left", *"wdsa"), 2 * (UP, RIGHT, DOWN, LEFT)))  # noqa: B905
MOVE_KEYS = _MOVES, "arrows or W A S D: move"
"""A display's `keys` and `keys_help`, for the four moves."""
MOVE_AND_STAY_KEYS = _MOVES | {"space": STAY}, "arrows or W A S D: move, space: stay"


def rgb(values: np.ndarray) -> Colour:
    """(3,) numbers from 0 to 255 as a colour."""
    red, green, blue = map(int, values)
    return red, green, blue


def plain_display(world: World) -> Display:
    """For any world: its observation in words, and a key for each action."""

    def scene(seen: Observation) -> Scene:
        return Scene([], 1, "   ".join(f"{key} {np.asarray(seen[key]).tolist()}" for key in seen))

    keys = dict(zip("0123456789abcdefghijklmnoprstuvwxyz", range(world.actions), strict=False))
    names = ", ".join(f"{key.upper()}: {world.action_names[n]}" for key, n in keys.items())
    return Display("Collect as much reward as you can.", keys, names, scene)
