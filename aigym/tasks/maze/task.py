"""The maze tasks."""

import dataclasses

from aigym.tasks.maze.display import maze_display
from aigym.tasks.maze.metrics import GLOSSARY, OPEN_GLOSSARY, maze_metrics
from aigym.tasks.maze.model import MazeModel
from aigym.tasks.maze.trials import Walks
from aigym.tasks.maze.yardsticks import MazeOracle, reference
from aigym.tasks.task import Task

MAZE = Task(
    summary="Find hidden goals in a maze of repeated colours, and visit them in a repeating order",
    rewards="1 for reaching the goal whose turn it is",
    oracle=MazeOracle,
    reference=reference,
    model=MazeModel.of,
    display=maze_display,
    trials=Walks(),
    metrics=maze_metrics,
    glossary=GLOSSARY,
)
ABCB = dataclasses.replace(
    MAZE, summary="The maze of abcd, where one goal comes twice in each loop: A, B, C, B"
)
REPEAT = dataclasses.replace(
    MAZE, summary="Forty blocks of the ABCD maze, whose goals recur from a pool of ten", episodes=20
)
OPEN = dataclasses.replace(
    MAZE,
    summary="A maze with new colours and a new loop of goals in each episode",
    glossary=OPEN_GLOSSARY,
)
TRANSFER = dataclasses.replace(
    OPEN, summary="Train on abcd, and play maze-open, in the same colours"
)
