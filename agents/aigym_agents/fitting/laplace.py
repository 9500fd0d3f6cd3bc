"""Fits action precision by variational Laplace (Friston et al. 2007; the thesis' section 5.5)."""

import dataclasses
import math

import numpy as np
from scipy import optimize, special

from aigym.settings import Settings, setting

LOG_PRECISION_LIMIT = 30.0


@dataclasses.dataclass(frozen=True)
class Prior(Settings):
    """A Gaussian over ln α. The defaults are the thesis'."""

    mean: float = setting(0.0, "The prior mean of ln α", limits=(-10, 10))
    variance: float = setting(1 / 32, "The prior variance of ln α", limits=(1e-6, 16))


THESIS_PRIOR = Prior()


@dataclasses.dataclass(frozen=True)
class Posterior:
    """A Gaussian over ln α, and the free energy that approximates ln P(choices)."""

    mean: float
    variance: float
    log_evidence: float

    @property
    def precision(self) -> float:
        return math.exp(self.mean)

    @property
    def interval(self) -> tuple[float, float]:
        """95% credible, for α."""
        half = special.ndtri(0.975) * math.sqrt(self.variance)
        return math.exp(self.mean - half), math.exp(self.mean + half)


def fit_precision(
    values: np.ndarray, choices: np.ndarray, prior: Prior = THESIS_PRIOR
) -> Posterior:
    """`values` (steps, actions) and `choices` (steps,), where P(action) = softmax(α · values).

    A value of -inf rules out an action, which must not have been chosen.
    """
    gaps = values - np.take_along_axis(values, choices[:, None], axis=1)
    best = gaps.max(axis=1)
    shifted = gaps - best[:, None]

    def surprise(log_precision: float) -> float:
        """-ln P(choices, ln α), less the prior's normaliser."""
        precision = math.exp(log_precision)
        misfit = precision * best.sum() + np.log(np.exp(precision * shifted).sum(axis=1)).sum()
        return misfit + (log_precision - prior.mean) ** 2 / (2 * prior.variance)

    limits = -LOG_PRECISION_LIMIT, LOG_PRECISION_LIMIT
    mode = optimize.minimize_scalar(surprise, bounds=limits, options={"xatol": 1e-7})
    chances = special.softmax(math.exp(mode.x) * shifted, axis=1)
    scaled = math.exp(mode.x) * np.where(chances > 0, gaps, 0)
    means = (chances * scaled).sum(axis=1, keepdims=True)
    # The exact second derivative in ln α. SPM keeps only its first term, the Fisher information.
    curvature = (chances * (scaled - means) ** 2).sum() + means.sum() + 1 / prior.variance
    log_evidence = -mode.fun - math.log(curvature * prior.variance) / 2
    return Posterior(float(mode.x), float(1 / curvature), float(log_evidence))
