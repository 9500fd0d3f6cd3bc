"""The hazard grid, as a player sees it."""

import numpy as np

from aigym.envs.core.canvas import GOAL, PAPER, WALL, Colour
from aigym.envs.core.world import Observation
from aigym.envs.hazard.world import HazardGrid
from aigym.tasks.display import GREEN, MOVE_AND_STAY_KEYS, PINK, Display, Scene, Tile

_IN_SIGHT: Colour = (206, 222, 240)
_GOAL, _PLAYER, _WALL = 2, 3, 4


def _tiles() -> np.ndarray:
    """By sign, and then by sight: none, no cue or a cue."""
    tiles = np.empty((_WALL + 1, 3), object)
    for number, (sign, colour) in enumerate(zip(".+G@", (PAPER, GREEN, GOAL, PAPER), strict=True)):
        tiles[number, 0], tiles[number, 1] = Tile(colour, sign), Tile(_IN_SIGHT, sign)
        tiles[number, 2] = Tile(PINK, sign.replace(".", "!"))
    tiles[_WALL].fill(Tile(WALL, "#"))
    return tiles


_TILES = _tiles()


def hazard_display(grid: HazardGrid) -> Display:
    def scene(seen: Observation) -> Scene:
        size, radius = len(seen["walls"]), len(seen["cues"]) // 2
        row, column = divmod(seen["cell"], size)
        # A cue keeps its colour under a sign, so that nothing observed is hidden.
        padded = np.zeros((size + 2 * radius,) * 2, np.int8)
        padded[row : row + 2 * radius + 1, column : column + 2 * radius + 1] = 1 + seen["cues"]
        sight = padded[radius : radius + size, radius : radius + size].ravel()
        signs = (seen["chargers"] + _WALL * seen["walls"]).ravel()
        signs[seen["goal"]], signs[seen["cell"]] = _GOAL, _PLAYER
        tiles = _TILES[signs, sight].tolist()
        charging = "   on a charger" * bool(seen["chargers"][row, column])
        return Scene(
            tiles, size, f"battery {seen['battery']}{charging}" + "   hit" * bool(seen["hit"])
        )

    instructions = (
        "You are @. Reach each goal, G. A hidden hazard costs a point and sends you back to the "
        "start. Red cells (!) near you are noisy warnings. Chargers (+) refill your battery, and "
        "an empty one ends the game."
    )
    if grid.settings.draw_sensor:
        instructions += " How far the warnings can be trusted differs from game to game."
    if grid.settings.inversion:
        instructions += " They may be reversed for the whole game, so that red means safe."
    return Display(
        instructions, *MOVE_AND_STAY_KEYS, scene, ("walls", "chargers", "battery", "hit")
    )
