"""What subjects did, in the terms that an agent replays."""

import dataclasses
import functools
from typing import NamedTuple

from aigym.envs.core.world import Observation
from aigym.errors import unknown
from aigym.tasks.lookup import get_task
from aigym.tasks.task import Task

FORMS = ("experiment-1", "experiment-2")


class DataWarning(UserWarning):
    """The data can be fitted, but may not be what was meant."""


class Step(NamedTuple):
    action: int
    observation: Observation
    reward: float


@dataclasses.dataclass(frozen=True, eq=False)
class Block:
    """A stretch with one hidden problem, which an agent replays from fresh beliefs."""

    label: str
    task: Task
    first: Observation
    steps: list[Step]

    @functools.cached_property
    def trial_ends(self) -> list[int]:
        """The steps, from 0, that end a trial."""
        return self.task.trials.ends([step.observation for step in self.steps])

    @property
    def correct(self) -> list[bool]:
        """Whether the last step of each trial paid."""
        return [self.steps[end].reward > 0 for end in self.trial_ends]


@dataclasses.dataclass(frozen=True, eq=False)
class Subject:
    name: str
    blocks: list[Block]

    @property
    def discovered(self) -> bool | None:
        """Whether any block met the task's criterion for learning. None if it has none."""
        met = [block.task.trials.discovered(block.correct) for block in self.blocks]
        return None if None in met else any(met)


def form_task(form: str) -> Task:
    """One of the thesis' experiments with people."""
    if form not in FORMS:
        raise unknown("form", form, FORMS)
    return get_task("rule").with_form(form)


def block_tasks(task: Task) -> list[Task]:
    return task.trials.block_tasks(task)
