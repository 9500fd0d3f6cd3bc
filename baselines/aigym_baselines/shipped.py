"""Agents that play stored weights: the shipped ones, and those that `aigym train` saves."""

import copy
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.errors import UsageError
from aigym.tasks.briefing import Briefing
from aigym.tasks.task import get_task
from aigym_baselines import policies
from aigym_baselines.catalogue import kind_of
from aigym_baselines.encodings import batch_of_one
from aigym_baselines.settings import GreedySettings, LearnerSettings
from aigym_baselines.storage import RunFiles, RunRecord, shipped_folder
from aigym_baselines.tailored import encoding_for


def _settings(record: RunRecord) -> LearnerSettings:
    return kind_of(record.agent).settings.of(record.settings)


class TrainedAgent:
    """Acts as it did at the end of training: ε-greedily on values, or by sampling its policy."""

    def __init__(self, files: RunFiles, briefing: Briefing) -> None:
        record = files.load_record()
        wanted = briefing.task.removesuffix("-team")
        if record.task != wanted:
            raise UsageError(f"{files.folder} was trained on {record.task}, not {wanted}.")
        if record.task_version != get_task(wanted).version:
            raise UsageError(f"{files.folder} was trained on another version of {wanted}.")
        self.settings = _settings(record)
        self.training_steps = record.steps
        self.learning_curve = record.curve
        model = briefing.model if self.settings.informed else None
        self.encoding = encoding_for(self.settings, briefing.observation_space, model)
        if record.levels != self.encoding.levels.tolist():
            raise UsageError(f"{files.folder} was trained on other observations than these.")
        self.policy = getattr(policies, kind_of(record.agent).policy)(
            files.load_weights(), self.encoding, self.settings
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> "TrainedAgent":
        """Shares the weights. An episode replaces its attributes, and changes none in place."""
        twin = copy.copy(self)
        if hasattr(self, "rng"):
            twin.rng = copy.deepcopy(self.rng, memo)
        return twin

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self.memory, self.notes = self.policy.start, None
        self._see(observation)

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self._see(observation)

    def _see(self, observation: Observation) -> None:
        codes, self.notes = self.encoding.read(batch_of_one(observation), self.notes)
        self.preferences, self.memory = self.policy.step(codes[0], self.memory)

    def act(self) -> int:
        noise = self.rng.gumbel(size=len(self.preferences))
        if not isinstance(self.settings, GreedySettings):
            return int((self.preferences + noise).argmax())
        if self.rng.random() >= self.settings.exploration:
            noise[self.preferences < self.preferences.max()] = -np.inf
        return int(noise.argmax())


class Trained:
    """The factory for a folder that `aigym train` wrote: its runs from 0 on, or just `run`."""

    def __init__(self, folder: str | Path, run: int | None = None) -> None:
        folder = Path(folder).expanduser().resolve()
        first = RunFiles(folder, run or 0)
        self.__name__ = first.load_record().agent
        later = (RunFiles(folder, number) for number in itertools.count(1))
        finished = itertools.takewhile(lambda files: files.record.exists(), later)
        self.files = [first, *finished] if run is None else [first]
        self.runs = len(self.files)
        self.informed = any(_settings(files.load_record()).informed for files in self.files)

    def __call__(self, briefing: Briefing) -> TrainedAgent:
        return TrainedAgent(self.files[briefing.run], briefing)


def __getattr__(name: str) -> Trained:
    """The registry names shipped weights as `agent/task`, so `runs` follows the files."""
    agent, slash, task = name.partition("/")
    if not slash:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return Trained(shipped_folder(task, agent))
