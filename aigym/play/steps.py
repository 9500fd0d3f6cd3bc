"""The step table: a row for the reset, then one for each action and what followed it."""

import csv
import json
from collections.abc import Mapping
from typing import Any, TextIO

import numpy as np

from aigym.envs.core.world import Observation, World
from aigym.errors import UsageError
from aigym.harness.cells import as_cell
from aigym.registry import TASKS
from aigym.tasks.task import Task, get_task

FORMAT = 1
MAX_SEED = 10**9 - 1
"""Spreadsheets round longer numbers."""
COLUMNS = ("format", "subject", "task", "settings", "seed", "step", "action", "reward")


def playable(name: str, settings: Mapping[str, Any]) -> Task:
    """A single-agent task, with settings that a person typed or that a file holds."""
    task = get_task(name)
    if TASKS[name].world is None:
        raise UsageError(f"{name} has several players, and only one person can play.")
    # This also keeps out the other keywords of gymnasium.make, which can name code to import.
    task.world().Settings.of({**TASKS[name].defaults, **settings})
    return task.with_settings(**settings)


def observed_columns(world: World) -> list[str]:
    """The observation's keys, less the two that repeat `action` and `reward`."""
    return [key for key in world.observed if key not in ("rewarded", "last_action")]


class StepTable:
    """Writes games of one task. Each row leaves the process as soon as it is written."""

    def __init__(self, file: TextIO, world: World) -> None:
        self._file, self._writer = file, csv.writer(file)
        self._action_names = world.action_names
        self._keys = observed_columns(world)
        self._writer.writerow([*COLUMNS, "reaction_time", *self._keys])

    def start(self, subject: str, task: Task, seed: int, observation: Observation) -> None:
        settings = json.dumps(dict(task.settings), default=np.generic.item)
        self._game = FORMAT, as_cell(subject), task.name, settings, seed
        self._steps = 0
        self._write(observation, "", "", "")

    def add(
        self, action: int, observation: Observation, reward: float, seconds: float | None = None
    ) -> None:
        self._steps += 1
        reaction_time = "" if seconds is None else f"{seconds:.4f}"
        self._write(observation, self._action_names[action], f"{reward:g}", reaction_time)

    def _write(self, observation: Observation, *step: str) -> None:
        seen = [_cell(observation[key]) for key in self._keys]
        self._writer.writerow([*self._game, self._steps, *step, *seen])
        self._file.flush()


def _cell(value: Any) -> Any:
    return " ".join(f"{entry:g}" for entry in value.flat) if np.ndim(value) else value
