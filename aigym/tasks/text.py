"""Observations as text: the scene that a person is shown, and all else that they hold."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.envs.core.forms import checked_form
from aigym.envs.core.world import World
from aigym.errors import load
from aigym.registry import TASKS
from aigym.tasks.display import Display, Scene, named_parts, plain_display

_NUMBER = functools.partial(np.format_float_positional, trim="-")
_KEPT_TEXTS = 2**14


def text_writer(
    world: Any, display: Callable[[Any], Display] | None = None
) -> Callable[[Any], str]:
    """From an observation to its text. Without `display`, that of the world's registered task."""
    shown = (display or _registered_display(world))(world)
    actions = (*world.action_names, "none")

    def write(observation: Any) -> str:
        scene = shown.scene(observation)
        if isinstance(world, World):
            parts = observation | {"last_action": actions[observation["last_action"]]}
        else:
            parts = named_parts(observation)
        facts = (f"{key}: {_words(part)}" for key, part in parts.items() if key not in shown.drawn)
        # With no tiles, the status is only the same facts again.
        lines = [*_rows(scene), scene.status] if scene.tiles else []
        text = "\n".join(filter(None, [*lines, *facts]))
        return text.encode("ascii", "backslashreplace").decode()

    if not isinstance(world, World) or any(
        world.observed[key].shape != (1,) for key in world.boxes
    ):
        return write
    texts: dict[tuple[Any, ...], str] = {}

    def recall(observation: Any) -> str:
        """An observation of a few numbers soon comes again."""
        key = tuple([x.item() if type(x) is np.ndarray else x for x in observation.values()])
        if key not in texts:
            if len(texts) == _KEPT_TEXTS:
                texts.clear()
            texts[key] = write(observation)
        return texts[key]

    return recall


def converter(form: str, world: Any, space: Any, display: Any) -> Callable[[Any], Any]:
    """From one observation of `space` to `form`, where no compiled driver can write it."""
    if checked_form(form) == "text":
        return text_writer(world, display)
    if form == "flat":
        return lambda observation: np.asarray(spaces.flatten(space, observation), np.float32)
    return lambda observation: observation


def _registered_display(world: World) -> Callable[[Any], Display]:
    own = type(world), f"{type(world).__module__}:{type(world).__qualname__}"
    tasks = (entry.task for entry in TASKS.values() if entry.world in own)
    task: Any = next(tasks, None)
    return (
        plain_display if task is None else (load(task) if isinstance(task, str) else task).display
    )


def _rows(scene: Scene) -> list[str]:
    texts = [tile.text or "." for tile in scene.tiles]
    return [" ".join(texts[n : n + scene.columns]) for n in range(0, len(texts), scene.columns)]


def _words(value: Any) -> str:
    """An array's rows are parted by slashes."""
    if type(value) in (int, str):
        return str(value)
    if np.ndim(value):
        whole = isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.ndim == 1
        parts = map(str, value.tolist()) if whole else map(_words, value)
        return (" / " if np.ndim(value) > 1 else " ").join(parts)
    return _NUMBER(value) if isinstance(value, float | np.floating) else str(value)
