"""Plays a job's episodes and keeps their summary, so that memory stays flat."""

import collections
import dataclasses
import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from aigym.harness.job import Job

CURVE_POINTS = 50


@dataclasses.dataclass(frozen=True)
class Run:
    returns: list[float]
    metrics: dict[str, float]
    """Means over the episodes that define each."""
    curve: list[float]
    """Mean reward in each equal share of an episode's steps, a step."""
    steps: int
    seconds: float
    counted_steps: int
    declared_steps: int
    settings: dict[str, Any]


def play_run(job: Job, seeds: Sequence[int], on_episode: Callable[[], None] | None = None) -> Run:
    points = min(CURVE_POINTS, job.briefing.horizon)
    earned, spent = np.zeros(points), np.zeros(points)
    totals: dict[str, float] = collections.defaultdict(float)
    defined: dict[str, int] = collections.Counter()
    returns, seconds_per_step = [], []
    for seed in seeds:
        started = time.perf_counter()
        episode = job.play(seed)
        steps = len(episode.rewards)
        seconds_per_step.append((time.perf_counter() - started) / steps)
        returns.append(float(episode.rewards.sum()))
        shares = np.arange(steps) * points // steps
        earned += np.bincount(shares, episode.rewards, points)
        spent += np.bincount(shares, minlength=points)
        for name, value in job.task.metrics(episode).items():
            if not math.isnan(value):
                totals[name] += value
                defined[name] += 1
        if on_episode:
            on_episode()
    return Run(
        returns=returns,
        metrics={name: total / defined[name] for name, total in totals.items()},
        curve=(earned / np.maximum(spent, 1)).tolist(),
        steps=int(spent.sum()),
        # The median leaves out the compilation in the first episode.
        seconds=float(np.median(seconds_per_step) * spent.sum()),
        counted_steps=job.counted_steps,
        declared_steps=job.declared_steps,
        settings=_settings_of(job.agent),
    )


def _settings_of(agent: Any) -> dict[str, Any]:
    settings: Any = getattr(agent, "settings", None)
    if dataclasses.is_dataclass(settings) and not isinstance(settings, type):
        return dataclasses.asdict(settings)
    return dict(settings) if isinstance(settings, Mapping) else {}
