"""What the chapters' experiments have in common."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aigym.harness.job import Job
from aigym.harness.storage.statistics import half_width
from aigym.tasks.task import Factory, Task


def job(agent: Factory, task: Task, **settings: Any) -> Job:
    return Job(functools.partial(agent, **settings), task)


def error_bars(axes: Any, x: ArrayLike, samples: np.ndarray, label: str) -> None:
    """`samples` is (agents, each x)."""
    widths = [half_width(column) for column in samples.T]
    axes.errorbar(x, samples.mean(axis=0), widths, label=label, marker=".", capsize=2)
