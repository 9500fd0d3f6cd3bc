"""Scores, their intervals, paired differences and the interquartile mean."""

import dataclasses
import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import special

CONFIDENCE = 0.95
_ROUNDING = 1e-9


def half_width(samples: np.ndarray) -> float:
    """Half of the t-interval for the mean of independent samples."""
    return Estimate(0, {"samples": np.asarray(samples, float)}).margin()


@dataclasses.dataclass(frozen=True)
class Estimate:
    """A value, with the samples behind its error from each independent source of noise.

    Sums add the samples of a shared source one by one, which is what pairs them.
    """

    value: float
    samples: Mapping[Hashable, np.ndarray]
    overlaps: Mapping[tuple[Hashable, Hashable], float] = dataclasses.field(default_factory=dict)
    """By (episodes, runs): the standard error that the samples of both sources hold."""

    def __add__(self, other: "Estimate") -> "Estimate":
        samples = _summed(self.samples, other.samples)
        return Estimate(self.value + other.value, samples, _summed(self.overlaps, other.overlaps))

    def __mul__(self, factor: float) -> "Estimate":
        samples = {source: factor * values for source, values in self.samples.items()}
        overlaps = {sources: factor * error for sources, error in self.overlaps.items()}
        return Estimate(factor * self.value, samples, overlaps)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def margin(self, level: float = (1 + CONFIDENCE) / 2) -> float:
        """The `level` quantile of the error.

        Runs and episodes are crossed random effects, so the noise of single episodes shows in both
        and is counted once, with the runs. Each of the two gets Student's t, with
        Welch-Satterthwaite freedom over its sources. They are then mixed as by Cochran and Cox,
        but with the runs' share to the power 1.5. In simulations with three runs that covers 94
        to 96.5%, where their own mix gives up to 97.4%, and Welch's formula as little as 92%.
        """
        variances = {name: each.var(ddof=1) / len(each) for name, each in self.samples.items()}
        for (episodes, _), error in self.overlaps.items():
            variances[episodes] = max(variances[episodes] - error**2, 0)
        total = sum(variances.values())
        if not total:
            return 0.0

        def quantile(sources: set[Hashable]) -> float:
            own = sum(variances[name] for name in sources)
            if not own:
                return 0.0
            shares = ((variances[n] / own) ** 2 / (len(self.samples[n]) - 1) for n in sources)
            return float(special.stdtrit(1 / sum(shares), level))

        runs = {runs for _, runs in self.overlaps}
        weight = (sum(variances[name] for name in runs) / total) ** 1.5
        mixed = weight * quantile(runs) + (1 - weight) * quantile(set(variances) - runs)
        return float(mixed * total**0.5)

    @property
    def interval(self) -> tuple[float, float]:
        margin = self.margin()
        return self.value - margin, self.value + margin

    def is_positive(self, level: float = (1 + CONFIDENCE) / 2) -> bool:
        return self.value > _ROUNDING and self.value > self.margin(level) + _ROUNDING


def _summed(one: Mapping[Any, Any], other: Mapping[Any, Any]) -> dict[Any, Any]:
    return {**one, **{key: one.get(key, 0) + value for key, value in other.items()}}


def mean_return(returns: np.ndarray, episodes: Hashable, runs: Hashable | None = None) -> Estimate:
    """`returns` is (runs, episodes). The other two name the sources of noise to count."""
    mean, by_episode = float(returns.mean()), returns.mean(axis=0)
    if runs is None or len(returns) == 1:
        return Estimate(mean, {episodes: by_episode})
    by_run = returns.mean(axis=1)
    residuals = returns - by_episode - by_run[:, None] + mean
    variance = (residuals**2).sum() / ((len(by_run) - 1) * (len(by_episode) - 1))
    overlap = float(variance / returns.size) ** 0.5
    return Estimate(mean, {episodes: by_episode, runs: by_run}, {(episodes, runs): overlap})


def has_scale(random: np.ndarray, top: np.ndarray | None) -> bool:
    return top is not None and bool(top.mean() - random.mean() > _ROUNDING)


def normalised(mean: Estimate, random: np.ndarray, top: np.ndarray, episodes: Hashable) -> Estimate:
    """(agent - random) / (top - random), its error by the delta method for a ratio.

    `random` and `top` are (episodes,) returns, and must make a scale.
    """
    gap = float(top.mean() - random.mean())
    value = float(mean.value - random.mean()) / gap
    expected = Estimate(0, {episodes: random + value * (top - random)})
    return dataclasses.replace((mean - expected) * (1 / gap), value=value)


def interquartile_mean(by_task: Sequence[np.ndarray]) -> float:
    """The mean of the middle half of all runs × tasks, given each task's (runs,) values.

    From Agarwal et al., "Deep reinforcement learning at the edge of the statistical precipice".
    Where tasks have unequal numbers of runs, each task still counts alike.
    """
    runs = math.lcm(*map(len, by_task))
    pooled = np.sort(np.concatenate([np.repeat(each, runs // len(each)) for each in by_task]))
    trimmed = len(pooled) // 4
    return float(pooled[trimmed : len(pooled) - trimmed].mean())
