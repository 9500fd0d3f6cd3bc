"""Concepts by Bayesian model reduction: the few cells that many cases have in common.

A case is a room's paying cell, or a cache's offset from its hint. The full model gives every case a
flat prior. A hypothesis is a set of cells, and reduces that prior to its members. Its evidence
over the full model then follows from the full model's posteriors alone:

    P(data | set) / P(data | full) = Π over cases of Σ Q(cell) P(cell | set) / P(cell | full)
"""

import functools
import itertools

import numpy as np
from scipy import special

NONE_OF_THESE = 0.3
"""The prior weight of the full model."""
EXCEPTIONS = 0.05
"""The share of cases that a set need not explain."""
_GROWTH = 0.7
"""A set of each size is this much less likely, in all, than one that is a cell smaller."""
_MOST_FOR_PAIRS = 49


@functools.cache
def _changes(cells: int) -> np.ndarray:
    """(changes, cells): every way to pick at most two cells or, of very many, at most one."""
    sizes = range(3 if cells <= _MOST_FOR_PAIRS else 2)
    picks = itertools.chain(*(itertools.combinations(range(cells), size) for size in sizes))
    return np.array([np.isin(np.arange(cells), pick) for pick in picks])


class Concepts:
    """Entertains the sets within two cells of its favourite, and the full model.

    When another set wins, it becomes the favourite. The sets round it then come in, and those left
    behind are retracted.
    """

    def __init__(self, cells: int) -> None:
        self.cells = cells
        self._entertain(np.zeros(cells, bool))
        self.weights = special.softmax(self._log_prior)

    def _entertain(self, favourite: np.ndarray) -> None:
        self.favourite = favourite
        sets = favourite ^ _changes(self.cells)
        sets = sets[sets.any(axis=1)]
        sizes = sets.sum(axis=1)
        by_size = (1 - NONE_OF_THESE) * (1 - _GROWTH) * _GROWTH ** (sizes - 1)
        prior = np.append(by_size / special.comb(self.cells, sizes), NONE_OF_THESE)
        self._log_prior = np.log(prior.clip(np.finfo(float).tiny))
        self.sets = np.vstack([sets, np.ones(self.cells, bool)])
        """(hypotheses, cells). The last is the full model."""
        shares = self.sets / self.sets.sum(axis=1, keepdims=True)
        self._reduced = (1 - EXCEPTIONS) * shares + EXCEPTIONS / self.cells

    def predict(self, cases: np.ndarray) -> np.ndarray:
        """(cells,) the prior for a new case, given (cases, cells) the full model's posteriors."""
        found = (cases == 1).any(axis=0)
        logs = self._weigh(cases)
        # A cell that no case has settled on is only one of many guesses, and favours none.
        best = self.sets[logs[:-1].argmax()] & found
        if (best != self.favourite).any():
            self._entertain(best)
            logs = self._weigh(cases)
        weights = np.exp(logs - logs.max())
        self.weights = weights / weights.sum()
        return self.weights @ self._reduced

    def _weigh(self, cases: np.ndarray) -> np.ndarray:
        return self._log_prior + np.log(self.cells * self._reduced @ cases.T).sum(axis=1)

    @property
    def membership(self) -> np.ndarray:
        """(cells,) the belief that each is a concept."""
        return self.weights[:-1] @ self.sets[:-1]
