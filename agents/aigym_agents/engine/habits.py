"""E, the prior over policies, and how it is learnt."""

import numpy as np

from aigym_agents.engine.model import Model


class Habits:
    """A policy gains a count each time that its actions are taken in a row, within a trial."""

    def __init__(self, model: Model, length: int) -> None:
        """`length` is the number of actions in a policy."""
        self._actions, self.length = len(model.actions), length
        policies = model.count_policies(length)
        self.replace(np.ones(policies) if model.E is None else model.E)
        self.restart()

    def replace(self, prior: np.ndarray) -> None:
        self._prior, self.counts = prior, prior.copy()
        self._logarithms: dict[int, np.ndarray] = {}

    def logarithms(self, steps: int) -> np.ndarray:
        """ln E, summed over whatever follows the first `steps` actions, up to a constant."""
        if steps not in self._logarithms:
            totals = self.counts.reshape(self._actions**steps, -1).sum(axis=1)
            with np.errstate(divide="ignore"):
                self._logarithms[steps] = np.log(totals)
        return self._logarithms[steps]

    def restart(self) -> None:
        self._latest = self._taken = 0
        self._waiting: dict[int, int] = {}

    def observe(self, action: int) -> None:
        self._latest = (self._latest * self._actions + action) % len(self.counts)
        self._taken += 1
        if self._taken >= self.length and self.counts[self._latest] > 0:
            self._waiting[self._latest] = self._waiting.get(self._latest, 0) + 1

    def learn(self, rate: float, forgetting: float) -> None:
        forget(self.counts, self._prior, forgetting)
        for policy, times in self._waiting.items():
            self.counts[policy] += rate * times
        self._waiting, self._logarithms = {}, {}


def forget(counts: np.ndarray, prior: np.ndarray, share: float) -> None:
    """a ← a₀ + (1 - share)(a - a₀), in place. The prior is never forgotten."""
    counts[:] = prior + (1 - share) * (counts - prior)
