"""All that the author of a task imports. docs/adding-a-task.md builds one."""

from aigym.envs.core.canvas import AGENT, GOAL, INK, PAPER, WALL, WHITE, Canvas
from aigym.envs.core.grid import MOVES, MOVES_AND_STAY, distances_from, successor_table
from aigym.envs.core.stream import STREAM, below, shuffle, uniform
from aigym.envs.core.world import Dynamics, World
from aigym.errors import UsageError
from aigym.jit import jitable
from aigym.registry import register_task
from aigym.settings import Settings, setting
from aigym.tasks.display import Display, Scene, Tile
from aigym.tasks.episode import Episode, Metric, Trials
from aigym.tasks.task import Task
from aigym.tasks.yardsticks import Oracle

__all__ = [
    "AGENT",
    "GOAL",
    "INK",
    "MOVES",
    "MOVES_AND_STAY",
    "PAPER",
    "STREAM",
    "WALL",
    "WHITE",
    "Canvas",
    "Display",
    "Dynamics",
    "Episode",
    "Metric",
    "Oracle",
    "Scene",
    "Settings",
    "Task",
    "Tile",
    "Trials",
    "UsageError",
    "World",
    "below",
    "distances_from",
    "jitable",
    "register_task",
    "setting",
    "shuffle",
    "successor_table",
    "uniform",
]
