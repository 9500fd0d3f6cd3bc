"""What an informed agent knows of a maze."""

import dataclasses

from aigym.envs.maze.layout import Layout
from aigym.envs.maze.settings import MazeSettings
from aigym.envs.maze.world import Maze


@dataclasses.dataclass(frozen=True)
class MazeModel:
    """The map and the settings, but neither the goals nor the agent's place.

    With `draw_colours`, the colours of the layout's well tiles are not those of any episode.
    """

    layout: Layout
    settings: MazeSettings

    @classmethod
    def of(cls, maze: Maze) -> "MazeModel":
        return cls(maze.layout, maze.settings)
