"""Geocaching, as a player sees it."""

from aigym.envs.core.canvas import AGENT, GOAL, PAPER
from aigym.envs.core.world import Observation
from aigym.envs.geocaching.settings import CELLS, SIDE
from aigym.envs.geocaching.world import Geocaching
from aigym.tasks.display import MOVE_AND_STAY_KEYS, Display, Scene, Tile


def geocaching_display(world: Geocaching) -> Display:
    def scene(seen: Observation) -> Scene:
        tiles = [Tile(PAPER, ".")] * CELLS
        tiles[seen["hint"]] = Tile(GOAL, "?")
        tiles[seen["cell"]] = Tile(AGENT, "@")
        return Scene(tiles, SIDE, "")

    instructions = (
        f"You are @. A cache lies within {world.settings.radius} rows and columns of the hint, ?. "
        "Step on it to score."
    )
    if world.settings.offsets:
        instructions += (
            f" Seen from the hint, {world.settings.offsets} of those places are favoured for the "
            f"whole game: {world.settings.offset_chance:.0%} of caches are put in one of them."
        )
    return Display(instructions, *MOVE_AND_STAY_KEYS, scene)
