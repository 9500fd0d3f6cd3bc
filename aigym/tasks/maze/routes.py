"""The map as the maze's yardsticks use it."""

from aigym.envs.maze.layout import WELL_COLOURS
from aigym.tasks.bayes import Tables
from aigym.tasks.maze.model import MazeModel

UNKNOWN = -1
"""In place of a colour that each episode draws."""


class Routes(Tables):
    """A maze's tables as lists, which Python indexes faster than arrays."""

    def __init__(self, model: MazeModel) -> None:
        layout, drawn = model.layout, model.settings.draw_colours
        self.symbol_at = model.settings.symbol_at_phase
        self.colours = [
            UNKNOWN if drawn and colour < WELL_COLOURS else colour
            for colour in layout.colours.tolist()
        ]
        self.successors = layout.successors.tolist()
        self.steps_to = layout.steps_to.tolist()
        self.action_to = layout.steps_after.argmin(axis=2).tolist()
        self.well_at = {tile: well for well, tile in enumerate(layout.centres.tolist())}

    def tiles_like(self, colour: int) -> list[int]:
        """The tiles that can show a colour. If the map has none, it is wrong, and any tile can."""
        fitting = (colour, UNKNOWN) if colour < WELL_COLOURS else (colour,)
        tiles = [tile for tile, own in enumerate(self.colours) if own in fitting]
        return tiles or list(range(len(self.colours)))

    def towards_best(self, chances: dict[int, float], tile: int) -> int:
        """The action towards the well with most chance a step."""
        target = max(chances, key=lambda well: chances[well] / self.steps_to[well][tile])
        return self.action_to[target][tile]
