"""Random-effects model selection.

Stephan et al. (2009), Bayesian model selection for group studies; Rigoux et al. (2014), Bayesian
model selection for group studies, revisited.
"""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike
from scipy import integrate, special

from aigym.errors import UsageError

_TOLERANCE, _MAX_ITERATIONS = 1e-9, 100_000


@dataclasses.dataclass(frozen=True)
class Selection:
    counts: np.ndarray
    """(models,) the Dirichlet posterior over how common each model is, from prior counts of 1."""
    exceedance: np.ndarray
    """(models,) the probability that each model is the commonest."""
    omnibus_risk: float
    """The probability that all models are equally common."""

    @property
    def frequencies(self) -> np.ndarray:
        return self.counts / self.counts.sum()

    @property
    def protected(self) -> np.ndarray:
        """(models,) exceedance probabilities that allow for the omnibus risk."""
        return self.exceedance * (1 - self.omnibus_risk) + self.omnibus_risk / len(self.counts)


def select_models(log_evidence: ArrayLike) -> Selection:
    """`log_evidence` is (subjects, models)."""
    evidence = np.asarray(log_evidence, float)
    if evidence.ndim != 2 or not evidence.size or not np.isfinite(evidence).all():
        raise UsageError("log_evidence must be finite, with a row a subject and a column a model.")
    evidence = evidence - evidence.max(axis=1, keepdims=True)
    models = evidence.shape[1]
    counts = np.ones(models)
    for _ in range(_MAX_ITERATIONS):
        assignments = special.softmax(evidence + special.digamma(counts), axis=1)
        before, counts = counts, 1 + assignments.sum(axis=0)
        if np.abs(counts - before).max() < _TOLERANCE:
            break
    # With the counts at their optimum, the frequencies' terms reduce to two Dirichlet normalisers.
    free_energy = (assignments * evidence + special.entr(assignments)).sum()
    free_energy += special.gammaln(counts).sum() - special.gammaln(counts.sum())
    free_energy += special.gammaln(models)
    equally_common = (special.logsumexp(evidence, axis=1) - np.log(models)).sum()
    risk = float(special.expit(equally_common - free_energy))
    return Selection(counts, exceedance_probabilities(counts), risk)


def exceedance_probabilities(counts: np.ndarray) -> np.ndarray:
    """A Dirichlet draw is a row of gamma draws, normalised, so one integral replaces sampling."""
    others = ~np.eye(len(counts), dtype=bool)

    def beats_the_rest(quantile: float) -> np.ndarray:
        draws = special.gammaincinv(counts, quantile)
        return special.gammainc(counts, draws[:, None]).prod(axis=1, where=others)

    chances = integrate.quad_vec(beats_the_rest, 0, 1, epsabs=1e-7)[0]
    return chances / chances.sum()
