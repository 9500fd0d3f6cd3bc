"""Every task by name. Entries are `module:name` strings, so that `import aigym` loads little."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium

from aigym.errors import UsageError
from aigym.games import register_game

if TYPE_CHECKING:
    from aigym.tasks.task import Task

TEST = "test."
"""Before a setting's name, this makes it hold in the test alone."""


class Registration(NamedTuple):
    task: "str | Task"
    world: str | type
    env_id: str
    defaults: Mapping[str, Any]


TASKS: dict[str, Registration] = {}


def register_task(
    name: "str | Task",
    env_id: str = "",
    world: str | None = None,
    task: str | None = None,
    **defaults: Any,
) -> None:
    """Makes a task known by its name, and its environment by a Gymnasium id.

    Give one complete `Task`, or these, of which nothing is imported until the task is used.

    Args:
        name: lower-case letters, digits, `-` and `_`. One that is in use is refused.
        env_id: such as `aigym/Bandit-v0`, or empty for none. One that is in use is refused.
        world: the `World` class, as `module:name`.
        task: the `Task` with the yardsticks and metrics, as `module:name`.
        **defaults: the settings that the name and the id imply.
    """
    if isinstance(name, str) and world and task:
        entry = Registration(task, world, env_id, defaults)
    elif not isinstance(name, str) and getattr(name, "world_class", None):
        implied = {**name.defaults, **name.settings, **defaults}
        entry = Registration(name, name.world_target, env_id or name.env_id, implied)
        name = name.name
    else:
        raise UsageError(
            "register_task takes a name, an id, a world and a task, or one Task that has a name "
            "and a world_class."
        )
    if TASKS.get(name) == entry:  # as when a module is imported again
        return
    if not name or name.strip("abcdefghijklmnopqrstuvwxyz0123456789-_"):
        raise UsageError(f"A task's name is lower-case letters, digits, - and _, not {name!r}.")
    if name in TASKS:
        raise UsageError(f"The name {name!r} is in use by another task. Choose another.")
    if entry.env_id:
        _register_id(entry)
    TASKS[name] = entry


def _register_id(entry: Registration) -> None:
    taken = [name for name, other in TASKS.items() if other.env_id == entry.env_id]
    if taken or entry.env_id in gymnasium.registry:
        by = f" by {taken[0]}" if taken else ""
        raise UsageError(f"The id {entry.env_id!r} is in use{by}. Choose another.")
    kwargs = {"world": entry.world, **in_test(entry.defaults)}
    try:
        gymnasium.register(entry.env_id, kwargs=kwargs, **DRIVERS)
    except gymnasium.error.Error as error:
        raise UsageError(str(error)) from None


DRIVERS: dict[str, Any] = {
    "entry_point": "aigym.envs.core.single:CompiledEnv",
    "vector_entry_point": "aigym.envs.core.vector:CompiledVectorEnv",
    # The drivers do these wrappers' checks, at a fraction of their cost.
    "order_enforce": False,
    "disable_env_checker": True,
}


def in_training(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if not name.startswith(TEST)}


def in_test(settings: Mapping[str, Any]) -> dict[str, Any]:
    own = {name[len(TEST) :]: value for name, value in settings.items() if name.startswith(TEST)}
    return in_training(settings) | own


def _register_open(name: str, env_id: str, world: str, task: str, **drawn: Any) -> None:
    """An open world, and the task that trains on its core task and is scored on it."""
    register_task(f"{name}-open", env_id, world, f"{task}:OPEN", **drawn)
    # No agent could carry its map of the maze over to new colours.
    tested = {TEST + key: value for key, value in drawn.items() if key != "draw_colours"}
    register_task(f"{name}-transfer", "", world, f"{task}:TRANSFER", **tested)


# fmt: off
MAZE, GEOCACHING = "aigym.envs.maze.world:Maze", "aigym.envs.geocaching.world:Geocaching"
ROOMS, RULE = "aigym.envs.rooms.world:Rooms", "aigym.envs.rule.world:RuleLearning"
HAZARD = "aigym.envs.hazard.world:HazardGrid"

register_task("abcd", "aigym/ABCD-v0", MAZE, "aigym.tasks.maze.task:MAZE")
register_task("abcb", "aigym/ABCB-v0", MAZE, "aigym.tasks.maze.task:ABCB", sequence="ABCB")
register_task("abcd-repeat", "aigym/ABCDRepeat-v0", MAZE, "aigym.tasks.maze.task:REPEAT", blocks=40, task_pool=10)
register_task("geocaching", "aigym/Geocaching-v0", GEOCACHING, "aigym.tasks.geocaching.task:GEOCACHING")
register_task("rooms", "aigym/RoomForaging-v0", ROOMS, "aigym.tasks.rooms.task:ROOMS")
register_task("rule", "aigym/RuleLearning-v0", RULE, "aigym.tasks.rule.task:RULE")
register_task("hazard", "aigym/HazardGrid-v0", HAZARD, "aigym.tasks.hazard.task:HAZARD")
register_task("hazard-easy", "aigym/HazardGridEasy-v0", HAZARD, "aigym.tasks.hazard.task:EASY", level="easy")
register_task("hazard-hard", "aigym/HazardGridHard-v0", HAZARD, "aigym.tasks.hazard.task:HARD", level="hard")

TASKS["hazard-team"] = Registration("aigym.tasks.hazard.team:TEAM", HAZARD, "aigym/HazardTeam-v0", {})
register_game("aigym/HazardTeam-v0", "aigym.envs.hazard.team:HazardTeam", "aigym.envs.hazard.team:turn_based")

_register_open("maze", "aigym/MazeOpen-v0", MAZE, "aigym.tasks.maze.task", draw_colours=True, draw_loop=True, blocks=8, block_steps=125)
_register_open("rooms", "aigym/RoomForagingOpen-v0", ROOMS, "aigym.tasks.rooms.task", draw_concepts=True, visits=40)
_register_open("rule", "aigym/RuleLearningOpen-v0", RULE, "aigym.tasks.rule.task", draw_cue=True, independent_images=True, change=1 / 32, noise=0.1, trials=96)
_register_open("geocaching", "aigym/GeocachingOpen-v0", GEOCACHING, "aigym.tasks.geocaching.task", offsets=3, steps=300)
_register_open("hazard", "aigym/HazardGridOpen-v0", HAZARD, "aigym.tasks.hazard.task", draw_sensor=True, inversion=0.5)
# fmt: on

BUILT_IN = tuple(TASKS)
