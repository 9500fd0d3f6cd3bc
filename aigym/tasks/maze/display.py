"""The maze, as a player sees it."""

from aigym.envs.core.world import Observation
from aigym.envs.maze.settings import MazeSettings
from aigym.envs.maze.view import palette
from aigym.envs.maze.world import Maze
from aigym.tasks.display import MOVE_KEYS, Display, Scene, Tile, rgb


def maze_display(maze: Maze) -> Display:
    colours = palette(maze.layout.colour_count)

    def scene(seen: Observation) -> Scene:
        underfoot = Tile(rgb(colours[seen["colour"]]), f"colour {seen['colour']}")
        return Scene([underfoot], 1, "new goals" if seen["new_block"] else "")

    return Display(_instructions(maze.settings), *MOVE_KEYS, scene, ("colour", "new_block"))


def _instructions(settings: MazeSettings) -> str:
    order = f"the repeating order {settings.sequence}."
    if settings.draw_loop:
        order = (
            f"a hidden repeating order of {settings.shortest_loop} to {settings.longest_loop} "
            "stops, which may use a goal more than once."
        )
    text = (
        "You are in a maze, and see only the colour under your feet. Hidden goals pay when you "
        f"reach them in {order}"
    )
    if settings.draw_loop and settings.blocks > 1:
        text += f" Every {settings.block_steps} steps the goals move, and the order starts again."
    if settings.draw_colours:
        text += " Colours 0 to 2 are laid anew for each game. Corridors are 3, and dead ends 4."
    return text
