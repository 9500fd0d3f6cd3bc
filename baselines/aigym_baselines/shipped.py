"""Agents that play stored weights: the shipped ones, and those that `aigym train` saves."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aigym.errors import UsageError
from aigym.harness.storage import saved_runs
from aigym.registry import TASKS
from aigym.tasks.briefing import Briefing
from aigym.tasks.lookup import registered
from aigym.tasks.task import Task
from aigym_baselines import policies
from aigym_baselines.catalogue import BASELINES, kind_of, nearest
from aigym_baselines.encodings import Encoding
from aigym_baselines.sampling import Draws, gumbel
from aigym_baselines.settings import GreedySettings, LearnerSettings
from aigym_baselines.storage import SHIPPED, RunFiles, RunRecord
from aigym_baselines.tailored import encoding_for


def _settings(record: RunRecord) -> LearnerSettings:
    return kind_of(record.agent).settings.of(record.settings)


def _encoding(record: RunRecord, space: Any, model: Any) -> Encoding:
    """Weights play any task whose observations give the inputs that they were trained on."""
    encoding = encoding_for(_settings(record), space, model)
    if record.levels != encoding.levels.tolist():
        raise UsageError(
            f"{record.agent} was trained on {record.trained_on}, with other observations."
        )
    return encoding


class TrainedAgent:
    """Acts as it did at the end of training: ε-greedily on values, or by sampling its policy."""

    def __init__(self, files: RunFiles, briefing: Briefing) -> None:
        record = files.load_record()
        self.settings, self.trained_on = _settings(record), record.trained_on
        if record.task in TASKS and record.task_version != registered(record.task).version:
            raise UsageError(f"{files.folder} was trained on another version of {record.task}.")
        self.training_steps = record.steps
        self.learning_curve = record.curve
        model = briefing.model if self.settings.informed else None
        self.encoding = _encoding(record, briefing.observation_space, model)
        policy = getattr(policies, kind_of(record.agent).policy)
        self.policy: policies.Policy = policy(files.load_weights(), self.encoding, self.settings)
        codes = np.zeros((1, len(record.levels)), int)
        if self.policy.step(codes, self.policy.start)[0].size != briefing.action_space.n:
            raise UsageError(
                f"{record.agent} was trained on {self.trained_on}, with other actions."
            )

    def __deepcopy__(self, memo: dict[int, Any]) -> "TrainedAgent":
        """Shares the weights. An episode replaces its attributes, and changes none in place."""
        twin = copy.copy(self)
        if hasattr(self, "draws"):
            twin.draws = copy.deepcopy(self.draws, memo)
        return twin

    def reset(self, observations: Any, rngs: Sequence[np.random.Generator]) -> None:
        self.memory, self.notes = self.policy.start, None
        self._see(observations)
        greedy = isinstance(self.settings, GreedySettings)
        self.draws = Draws(rngs, self.preferences.shape[1] + greedy)

    def observe(self, actions: np.ndarray, observations: Any, rewards: np.ndarray) -> None:
        self._see(observations)

    def _see(self, observations: Any) -> None:
        codes, self.notes = self.encoding.read(observations, self.notes)
        self.preferences, self.memory = self.policy.step(codes, self.memory)

    def act(self) -> np.ndarray:
        draws, preferences = self.draws.take(), self.preferences
        noise = gumbel(draws[:, : preferences.shape[1]])
        if not isinstance(self.settings, GreedySettings):
            return (preferences + noise).argmax(1)
        exploits = draws[:, -1:] >= self.settings.exploration
        noise[exploits & (preferences < preferences.max(1, keepdims=True))] = -np.inf
        return noise.argmax(1)


class Trained:
    """The factory for a folder that `aigym train` wrote: its runs from 0 on, or just `run`."""

    batched = 100

    def __init__(self, folder: str | Path, run: int | None = None) -> None:
        folder = Path(folder).expanduser().resolve()
        self.files = [RunFiles(folder, number) for number in saved_runs(folder, run)]
        self.__name__ = self.files[0].load_record().agent
        self.runs = len(self.files)
        settings = [_settings(files.load_record()) for files in self.files]
        self.informed = any(each.informed for each in settings)
        self.tailored = any(each.tailored for each in settings)

    def __call__(self, briefing: Briefing) -> TrainedAgent:
        return TrainedAgent(self.files[briefing.run], briefing)


class Shipped:
    """A baseline's shipped weights. A task gets those that were trained nearest to it."""

    def __init__(self, agent: str) -> None:
        self.agent = agent

    def folder_for(self, task: Task) -> Path:
        name = nearest(task, (name for name in TASKS if (SHIPPED / self.agent / name).is_dir()))
        if not name:
            raise UsageError(f"{self.agent} has no weights for the world of {task.label}.")
        return SHIPPED / self.agent / name

    def for_task(self, task: Task) -> Trained:
        trained, world = Trained(self.folder_for(task)), task.training_world()
        model = task.model(world) if trained.informed else None
        _encoding(trained.files[0].load_record(), world.observation_space(), model)
        return trained


def __getattr__(name: str) -> Shipped:
    """The roster names each baseline as an attribute of this module."""
    if name not in BASELINES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return Shipped(name)
