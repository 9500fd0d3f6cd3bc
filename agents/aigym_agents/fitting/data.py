"""Subjects, and the thesis' experiments with them."""

import dataclasses

import numpy as np

from aigym.errors import unknown
from aigym.tasks.blocks import Block
from aigym.tasks.lookup import get_task
from aigym.tasks.task import Task

FORMS = ("experiment-1", "experiment-2")


@dataclasses.dataclass(frozen=True, eq=False)
class Subject:
    name: str
    blocks: list[Block]

    @property
    def discovered(self) -> bool | None:
        """Whether any block met the task's criterion for learning. None if it has none."""
        met = [block.task.trials.discovered(block.correct) for block in self.blocks]
        return None if None in met else any(met)

    @property
    def option_counts(self) -> np.ndarray:
        """(steps,) how many actions each was chosen among."""
        return np.concatenate([block.options.sum(axis=1) for block in self.blocks])


def form_task(form: str) -> Task:
    """One of the thesis' experiments with people."""
    if form not in FORMS:
        raise unknown("form", form, FORMS)
    return get_task("rule").with_form(form)


def block_tasks(task: Task) -> list[Task]:
    return task.trials.block_tasks(task)
