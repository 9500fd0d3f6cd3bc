"""A checked sequence of observations, and the actions between them."""

from typing import Any, NamedTuple

import numpy as np

from aigym.errors import UsageError

MAX_STEPS = 1_000_000
MAX_ACTIONS = 64


class Walk(NamedTuple):
    observations: np.ndarray
    """(steps,) each as an index into the sorted labels."""
    actions: np.ndarray
    """(steps - 1,)"""

    def part(self, first: int, last: int | None = None) -> "Walk":
        observations = self.observations[first:last]
        return Walk(observations, self.actions[first : first + len(observations) - 1])


def checked_walk(
    observations: Any, actions: Any, labels: np.ndarray | None = None
) -> tuple[Walk, np.ndarray]:
    """The walk and its labels, which are the distinct observations unless given."""
    seen = _vector("observations", observations)
    if not 1 <= len(seen) <= MAX_STEPS:
        raise UsageError(f"There must be 1 to {MAX_STEPS:,} observations, not {len(seen):,}.")
    taken = np.zeros(len(seen) - 1, np.int64) if actions is None else _vector("actions", actions)
    if len(taken) != len(seen) - 1:
        raise UsageError(
            f"An action leads from each observation to the next, so {len(seen):,} observations "
            f"need {len(seen) - 1:,} actions, not {len(taken):,}."
        )
    if taken.dtype.kind != "i" or ((taken < 0) | (taken >= MAX_ACTIONS)).any():
        raise UsageError(f"actions must be whole numbers from 0 to {MAX_ACTIONS - 1}.")
    if labels is None:
        labels = np.unique(seen)
    elif strangers := set(seen.tolist()) - set(labels.tolist()):
        raise UsageError(f"The graph has no state for the observation {min(strangers)!r}.")
    return Walk(np.searchsorted(labels, seen), taken), labels


def _vector(name: str, values: Any) -> np.ndarray:
    """Text or int64. Whole floats count as numbers, as tables are often read that way."""
    problem = UsageError(f"{name} must be one flat sequence, all whole numbers or all text.")
    try:
        items = values.tolist() if isinstance(values, np.ndarray) else list(values)
        vector = np.array(items)
    except (TypeError, ValueError):
        raise problem from None
    if vector.ndim != 1:
        raise problem
    # NumPy would turn a missing value among words into the word "nan".
    if vector.dtype.kind == "U" and all(isinstance(item, str) for item in items):
        return vector
    if vector.dtype.kind in "biuf" and np.isfinite(vector).all() and not (vector % 1).any():
        return vector.astype(np.int64)
    raise problem
