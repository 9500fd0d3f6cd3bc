"""The maze tasks."""

import dataclasses

from aigym.tasks.maze.display import maze_display
from aigym.tasks.maze.metrics import maze_metrics
from aigym.tasks.maze.model import MazeModel
from aigym.tasks.maze.trials import Walks
from aigym.tasks.maze.yardsticks import MazeOracle, reference
from aigym.tasks.task import Task

MAZE = Task(
    summary="Find hidden goals in a maze of repeated colours, and visit them in a repeating order",
    oracle=MazeOracle,
    reference=reference,
    model=MazeModel.of,
    display=maze_display,
    trials=Walks(),
    metrics=maze_metrics,
)
REPEAT = dataclasses.replace(
    MAZE, summary="Forty blocks of the ABCD maze, whose goals recur from a pool of ten", episodes=20
)
OPEN = dataclasses.replace(
    MAZE, summary="A maze with new colours and a new loop of goals in each episode"
)
TRANSFER = dataclasses.replace(
    MAZE, summary="Train on abcd, and play maze-open, in the same colours"
)
