"""From any spelling of a task to the `Task`."""

import dataclasses
import importlib.metadata
import re
import sys
import warnings

from aigym.errors import UsageError, import_users, load, unknown
from aigym.registry import TASKS, register_task
from aigym.tasks.foreign import PREFIX, GymnasiumTask
from aigym.tasks.task import Task

ENTRY_POINTS = "aigym.tasks"
_BEFORE_A_SETTING = re.compile(r",(?=\s*[\w.-]+\s*=)")


def get_task(task: str | Task) -> Task:
    """The task that a spelling names, checked. Every command and function takes the same ones.

    Args:
        task: a `Task`, or one of these. Each may be followed by settings, as in
            `abcd,wells=16,test.sequence=ABC`.

            - `abcd`: a registered task, or one that an installed package offers.
            - `bandit:BANDIT`: a `Task` in a module, complete or registered by its import.
            - `gym:FrozenLake-v1`: any Gymnasium id with `Discrete` actions.
    """
    if isinstance(task, Task):
        return _as_registered(task.checked()).checked()
    if not isinstance(task, str):
        raise UsageError(f"A task is given as a name or a Task, not as {task!r:.80}.")
    base, *changes = _BEFORE_A_SETTING.split(task.strip().rstrip(","))
    base, comma, stray = (part.strip() for part in base.partition(","))
    if base.startswith(PREFIX):
        found: Task = GymnasiumTask.of(base.removeprefix(PREFIX))
    else:
        found = _from_module(base) if ":" in base or base.endswith(".py") else registered(base)
    return get_task(found.with_changes(*[stray] * bool(comma), *changes))


def registered(name: str) -> Task:
    """The task of this name. It imports nothing that the name chooses, so a file may supply it."""
    if name not in TASKS:
        register_installed(name)
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    entry = TASKS[name]
    task, world = (load(part) if isinstance(part, str) else part for part in entry[:2])
    if not isinstance(task, Task):
        raise UsageError(f"{name} was registered with {entry.task}, which is not a Task.")
    return dataclasses.replace(
        task,
        name=name,
        world_class=world,
        env_id=entry.env_id,
        defaults=entry.defaults,
        settings={},
    )


def register_installed(wanted: str = "") -> None:
    """Loads packages' entry points: the one named `wanted` or, if there is none, all of them."""
    points = importlib.metadata.entry_points(group=ENTRY_POINTS)
    for point in points.select(name=wanted) or points:
        try:
            offered = point.load()
            if isinstance(offered, Task) and point.name not in TASKS and not _names_of(offered):
                register_task(dataclasses.replace(offered, name=point.name))
        except Exception as error:
            problem = f"The installed task {point.name} ({point.value}) failed to load: {error}"
            if point.name == wanted:
                raise UsageError(problem) from error
            warnings.warn(problem, stacklevel=2)


def _from_module(target: str) -> Task:
    module, _, name = target.partition(":")
    import_users(module)
    if name in TASKS and not isinstance(getattr(sys.modules[module], name, None), Task):
        return registered(name)
    task = load(target)
    if not isinstance(task, Task):
        raise UsageError(f"{target} is not a Task.")
    if task.world_class or isinstance(task, GymnasiumTask):
        return task if task.name else dataclasses.replace(task, name=name.lower())
    names = _names_of(task)
    if len(names) > 1:
        raise UsageError(f"{target} serves {', '.join(names)}. Name one, as {module}:{names[0]}.")
    return registered(names[0]) if names else task


def _names_of(task: Task) -> list[str]:
    """The registered tasks that this one is, or that were made from it."""
    names = []
    for name, entry in TASKS.items():
        own: object = entry.task
        if isinstance(own, str):
            module, _, attribute = own.partition(":")
            own = getattr(sys.modules.get(module), attribute, None)
        if own is task:
            names.append(name)
    return names


def _as_registered(task: Task) -> Task:
    """Results are filed by name, so a registered one always has the same world and defaults."""
    if not task.name:
        raise UsageError(f"{task!r} needs a name.")
    if (entry := TASKS.get(task.name)) is None:
        return task
    world = load(entry.world) if isinstance(entry.world, str) else entry.world
    if world.__qualname__ == getattr(task.world_class, "__qualname__", None):
        if task.defaults == entry.defaults:
            return task
        if isinstance(entry.task, Task) and task.defaults == entry.task.defaults:
            return dataclasses.replace(task, defaults=entry.defaults)
    raise UsageError(f"The name {task.name!r} is in use by another task. Choose another.")
