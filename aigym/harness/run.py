"""Plays a job's episodes and keeps a few numbers from each, so that memory stays flat."""

import collections
import contextlib
import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pydantic

from aigym.harness.job import Job
from aigym.harness.storage.plain import plain_settings, plain_text
from aigym.harness.storage.result import MAX_CURVE_POINTS, MAX_NAME, Knowledge, defined_means
from aigym.tasks.briefing import has_method

CURVE_POINTS = 50


class Run(pydantic.BaseModel, frozen=True):
    """What one build of an agent earned on a set of seeds."""

    returns: list[float]
    lengths: list[int]
    episode_metrics: dict[str, list[float | None]]
    """None where an episode leaves a metric undefined."""
    curve: list[float]
    """Mean reward in each equal share of an episode's trials, over the mean steps in a share."""
    seconds: float
    knowledge: Knowledge
    repeatable: bool
    sees_teammates: bool
    counted_steps: int
    declared_steps: int | None
    trained_on: str
    learning_curve: list[tuple[int, float]]
    settings: dict[str, Any]

    @property
    def steps(self) -> int:
        return sum(self.lengths)

    @property
    def metrics(self) -> dict[str, float]:
        return defined_means(self.episode_metrics)


def play_run(job: Job, seeds: Sequence[int]) -> Run:
    learning_curve = _learning_curve(job)
    points = min(CURVE_POINTS, job.briefing.horizon)
    edges, earned = np.linspace(0, 1, points + 1), np.zeros(points + 1)
    metrics: dict[str, list[float | None]] = collections.defaultdict(lambda: [None] * len(seeds))
    returns, lengths, seconds = [], [], []
    entrant, episodes = job.entrant, job.episodes(seeds)
    doubted = entrant.repeatable and not entrant.ours  # the tests hold ours to it
    with job.without_carry_over(seeds) if doubted else contextlib.nullcontext():
        for index in range(len(seeds)):
            started = time.perf_counter()
            episode = next(episodes)
            seconds.append(time.perf_counter() - started)
            so_far = np.zeros(len(episode.rewards) + 1)
            episode.rewards.cumsum(out=so_far[1:])
            lengths.append(len(episode.rewards))
            returns.append(float(episode.rewards.sum()))
            by_trial = so_far[job.task.trials.boundaries(episode)]
            earned += np.interp(edges * (len(by_trial) - 1), np.arange(len(by_trial)), by_trial)
            for name, value in {**episode.agent_metrics, **job.task.metrics(episode)}.items():
                metrics[name][index] = float(value) if math.isfinite(value) else None
    if has_method(job.agent, "run_ended"):
        job.agent.run_ended()
    batches = np.arange(0, len(seeds), job.at_once)
    rates = np.add.reduceat(seconds, batches) / np.add.reduceat(lengths, batches)
    untrained = 0 if entrant.built_in and not job.counted_steps else None
    return Run(
        returns=returns,
        lengths=lengths,
        episode_metrics=metrics,
        curve=(np.diff(earned) * points / sum(lengths)).round(9).tolist(),
        # The median leaves out the compilation in the first episode.
        seconds=float(np.median(rates) * sum(lengths)),
        knowledge=entrant.knowledge,
        repeatable=entrant.repeatable,
        sees_teammates=job.sees_teammates,
        counted_steps=job.counted_steps,
        declared_steps=untrained if job.declared_steps is None else job.declared_steps,
        trained_on=plain_text(getattr(job.agent, "trained_on", ""))[:MAX_NAME],
        learning_curve=learning_curve,
        settings=plain_settings(getattr(job.agent, "settings", None)),
    )


def _learning_curve(job: Job) -> list[tuple[int, float]]:
    pairs = getattr(job.agent, "learning_curve", None)
    try:
        curve = {int(steps): float(mean) for steps, mean in ([] if pairs is None else pairs)}
    except (TypeError, ValueError, OverflowError) as error:
        raise job.failure("as learning_curve is not (steps, mean return) pairs", error) from error
    kept = sorted(point for point in curve.items() if point[0] >= 0 and math.isfinite(point[1]))
    return kept[:: len(kept) // MAX_CURVE_POINTS + 1]
