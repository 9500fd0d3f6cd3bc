"""The posterior over one subject's parameters, under one agent."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aigym.errors import UsageError
from aigym_agents.fitting.integration import Gaussian, laplace
from aigym_agents.fitting.likelihood import Choices, first_unusable
from aigym_agents.fitting.parameters import CHOICE_RULE, PRECISION, Z95, Parameter, Prior

THESIS_PRIOR = Prior()
_UNINFORMED, _CONFOUNDED = 0.8, 0.95
_NO_WORSE = 2.0
"""Nats: a 95% likelihood interval spans about this."""


class Estimate(NamedTuple):
    """The centre of a parameter's posterior and its 95% credible interval, in its own units."""

    value: float
    low: float
    high: float
    identified: bool
    """False if the interval is still 80% as wide as the prior's, if it correlates above 0.95 with
    another parameter or, for precision, if any higher value would fit as well."""


@dataclasses.dataclass(frozen=True)
class Posterior:
    """A Gaussian over the parameters, each on its own scale, with precision first.

    Attributes:
        log_evidence: ln P(choices).
        trouble: why the fit did not converge, or "" if it did.
    """

    estimates: dict[str, Estimate]
    means: np.ndarray
    covariance: np.ndarray
    log_evidence: float
    trouble: str = ""

    @classmethod
    def of(cls, parameters: Sequence[Parameter], scores: Gaussian) -> "Posterior":
        spreads = np.sqrt(np.maximum(scores.covariance.diagonal(), 1e-300))
        others = scores.covariance / np.outer(spreads, spreads) - np.eye(len(spreads))
        estimates = {
            each.name: Estimate(
                each.value(mean),
                each.value(mean - Z95 * spread),
                each.value(mean + Z95 * spread),
                bool(spread < _UNINFORMED and abs(shared).max() < _CONFOUNDED),
            )
            for each, mean, spread, shared in zip(
                parameters, scores.mean, spreads, others, strict=True
            )
        }
        if scores.unbounded:
            estimates[PRECISION] = estimates[PRECISION]._replace(identified=False)
        units = np.sqrt([each.variance for each in parameters])
        means = np.array([each.mean for each in parameters]) + units * scores.mean
        covariance = scores.covariance * np.outer(units, units)
        return cls(estimates, means, covariance, float(scores.log_evidence), scores.trouble)

    @property
    def values(self) -> dict[str, float]:
        return {name: estimate.value for name, estimate in self.estimates.items()}

    @property
    def mean(self) -> float:
        """Of ln α."""
        return float(self.means[0])

    @property
    def variance(self) -> float:
        """Of ln α."""
        return float(self.covariance[0, 0])

    @property
    def precision(self) -> float:
        return math.exp(self.mean)

    @property
    def interval(self) -> tuple[float, float]:
        """95% credible, for α."""
        return self.estimates[PRECISION].low, self.estimates[PRECISION].high


def fit_choice_rule(choices: Choices, parameters: Sequence[Parameter]) -> Gaussian:
    """The posterior over the scores of precision and, if it is free too, of the lapse rate."""

    def log_likelihood(scores: np.ndarray) -> np.ndarray:
        values = (each.values(own) for each, own in zip(parameters, scores.T, strict=True))
        return choices.log_chances(*values).sum(axis=1)

    found = laplace(log_likelihood, len(parameters))
    precision, *lapse = (p.values([m, m]) for p, m in zip(parameters, found.mean, strict=True))
    fitted, greedy = choices.log_chances(precision * [1, 1000], *lapse).sum(axis=1)
    return found._replace(unbounded=bool(greedy > fitted - _NO_WORSE))


def fit_precision(values: ArrayLike, choices: ArrayLike, prior: Prior = THESIS_PRIOR) -> Posterior:
    """`values` (steps, actions) and `choices` (steps,), where P(action) = softmax(α · values).

    A value of -inf rules out an action, which must not have been chosen.
    """
    worth, chosen = np.asarray(values, float), np.asarray(choices)
    if worth.ndim != 2:
        raise UsageError(f"values must be (steps, actions), not shape {worth.shape}.")
    if chosen.shape != (len(worth),) or not np.isin(chosen, range(worth.shape[1])).all():
        raise UsageError(
            f"choices must be {len(worth)} actions, each from 0 to {worth.shape[1] - 1}. "
            "Leave out the steps that were missed."
        )
    chosen = chosen.astype(int)
    if (step := first_unusable(worth, chosen)) is not None:
        raise UsageError(f"At step {step}, a value is NaN or +inf, or the chosen one is -inf.")
    parameters = [CHOICE_RULE[PRECISION].under(prior)]
    made = Choices.of(worth, chosen, np.ones(worth.shape, bool))
    return Posterior.of(parameters, fit_choice_rule(made, parameters))
