"""What the open worlds' yardsticks share."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


def informed(factory: Function) -> Function:
    """Marks a function that builds an agent as one that gets `briefing.model`."""
    factory.informed = True  # type: ignore[attr-defined]
    return factory


class Tables:
    """A base for constants, which the copies of an agent can share."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


@functools.lru_cache(maxsize=16)
def subsets(items: int, size: int) -> np.ndarray:
    """(sets, size): every choice of `size` different numbers below `items`."""
    sets = np.fromiter(itertools.combinations(range(items), size), (np.intp, (size,)))
    sets.flags.writeable = False
    return sets


def normalised(weights: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """`weights` scaled to sum to 1. In a world that refutes every hypothesis, `fallback`."""
    total = weights.sum()
    return weights / total if total > 0 else fallback
