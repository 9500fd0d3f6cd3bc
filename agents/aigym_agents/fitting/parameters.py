"""What can be free in a fit, on which scale, and under which prior."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from aigym.errors import UsageError
from aigym.settings import Settings, checked, setting

PRECISION, LAPSE, LEARNING_RATE = "precision", "lapse", "learning_rate"
Z95 = float(special.ndtri(0.975))
WEAK_VARIANCE = 2.0
"""On a log scale, 95% of such a prior lies within a factor of 16 of its centre."""
_NARROW = 10
"""Limits no further apart than this both shape a setting's scale."""


@dataclasses.dataclass(frozen=True)
class Prior(Settings):
    """A Gaussian on a parameter's own scale, such as ln α. The defaults are the thesis', for α."""

    mean: float = setting(0.0, "The prior mean", limits=(-10, 10))
    variance: float = setting(1 / 32, "The prior variance", limits=(1e-6, 16))


class Between(NamedTuple):
    """A prior that puts 95% between two values, in the parameter's own units."""

    low: float
    high: float


Free = str | Iterable[str] | Mapping[str, Prior | Between | None] | None


@dataclasses.dataclass(frozen=True)
class Parameter:
    """A number within limits, with a Gaussian prior on a `log`, `logit` or `linear` scale."""

    name: str
    scale: str
    mean: float = 0.0
    variance: float = WEAK_VARIANCE
    limits: tuple[float, float] = (-math.inf, math.inf)
    whole: bool = False

    @classmethod
    def around(
        cls, name: str, value: float, limits: tuple[float, float] | None, whole: bool
    ) -> "Parameter":
        """A setting, under a weak prior centred on its usual `value`."""
        if limits is None:
            share = name == LEARNING_RATE and 0 < value < 1  # above 1, a delta rule can diverge
            limits = (0, 1) if share else (0 if value > 0 else -math.inf, math.inf)
        low, high = limits
        if high - low <= _NARROW:
            margin = 0.05 * (high - low)
            found = cls(name, "logit", limits=limits, whole=whole)
            value = value if low < value < high else min(max(value, low + margin), high - margin)
        elif low >= 0:
            found, value = cls(name, "log", limits=limits, whole=whole), value or 1
            if name == LEARNING_RATE and low < value / 100 < value * 10 < high:
                # Subjects more often learn slower than an ideal learner than faster.
                return found.under(Between(value / 100, value * 10))
        else:
            found = cls(name, "linear", 0, max(value**2, 4), limits, whole)
        return dataclasses.replace(found, mean=found.scaled(value))

    def under(self, prior: Prior | Between | None) -> "Parameter":
        if prior is None:
            return self
        if isinstance(prior, Prior):
            return dataclasses.replace(self, mean=prior.mean, variance=prior.variance)
        ends = [checked(f"The prior of {self.name}", end, float) for end in prior]
        if not self.limits[0] < ends[0] < ends[1] < self.limits[1]:
            raise UsageError(
                f"The prior of {self.name} needs two rising values, strictly between "
                f"{self.limits[0]:g} and {self.limits[1]:g}, not {ends[0]:g} and {ends[1]:g}."
            )
        low, high = map(self.scaled, ends)
        variance = ((high - low) / (2 * Z95)) ** 2
        return dataclasses.replace(self, mean=(low + high) / 2, variance=variance)

    def scaled(self, value: float) -> float:
        low, high = self.limits
        if self.scale == "logit":
            return float(special.logit((value - low) / (high - low)))
        return math.log(value) if self.scale == "log" else value

    def values(self, scores: ArrayLike) -> np.ndarray:
        """In its own units, at `scores` standard deviations from the prior's mean."""
        low, high = self.limits
        scaled = self.mean + math.sqrt(self.variance) * np.asarray(scores)
        if self.scale == "logit":
            return low + (high - low) * special.expit(scaled)
        return np.clip(np.exp(np.minimum(scaled, 50)) if self.scale == "log" else scaled, low, high)

    def value(self, score: float) -> float:
        value = float(self.values(score))
        return round(value) if self.whole else value


CHOICE_RULE = {
    PRECISION: Parameter(PRECISION, "log", limits=(0, math.inf)),
    LAPSE: Parameter(LAPSE, "logit", mean=-3.0, limits=(0, 1)),
}
"""The parameters that turn any agent's values into choices."""


def priors_of(free: Free) -> dict[str, Prior | Between | None]:
    """The names in `free`, each with its prior, or None for the usual one."""
    names = [free] if isinstance(free, str) else free or ()
    priors = dict(names) if isinstance(names, Mapping) else dict.fromkeys(names)
    for name, prior in priors.items():
        if not isinstance(prior, Prior | Between | None):
            raise UsageError(
                f"The prior of {name} must be a Prior(mean, variance), a Between(low, high) or "
                f"None, not {prior!r:.80}."
            )
    return {str(name).strip().replace("-", "_"): prior for name, prior in priors.items()}


def parse_free(texts: Iterable[str]) -> dict[str, Between | None]:
    """Each `NAME` or `NAME=LOW..HIGH`, as typed. Commas may separate several names."""
    free: dict[str, Between | None] = {}
    for text in texts:
        names, equals, ends = text.partition("=")
        try:
            prior = Between(*map(float, ends.split(".."))) if equals else None
        except (TypeError, ValueError):
            raise UsageError(f"--free takes NAME or NAME=LOW..HIGH, not {text!r}.") from None
        *others, last = names.split(",")
        free |= dict.fromkeys(others) | {last: prior}
    return free
