"""What a player is told and shown. A scene is made from the observation alone."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from aigym.envs.core.canvas import AGENT, GOAL, PAPER, WALL, Colour
from aigym.envs.core.grid import DOWN, LEFT, RIGHT, STAY, UP
from aigym.envs.core.world import Observation, World
from aigym.envs.geocaching import settings as geocaching
from aigym.envs.geocaching.world import Geocaching
from aigym.envs.hazard.world import HazardGrid
from aigym.envs.maze.view import palette
from aigym.envs.maze.world import Maze
from aigym.envs.rooms import settings as rooms
from aigym.envs.rooms.view import PALETTE
from aigym.envs.rooms.world import Rooms
from aigym.envs.rule import settings as rule
from aigym.envs.rule.view import FEEDBACK, MASKED
from aigym.envs.rule.world import RuleLearning

_GREEN: Colour = (140, 206, 160)
_PINK: Colour = (238, 164, 152)
_IN_SIGHT: Colour = (206, 222, 240)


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


_MOVE_KEYS = dict(zip(("up", "right", "down", "left", *"wdsa"), 2 * (UP, RIGHT, DOWN, LEFT)))  # noqa: B905
_MOVES = _MOVE_KEYS, "arrows or W A S D: move"
_MOVES_AND_STAY = _MOVE_KEYS | {"space": STAY}, "arrows or W A S D: move, space: stay"


def _rgb(values: np.ndarray) -> Colour:
    red, green, blue = map(int, values)
    return red, green, blue


def _maze(maze: Maze) -> Display:
    colours = palette(maze.layout.colour_count)

    def scene(seen: Observation) -> Scene:
        underfoot = Tile(_rgb(colours[seen["colour"]]), f"colour {seen['colour']}")
        return Scene([underfoot], 1, "new goals" if seen["new_block"] else "")

    instructions = (
        "You are in a maze, and see only the colour under your feet. Hidden goals pay when you "
        f"reach them in the repeating order {maze.settings.sequence}."
    )
    return Display(instructions, *_MOVES, scene)


def _geocaching(world: Geocaching) -> Display:
    def scene(seen: Observation) -> Scene:
        tiles = [Tile(PAPER, ".")] * geocaching.CELLS
        tiles[seen["hint"]] = Tile(GOAL, "?")
        tiles[seen["cell"]] = Tile(AGENT, "@")
        return Scene(tiles, geocaching.SIDE, "")

    instructions = (
        f"You are @. A cache lies within {world.settings.radius} rows and columns of the hint, ?. "
        "Step on it to score."
    )
    return Display(instructions, *_MOVES_AND_STAY, scene)


def _rooms(world: Rooms) -> Display:
    def scene(seen: Observation) -> Scene:
        colour = _rgb(PALETTE[seen["colour"]])
        tiles = [Tile(colour, ".")] * rooms.CELLS
        tiles[seen["cell"]] = Tile(colour, "@")
        status = f"colour {seen['colour']}   moves left {seen['moves_left']}"
        return Scene(tiles, rooms.SIDE, status)

    instructions = (
        f"You are @, with {rooms.MOVES_PER_VISIT} moves in each room. One cell pays for every move "
        "that ends on it, and it is the same in all rooms of a colour."
    )
    return Display(instructions, *_MOVES, scene)


def _rule(world: RuleLearning) -> Display:
    def scene(seen: Observation) -> Scene:
        tiles = [Tile((MASKED, _GREEN, _PINK)[seen["feedback"]], "?")] * len(rule.SLOTS)
        if seen["where"] != rule.NOTHING:
            tiles[seen["where"]] = Tile(PAPER, rule.IMAGES[seen["what"]])
        new_block = "new block" if seen["feedback"] and not seen["progress"][0] else ""
        parts = f"reveals left {seen['reveals_left']}", FEEDBACK[seen["feedback"]], new_block
        return Scene(tiles, len(tiles), "   ".join(filter(None, parts)))

    instructions = (
        "Each trial hides a tool, a house and a face, and one is the answer. The image in the "
        f"centre cues a hidden rule that tells you which. You may reveal {world.settings.reveals} "
        "times before you answer. One more reveal loses the trial."
    )
    if world.settings.blocks > 1:
        instructions += " The rules may change with each block."
    keys = {key: action for action, key in enumerate("123thf")}
    keys |= {"left": rule.LEFT, "up": rule.CENTRE, "right": rule.RIGHT}
    return Display(instructions, keys, "1 2 3: reveal, T H F: answer tool, house or face", scene)


def _hazard(grid: HazardGrid) -> Display:
    def scene(seen: Observation) -> Scene:
        size, radius = len(seen["walls"]), len(seen["cues"]) // 2
        row, column = divmod(seen["cell"], size)
        padded = np.full((size + 2 * radius,) * 2, -1)  # -1 is out of sight
        padded[row : row + 2 * radius + 1, column : column + 2 * radius + 1] = seen["cues"]
        cues = padded[radius : radius + size, radius : radius + size].ravel()
        signs = np.where(seen["chargers"].ravel(), "+", np.where(cues > 0, "!", ".")).tolist()
        signs[seen["goal"]], signs[seen["cell"]] = "G", "@"
        # A cue keeps its colour under a sign, so that nothing observed is hidden.
        tiles = [
            Tile(WALL, "#") if wall else Tile((_IN_SIGHT, _PINK, _plain(sign))[cue], sign)
            for wall, cue, sign in zip(seen["walls"].flat, cues, signs, strict=True)
        ]
        return Scene(tiles, size, f"battery {seen['battery']}" + ("   hit" if seen["hit"] else ""))

    instructions = (
        "You are @. Reach each goal, G. A hidden hazard costs a point and sends you back to the "
        "start. Red cells (!) near you are noisy warnings. Chargers (+) refill your battery, and "
        "an empty one ends the game."
    )
    return Display(instructions, *_MOVES_AND_STAY, scene)


def _plain(sign: str) -> Colour:
    return {"+": _GREEN, "G": GOAL}.get(sign, PAPER)


def _any_task(world: World) -> Display:
    """For a task registered by a user: its observation in words, and a key for each action."""

    def scene(seen: Observation) -> Scene:
        return Scene([], 1, "   ".join(f"{key} {np.asarray(seen[key]).tolist()}" for key in seen))

    keys = dict(zip("0123456789abcdefghijklmnoprstuvwxyz", range(world.actions), strict=False))
    names = ", ".join(f"{key.upper()}: {world.action_names[n]}" for key, n in keys.items())
    return Display("Collect as much reward as you can.", keys, names, scene)


_DISPLAYS: dict[type, Callable[[Any], Display]] = {
    Maze: _maze,
    Geocaching: _geocaching,
    Rooms: _rooms,
    RuleLearning: _rule,
    HazardGrid: _hazard,
}
FORMS = {"geocaching": geocaching.FORMS, "rooms": rooms.FORMS, "rule": rule.FORMS}
"""The thesis' forms of each task."""


def display_for(world: World) -> Display:
    return _DISPLAYS.get(type(world), _any_task)(world)
