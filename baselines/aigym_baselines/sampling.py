"""Random draws for batched agents. Each lane has its own, so no episode depends on its batch."""

from collections.abc import Sequence

import numpy as np

_STEPS_AT_ONCE = 64


class Draws:
    def __init__(self, rngs: Sequence[np.random.Generator], count: int) -> None:
        self.rngs, self.shape = rngs, (_STEPS_AT_ONCE, count)
        self.ready: list[np.ndarray] = []

    def take(self) -> np.ndarray:
        """One step's (lanes, count), uniform from 0 to 1."""
        if not self.ready:
            self.ready = list(np.stack([rng.random(self.shape) for rng in self.rngs], axis=1))[::-1]
        return self.ready.pop()


def gumbel(uniform: np.ndarray) -> np.ndarray:
    """With this noise added, the largest logit is a draw from their softmax."""
    return -np.log(-np.log1p(-uniform))
