"""The steps of the trial in hand, kept for smoothing and learning."""

import math
from typing import Any

import numpy as np

from aigym.errors import UsageError
from aigym_agents.checks import MAX_BELIEFS, refuse_above
from aigym_agents.engine import learning
from aigym_agents.engine.core import Core
from aigym_agents.engine.outcomes import STAY

_KEPT_FLOATS, _KEPT_STEPS = 2**22, 32
"""A trial that outgrows both of these forgets its older half, once that has been counted."""


class Trial:
    def __init__(self, core: Core, learns: bool, recovers: bool) -> None:
        self.core, self.learns, self.recovers = core, learns, recovers
        sizes = core.layout.model.outcomes
        self._beliefs = np.zeros((8, core.layout.size))
        self._events = np.zeros((8, 1 + len(sizes)), np.int64)
        self._vectors = np.zeros((8, sum(sizes)))
        self.belief = self._beliefs[:1]
        """(1, belief): the latest."""
        self.restart()

    @property
    def waiting(self) -> bool:
        """Whether there are steps to count."""
        return self.learns and self._counted < self.steps

    def restart(self) -> None:
        self.steps = self._counted = 0

    def add(self, before: np.ndarray, event: list[int], vectors: np.ndarray | None) -> float:
        """Takes a step from the (1, belief) `before`, and returns ln P(its outcomes)."""
        if self.steps == len(self._beliefs):
            self._make_room()
        step = self.steps
        self._events[step] = event
        if vectors is not None:
            self._vectors[step] = vectors
        log_evidence = self.core.infer(before, self._events, self._vectors, self._beliefs, step)
        self.steps, self.belief = step + 1, self._beliefs[step : step + 1]
        if log_evidence == -math.inf and self.recovers:
            self._recover(before, event, step)
        return log_evidence

    def count(self, rate: float) -> None:
        """Adds the waiting steps to the counts."""
        self._smooth(self._counted, rate)
        self._counted = self.steps

    def smoothed(self, steps: int) -> np.ndarray:
        """(steps, belief): the latest steps, each in the light of those after it."""
        if steps > self.steps:
            raise UsageError(f"A trial this long keeps only its last {self.steps:,} steps.")
        return self._smooth(self.steps - steps, 0.0)

    def _smooth(self, first: int, rate: float) -> np.ndarray:
        core, out = self.core, np.empty((self.steps - first + 1, self._beliefs.shape[1]))
        learning.smooth(
            core.wiring,
            core.tables,
            core.work,
            self._beliefs,
            self._events,
            self._vectors,
            first,
            rate,
            out,
        )
        return out[1:]

    def _recover(self, before: np.ndarray, event: list[int], step: int) -> None:
        """Infers again, knowing nothing of the factors behind the impossible outcomes."""
        core, stored = self.core, self._events[step]
        parents = core.layout.model.A_dependencies
        doubted = {f for m in np.flatnonzero(stored[1:] != event[1:]) for f in parents[m]}
        predicted = core.updated(before, event[0])
        core.layout.forget(predicted[0], doubted)
        stored[:] = [STAY, *event[1:]]
        core.infer(predicted, self._events, self._vectors, self._beliefs, step)
        stored[0] = event[0]

    def _make_room(self) -> None:
        arrays: list[Any] = [self._beliefs, self._events, self._vectors]
        size, half = sum(array.size for array in arrays), self.steps // 2
        is_long = size > _KEPT_FLOATS and self.steps >= _KEPT_STEPS
        if is_long and (self._counted > half or not self.learns):
            for array in arrays:
                array[:half] = array[half:]
            self.steps, self._counted = half, self._counted - half
        else:
            refuse_above(MAX_BELIEFS, 2 * self._beliefs.size, "beliefs that wait for learn()")
            self._beliefs, self._events, self._vectors = (np.concatenate([a, a]) for a in arrays)
