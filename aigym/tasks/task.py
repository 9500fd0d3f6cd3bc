"""The record that defines a task."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np

from aigym.envs.core.world import World
from aigym.errors import load, unknown
from aigym.registry import TASKS
from aigym.tasks.display import Display, plain_display

Factory = Callable[[Any], Any]
"""Takes a briefing and returns an agent."""


@dataclasses.dataclass(frozen=True)
class Episode:
    """All that happened in an episode of T steps, hidden state included.

    In a team game, `states` and `actions` have a second axis, of players.
    """

    world: Any
    states: np.ndarray
    """(T + 1,) records: after the reset, then after each step."""
    actions: np.ndarray
    """(T,)"""
    rewards: np.ndarray
    """(T,)"""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Task:
    """`name` and `env_id` come from the registry, so one definition can serve several ids."""

    summary: str
    version: int = 0
    """Any change to the environment, the seeds or the yardsticks of the score raises it."""
    episodes: int = 200
    oracle: Factory
    """Its agent gets `attach(env)` before each episode."""
    reference: Factory
    model: Callable[[Any], Any]
    """From the environment's `World`, the public facts that informed agents get."""
    metrics: Callable[[Episode], Mapping[str, float]]
    """NaN where an episode leaves a metric undefined."""
    proven_optimum: Callable[[Any], float | None] = lambda world: None
    """From the `World`, a mean return that no agent can beat without the hidden problem."""
    display: Callable[[Any], Display] = plain_display
    """From the `World`, what a person who plays is told and shown."""
    solo_env_id: str = ""
    """Only for a team game: the one-player environment, on which agents are briefed and train."""
    name: str = ""
    env_id: str = ""
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """Departures from the id's defaults. Official tasks have none."""

    def with_settings(self, **settings: Any) -> "Task":
        """A variant for experiments. Its results are never ranked with the official task's."""
        return dataclasses.replace(self, settings={**self.settings, **settings})

    def make(self, **settings: Any) -> Any:
        """A Gymnasium environment or, for a team game, a PettingZoo `ParallelEnv`."""
        settings = {**self.settings, **settings}
        if self.solo_env_id:
            return load("pettingzoo:make")("parallel", self.env_id, **settings)
        return gymnasium.make(self.env_id, **settings)

    def make_vector(self, num_envs: int, **settings: Any) -> Any:
        return gymnasium.make_vec(self.env_id, num_envs, **{**self.settings, **settings})

    def world(self) -> World:
        return self.make().unwrapped.world

    def solo(self) -> "Task":
        """A team game's task for one player, under the same name. Any other task is its own."""
        if not self.solo_env_id:
            return self
        known = {field.name for field in dataclasses.fields(self.world().Settings)}
        settings = {name: value for name, value in self.settings.items() if name in known}
        return dataclasses.replace(self, env_id=self.solo_env_id, solo_env_id="", settings=settings)


def get_task(task: str | Task) -> Task:
    if isinstance(task, Task):
        return task
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    entry = TASKS[task]
    return dataclasses.replace(load(entry.task), name=task, env_id=entry.env_id)
