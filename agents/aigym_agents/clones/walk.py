"""Checked sequences of observations, and the actions between them."""

import contextlib
import math
import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from aigym.errors import UsageError

MAX_STEPS = 1_000_000
MAX_ACTIONS = 64
BREAK = -1
"""In place of an action, between the end of one sequence and the start of the next."""


class Walk(NamedTuple):
    """One sequence, or several end to end."""

    observations: np.ndarray
    """(steps,) each as an index into the sorted labels."""
    actions: np.ndarray
    """(steps - 1,)"""

    def part(self, first: int, last: int | None = None) -> "Walk":
        observations = self.observations[first:last]
        return Walk(observations, self.actions[first : first + len(observations) - 1])

    @property
    def ends(self) -> np.ndarray:
        """(sequences,) the step after each one's last."""
        return np.append(np.flatnonzero(self.actions == BREAK) + 1, len(self.observations))


def checked_walk(
    observations: Any, actions: Any, labels: np.ndarray | None = None
) -> tuple[Walk, np.ndarray]:
    """The walk and its labels, which are the distinct observations unless given.

    `observations` is one sequence or a list of them, and `actions` is likewise, or None.
    """
    sequences = items_of("observations", observations)
    several = are_sequences(sequences)
    if not several:
        sequences, actions = [sequences], [actions]
    moves = [None] * len(sequences) if actions is None else items_of("actions", actions)
    if len(moves) != len(sequences):
        raise UsageError(
            f"{len(sequences):,} sequences need as many lists of actions, not {len(moves):,}."
        )
    items, taken = [], []
    for number, (sequence, own) in enumerate(zip(sequences, moves, strict=True)):
        where = f"[{number}]" if several else ""
        steps = items_of(f"observations{where}", sequence)
        items += steps
        if not steps or len(items) > MAX_STEPS:
            size = f"observations{where} is empty" if not steps else f"there are {len(items):,}"
            raise UsageError(f"There must be 1 to {MAX_STEPS:,} observations, but {size}.")
        taken += [_checked_actions(f"actions{where}", own, len(steps)), np.array([BREAK])]
    seen = as_labels("observations", items)
    if labels is None:
        labels = np.unique(seen)
    elif strangers := set(seen.tolist()) - set(labels.tolist()):
        raise no_state_for(min(strangers))
    return Walk(np.searchsorted(labels, seen), np.concatenate(taken[:-1])), labels


def no_state_for(observation: Any) -> UsageError:
    return UsageError(f"The graph has no state for the observation {observation!r}.")


def items_of(name: str, values: Any) -> list[Any]:
    try:
        return list(values.tolist() if isinstance(values, np.ndarray) else values)
    except TypeError:
        raise _not_flat(name) from None


def are_sequences(items: list[Any]) -> bool:
    """Text counts as one observation."""
    first = items[0] if items else None
    is_scalar = isinstance(first, str | bytes) or getattr(first, "ndim", 1) == 0
    return isinstance(first, Iterable) and not is_scalar


def as_labels(name: str, items: list[Any]) -> np.ndarray:
    """Text or whole numbers. Whole floats count as numbers, as tables are often read that way.

    Labels that NumPy's own types would merge, such as those from 2⁶³ up, stay Python objects.
    """
    try:
        vector = np.array(items)
    except (TypeError, ValueError):
        raise _not_flat(name) from None
    if vector.ndim == 1 and vector.dtype.kind in "bi":
        return vector.astype(np.int64)
    if items and all(isinstance(item, str) for item in items):
        return vector if vector.tolist() == items else np.array(items, object)
    if not all(map(_is_whole, items)):
        raise _not_flat(name)
    whole = [int(item) for item in items]
    with contextlib.suppress(OverflowError):
        return np.array(whole, np.int64)
    return np.array(whole, object)


def _is_whole(item: Any) -> bool:
    return isinstance(item, numbers.Real) and item not in (math.inf, -math.inf) and item % 1 == 0


def _checked_actions(name: str, actions: Any, steps: int) -> np.ndarray:
    if actions is None:
        return np.zeros(steps - 1, np.int64)
    taken = as_labels(name, items_of(name, actions))
    if len(taken) != steps - 1:
        raise UsageError(
            f"{name} must lead from each observation to the next, so {steps:,} observations "
            f"need {steps - 1:,} actions, not {len(taken):,}."
        )
    if taken.dtype.kind != "i" or ((taken < 0) | (taken >= MAX_ACTIONS)).any():
        raise UsageError(f"{name} must be whole numbers from 0 to {MAX_ACTIONS - 1}.")
    return taken


def _not_flat(name: str) -> UsageError:
    return UsageError(
        f"{name} must be one flat sequence or a list of them, all whole numbers or all text."
    )
