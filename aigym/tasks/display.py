"""What a player is told and shown. A scene is made from the observation alone."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from aigym.envs.core.canvas import Colour
from aigym.envs.core.grid import DOWN, LEFT, RIGHT, STAY, UP
from aigym.envs.core.world import Observation, World

GREEN: Colour = (140, 206, 160)
PINK: Colour = (238, 164, 152)


class Tile(NamedTuple):
    """A square of a scene: its (red, green, blue), and what is written on it."""

    colour: Colour
    text: str = ""


class Scene(NamedTuple):
    """What a person sees at one step: a grid of `tiles` in `columns`, above a `status` line."""

    tiles: list[Tile]
    """Row by row."""
    columns: int
    status: str


@dataclasses.dataclass(frozen=True)
class Display:
    """A task for people: `instructions`, `keys` and their help, and each observation's `scene`."""

    instructions: str
    keys: Mapping[str, int]
    """The action of each key."""
    keys_help: str
    scene: Callable[[Observation], Scene]
    drawn: tuple[str, ...] = ()
    """The keys that a scene's letters show in full, which the text form need not list."""


_KEYS = "0123456789abcdefghijklmnoprstuvwxyz"  # q quits
_MOVES = dict(zip(("up", "right", "down", "left", *"wdsa"), 2 * (UP, RIGHT, DOWN, LEFT)))  # noqa: B905
MOVE_KEYS = _MOVES, "arrows or W A S D: move"
"""A display's `keys` and `keys_help`, for the four moves."""
MOVE_AND_STAY_KEYS = _MOVES | {"space": STAY}, "arrows or W A S D: move, space: stay"


def rgb(values: np.ndarray) -> Colour:
    """(3,) numbers from 0 to 255 as a colour."""
    red, green, blue = map(int, values)
    return red, green, blue


def named_parts(observation: Any, name: str = "") -> dict[str, Any]:
    """The numbers and arrays in any observation, by key. Nested keys are joined with dots."""
    if not isinstance(observation, Mapping | tuple):
        return {name or "observation": observation}
    keys = observation if isinstance(observation, Mapping) else range(len(observation))
    prefix = f"{name}." if name else "" if isinstance(observation, Mapping) else "observation."
    nested = (named_parts(observation[key], f"{prefix}{key}") for key in keys)
    return {key: part for parts in nested for key, part in parts.items()}


def plain_display(world: World) -> Display:
    """For any world: its observation in words, and a key for each action."""

    def scene(seen: Any) -> Scene:
        parts = named_parts(seen).items()
        words = (f"{key} {np.array2string(np.asarray(part), precision=3)}" for key, part in parts)
        return Scene([], 1, "   ".join(words))

    keys = dict(zip(_KEYS, range(world.actions), strict=False))
    names = ", ".join(f"{key.upper()}: {world.action_names[n]}" for key, n in keys.items())
    return Display("Collect as much reward as you can.", keys, names, scene)
