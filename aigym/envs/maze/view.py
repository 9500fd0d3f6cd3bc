"""The maze as a picture and as text."""

import colorsys

import numpy as np

from aigym.envs.core.canvas import AGENT, GOAL, WALL, WHITE, Canvas
from aigym.envs.maze.world import Maze
from aigym.jit import Record

TILE_COLOURS = ((140, 190, 230), (160, 212, 170), (206, 180, 226), (236, 230, 214), (160, 160, 168))
TILE_SYMBOLS = ".,:+x"


def palette(colours: int) -> np.ndarray:
    """(colours, 3): how each tile colour is shown."""
    if colours == len(TILE_COLOURS):
        return np.array(TILE_COLOURS)
    return 255 * np.array([colorsys.hsv_to_rgb(hue / colours, 0.35, 0.9) for hue in range(colours)])


def picture(maze: Maze, state: Record) -> np.ndarray:
    layout = maze.layout
    colours = np.full((layout.side**2, 3), WALL)
    colours[layout.cells] = palette(layout.colour_count)[maze.colours(state)]
    canvas = Canvas(colours.reshape(layout.side, layout.side, 3), _caption(maze, state))
    for letter, cell in _goal_cells(maze, state).items():
        canvas.disc(cell, GOAL if letter == _next_letter(maze, state) else WHITE, 0.85)
        canvas.label(cell, letter)
    canvas.disc(layout.cells[state.tile], AGENT, 0.6)
    return canvas.pixels()


def text(maze: Maze, state: Record) -> str:
    layout = maze.layout
    symbols = np.full(layout.side**2, "#")
    symbols[layout.cells] = np.array(list(TILE_SYMBOLS))[maze.colours(state) % len(TILE_SYMBOLS)]
    for letter, cell in _goal_cells(maze, state).items():
        symbols[cell] = letter
    symbols[layout.cells[state.tile]] = "@"
    rows = [" ".join(row) for row in symbols.reshape(layout.side, -1).tolist()]
    return "\n".join([*rows, _caption(maze, state)])


def _goal_cells(maze: Maze, state: Record) -> dict[str, int]:
    cells = maze.layout.cells[maze.layout.centres[maze.goal_wells(state)]]
    return dict(zip(maze.letters(state), cells, strict=True))


def _next_letter(maze: Maze, state: Record) -> str:
    return maze.letters(state)[state.phase]


def _caption(maze: Maze, state: Record) -> str:
    block = f"   block {state.block + 1}" if maze.settings.blocks > 1 else ""
    loop = f"   loop {maze.letters(state)}" if maze.settings.draw_loop else ""
    return f"step {state.steps}{block}{loop}   next goal {_next_letter(maze, state)}"
