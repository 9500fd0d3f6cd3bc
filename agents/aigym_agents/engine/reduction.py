"""Bayesian model reduction and averaging: structure learning from the counts alone."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aigym.errors import UsageError
from aigym.jit import compiled, jitable
from aigym.settings import checked
from aigym_agents.checks import checked_weights, require_shape
from aigym_agents.engine.engine import Engine
from aigym_agents.engine.tables import refresh
from aigym_agents.maths import TIE, largest, log_beta, softmax

Stacks = Mapping[int, ArrayLike]


class _Scope(NamedTuple):
    """The columns that some hypothesis speaks of, end to end."""

    entries: np.ndarray
    """Their places in the engine's stores."""
    bounds: np.ndarray
    """(columns + 1,)"""
    prior: np.ndarray
    claims: np.ndarray
    """(hypotheses, entries): strength · H"""
    normalisers: np.ndarray
    """(columns, hypotheses + 1): ln B of each reduced prior, then the full one. NaN until used."""

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Scope":
        return self


class Reduction:
    """Rival hypotheses about an engine's learnt arrays.

    `A={m: H}` gives a stack H of shape `(hypotheses, *A[m].shape)`, and likewise B and D. Each
    hypothesis is the reduced prior `prior + strength * H`. A column of zeros claims nothing.
    """

    def __init__(
        self,
        engine: Engine,
        *,
        A: Stacks | None = None,
        B: Stacks | None = None,
        D: Stacks | None = None,
        strength: float = 8.0,
    ) -> None:
        self.engine = engine
        self.adopted: int | None = None
        strength = checked("strength", strength, float, (1e-9, 1e9))
        places = np.arange(len(engine.priors))
        entries, heights = [], []
        claims: list[np.ndarray] = []
        for letter, stacks in {"A": A, "B": B, "D": D}.items():
            if not isinstance(stacks, Mapping | None):
                raise UsageError(f"{letter} must be a dict from an index to its hypotheses.")
            for index, given in (stacks or {}).items():
                name = f"H for {letter}[{index}]"
                shape = engine.model.prior_counts(letter, index).shape
                stack = checked_weights(name, given)
                stack = engine.model.with_controls(index, stack, True) if letter == "B" else stack
                require_shape(name, stack, (len(claims[0] if claims else stack), *shape))
                columns = engine.layout.part(places, (letter, index)).reshape(shape[0], -1).T
                stack = stack.reshape(len(stack), shape[0], -1).transpose(0, 2, 1)
                stack = stack * (engine.priors[columns] > 0)  # the impossible stays so
                spoken = stack.any(axis=(0, 2))
                entries.append(columns[spoken].ravel())
                claims.append(strength * stack[:, spoken].reshape(len(stack), -1))
                heights += [shape[0]] * spoken.sum()
        if not heights:
            raise UsageError("The hypotheses claim nothing about any count above zero.")
        chosen, bounds = np.concatenate(entries), np.cumsum([0, *heights])
        stacked = np.ascontiguousarray(np.hstack(claims))
        normalisers = np.full((len(heights), len(stacked) + 1), np.nan)
        self._scope = _Scope(chosen, bounds, engine.priors[chosen], stacked, normalisers)
        starts = engine.tables.columns["start"]
        self._columns = np.searchsorted(starts, chosen[bounds[:-1]])

    def free_energies(self) -> np.ndarray:
        """(hypotheses,): ΔF against the full model. Negative favours the hypothesis."""
        if self.adopted is not None:
            return self._at_adoption.copy()
        return _free_energies(self._scope, self._observed())

    def weights(self) -> np.ndarray:
        """(hypotheses,): the posterior over them, from a flat prior."""
        return _weights(self.free_energies())

    def select(self, threshold: float = 3.0, margin: float = 1.0) -> int | None:
        """Adopts the best hypothesis for good, if ΔF is -threshold or lower and `margin` ahead.

        The margin is ours. Without one, a hypothesis can win on a tie with rivals that no
        observation has told apart from it. Adoption prunes: each column that the hypothesis speaks
        of keeps its total, shared out as the hypothesis says.
        """
        if self.adopted is None:
            energies = self.free_energies()
            best, second = [*sorted(energies.tolist()), math.inf][:2]
            if best <= -threshold and second - best >= margin:
                self._prune(int(np.argmax(energies <= best + TIE)))
                self._at_adoption: np.ndarray = energies
        return self.adopted

    def average(self) -> None:
        """Sets the counts to the mean of the reduced posteriors (7.3), weighted by evidence."""
        if self.adopted is None:
            scope, observed = self._scope, self._observed()
            weights = _weights(_free_energies(scope, observed))
            self._install(scope.prior + weights @ scope.claims, observed)

    def _observed(self) -> np.ndarray:
        entries = self._scope.entries
        return self.engine.tables.counts[entries] - self.engine.priors[entries]

    def _prune(self, hypothesis: int) -> None:
        scope = self._scope
        counts, claim = scope.prior + self._observed(), scope.claims[hypothesis]
        totals, claimed = (
            np.add.reduceat(values, scope.bounds[:-1]).repeat(np.diff(scope.bounds))
            for values in (counts, claim)
        )
        self._install(np.divide(totals * claim, claimed, out=counts, where=claimed > 0), 0.0)
        self.adopted = hypothesis

    def _install(self, prior: np.ndarray, observed: np.ndarray | float) -> None:
        tables = self.engine.tables
        self.engine.priors[self._scope.entries] = prior
        tables.counts[self._scope.entries] = prior + observed
        tables.columns["stale"][self._columns] = True
        refresh(tables)


@jitable
def _log_evidence(
    prior: np.ndarray,
    claim: np.ndarray,
    scale: float,
    observed: np.ndarray,
    work: np.ndarray,
    normaliser: np.ndarray,
) -> float:
    """ln B(posterior) - ln B(prior), for the prior `prior + scale * claim`.

    The second term never changes, and is kept in `normaliser[0]`.
    """
    for row in range(len(work)):
        work[row] = prior[row] + scale * claim[row]
    if math.isnan(normaliser[0]):
        normaliser[0] = log_beta(work)
    for row in range(len(work)):
        work[row] += observed[row]
    return log_beta(work) - normaliser[0]


@compiled
def _free_energies(scope: _Scope, counts: np.ndarray) -> np.ndarray:
    """Equations 7.1 to 7.3, summed over columns."""
    energies, spare = np.zeros(len(scope.claims)), np.empty(len(counts))
    for column in range(len(scope.bounds) - 1):
        low, high = scope.bounds[column], scope.bounds[column + 1]
        prior, observed, work = scope.prior[low:high], counts[low:high], spare[low:high]
        if largest(observed) == 0:
            continue
        known = scope.normalisers[column]
        full = _log_evidence(prior, prior, 0.0, observed, work, known[-1:])
        reduced = 0.0
        for hypothesis in range(len(energies)):
            differs = hypothesis == 0  # neighbours often agree on a column, and share its evidence
            for entry in range(low, high):
                differs |= scope.claims[hypothesis, entry] != scope.claims[hypothesis - 1, entry]
            if differs:
                claim = scope.claims[hypothesis, low:high]
                reduced = _log_evidence(prior, claim, 1.0, observed, work, known[hypothesis:])
            energies[hypothesis] += full - reduced
    return energies


@compiled
def _weights(energies: np.ndarray) -> np.ndarray:
    weights = np.empty(len(energies))
    for index in range(len(energies)):
        weights[index] = -energies[index]
    softmax(weights, 1.0, weights)
    return weights
