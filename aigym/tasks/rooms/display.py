"""A room, as a player sees it."""

from aigym.envs.core.world import Observation
from aigym.envs.rooms.settings import CELLS, MOVES_PER_VISIT, SIDE
from aigym.envs.rooms.view import PALETTE
from aigym.envs.rooms.world import Rooms
from aigym.tasks.display import MOVE_KEYS, Display, Scene, Tile, rgb


def rooms_display(world: Rooms) -> Display:
    def scene(seen: Observation) -> Scene:
        colour = rgb(PALETTE[seen["colour"]])
        tiles = [Tile(colour, ".")] * CELLS
        tiles[seen["cell"]] = Tile(colour, "@")
        status = f"colour {seen['colour']}   moves left {seen['moves_left']}"
        return Scene(tiles, SIDE, status)

    instructions = (
        f"You are @, with {MOVES_PER_VISIT} moves in each room. One cell pays for every move "
        "that ends on it, and it is the same in all rooms of a colour."
    )
    if world.settings.draw_concepts:
        instructions += (
            f" All colours draw their cell from the same {world.settings.fewest_concepts} to "
            f"{world.settings.most_concepts} cells."
        )
    return Display(instructions, *MOVE_KEYS, scene, ("cell", "colour", "moves_left"))
