"""The step table: a row for the reset, then one for each action and what followed it."""

import csv
import json
from typing import Any, TextIO

import numpy as np

from aigym.envs.core.world import Observation, World
from aigym.errors import UsageError
from aigym.harness.storage.plain import plain_settings
from aigym.harness.storage.table import as_cell
from aigym.tasks.display import named_parts
from aigym.tasks.lookup import get_task
from aigym.tasks.task import Task

FORMAT = 1
MAX_SEED = 10**9 - 1
"""Spreadsheets round longer numbers."""
COLUMNS = ("format", "subject", "task", "settings", "seed", "step", "action", "reward")


def playable(task: str | Task) -> Task:
    task = get_task(task)
    if task.game:
        raise UsageError(f"{task.name} has several players, and only one person can play.")
    return task


def observed_columns(world: Any) -> dict[str, str]:
    """The heading for each part of the observation, less the two that repeat other columns."""
    if isinstance(world, World):
        keys = [key for key in world.observed if key not in ("rewarded", "last_action")]
    else:
        keys = list(named_parts(world.observation_space().sample()))
    return {key: "observed_" * (key in (*COLUMNS, "reaction_time")) + key for key in keys}


class StepTable:
    """Writes games of one task. Each row leaves the process as soon as it is written."""

    def __init__(self, file: TextIO, world: World) -> None:
        self._file, self._writer = file, csv.writer(file)
        self._action_names = world.action_names
        self._keys = observed_columns(world)
        self._writer.writerow([*COLUMNS, "reaction_time", *map(as_cell, self._keys.values())])

    def start(self, subject: str, task: Task, seed: int, observation: Observation) -> None:
        settings = json.dumps(plain_settings(task.departures))
        self._game = FORMAT, as_cell(subject), task.name, settings, seed
        self._steps = 0
        self._write(observation, "", "", "")

    def add(
        self, action: int, observation: Observation, reward: float, seconds: float | None = None
    ) -> None:
        self._steps += 1
        reaction_time = "" if seconds is None else f"{seconds:.4f}"
        self._write(observation, as_cell(self._action_names[action]), f"{reward:g}", reaction_time)

    def _write(self, observation: Observation, *step: str) -> None:
        parts = named_parts(observation)
        seen = [_cell(parts[key]) for key in self._keys]
        self._writer.writerow([*self._game, self._steps, *step, *seen])
        self._file.flush()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_cell(value)
    return " ".join(f"{entry:g}" for entry in np.ravel(value)) if np.ndim(value) else value
