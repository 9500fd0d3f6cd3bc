"""The hazard grid, as a player sees it."""

import numpy as np

from aigym.envs.core.canvas import GOAL, PAPER, WALL, Colour
from aigym.envs.core.world import Observation
from aigym.envs.hazard.world import HazardGrid
from aigym.tasks.display import GREEN, MOVE_AND_STAY_KEYS, PINK, Display, Scene, Tile

_IN_SIGHT: Colour = (206, 222, 240)


def hazard_display(grid: HazardGrid) -> Display:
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
            Tile(WALL, "#") if wall else Tile((_IN_SIGHT, PINK, _plain(sign))[cue], sign)
            for wall, cue, sign in zip(seen["walls"].flat, cues, signs, strict=True)
        ]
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


def _plain(sign: str) -> Colour:
    return {"+": GREEN, "G": GOAL}.get(sign, PAPER)
