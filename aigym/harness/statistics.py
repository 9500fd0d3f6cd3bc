"""Scores, their intervals, paired differences and the interquartile mean."""

import dataclasses
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from scipy import special

from aigym.errors import UsageError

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

    def __add__(self, other: "Estimate") -> "Estimate":
        samples = dict(self.samples)
        for source, values in other.samples.items():
            samples[source] = samples.get(source, 0) + values
        return Estimate(self.value + other.value, samples)

    def __mul__(self, factor: float) -> "Estimate":
        samples = {source: factor * values for source, values in self.samples.items()}
        return Estimate(factor * self.value, samples)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def margin(self, level: float = (1 + CONFIDENCE) / 2) -> float:
        """The `level` quantile of the error: Student's t, with Welch-Satterthwaite freedom."""
        sizes = np.array([len(values) for values in self.samples.values()])
        variances = np.array([values.var(ddof=1) for values in self.samples.values()]) / sizes
        if not variances.any():
            return 0.0
        freedom = 1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum()
        return float(special.stdtrit(freedom, level) * np.sqrt(variances.sum()))

    @property
    def interval(self) -> tuple[float, float]:
        margin = self.margin()
        return self.value - margin, self.value + margin

    def is_positive(self, level: float = (1 + CONFIDENCE) / 2) -> bool:
        return self.value > self.margin(level) + _ROUNDING


def mean_return(returns: np.ndarray, episodes: Hashable, runs: Hashable | None = None) -> Estimate:
    """`returns` is (runs, episodes). The other two name the sources of noise to count."""
    samples = {episodes: returns.mean(axis=0)}
    if runs is not None and len(returns) > 1:
        samples[runs] = returns.mean(axis=1)
    return Estimate(float(returns.mean()), samples)


def has_scale(random: np.ndarray, oracle: np.ndarray) -> bool:
    return bool(oracle.mean() - random.mean() > _ROUNDING)


def normalised(
    mean: Estimate, random: np.ndarray, oracle: np.ndarray, episodes: Hashable
) -> Estimate:
    """(agent - random) / (oracle - random), its error by the delta method for a ratio."""
    if not has_scale(random, oracle):
        raise UsageError(
            "There is no score, as the oracle did no better than random on these episodes. "
            "Play more or longer ones, or compare returns."
        )
    gap = float(oracle.mean() - random.mean())
    value = float(mean.value - random.mean()) / gap
    expected = Estimate(0, {episodes: random + value * (oracle - random)})
    return Estimate(value, ((mean - expected) * (1 / gap)).samples)


def score_interval(
    returns: np.ndarray, random: np.ndarray, oracle: np.ndarray
) -> tuple[float, float]:
    """`returns` is (runs, episodes). Over run means or, with one run, over paired episodes."""
    score = normalised(mean_return(returns, "episodes", "runs"), random, oracle, "episodes")
    source = "runs" if len(returns) > 1 else "episodes"
    return Estimate(score.value, {source: score.samples[source]}).interval


def interquartile_mean(scores: Sequence[Estimate]) -> Estimate:
    """The mean of the middle half. A score that straddles a quartile counts in part."""
    weights = 2 * np.diff(np.linspace(0, 1, len(scores) + 1).clip(0.25, 0.75))
    ordered = sorted(scores, key=lambda score: score.value)
    weighted = (score * weight for score, weight in zip(ordered, weights.tolist(), strict=True))
    return sum(weighted, Estimate(0, {}))
