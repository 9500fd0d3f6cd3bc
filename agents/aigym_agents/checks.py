"""Checks of a user's arrays, whose errors name the array and the index."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aigym.errors import UsageError

MAX_STATES = 2**20
"""Of factors that are held jointly."""
MAX_POLICIES = 2**20
MAX_BELIEFS = 2**27
"""Probabilities in any one table of beliefs."""
LARGEST = 1e100
"""Far enough from overflow that no sum over a plan, times any precision, can reach it."""
_TOLERANCE = 1e-5  # admits arrays that were normalised in single precision


def refuse_above(limit: int, count: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise UsageError(f"{count:,} {what} are too many. The limit is {limit:,}. {advice}".strip())


def require_shape(name: str, array: np.ndarray, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise UsageError(f"{name} has shape {array.shape}, but the model needs {shape}.")


def checked_index(name: str, value: Any, size: int) -> int:
    try:
        index = operator.index(value)
    except TypeError:
        index = -1
    if not 0 <= index < size:
        raise UsageError(f"{name} must be a whole number from 0 to {size - 1}, not {value!r}.")
    return index


def checked_numbers(name: str, values: Any) -> np.ndarray:
    """A read-only copy."""
    try:
        if isinstance(values, np.ndarray) and values.dtype.kind == "c":
            raise TypeError  # NumPy would only warn, and drop the imaginary parts
        array = np.array(values, float)
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"{name} must be a rectangular array of numbers.") from None
    if array.ndim == 0 or array.size == 0:
        raise UsageError(f"{name} must be an array of numbers, not {values!r}.")
    if not -LARGEST <= array.min() <= array.max() <= LARGEST:  # which a NaN fails too
        refuse_entry(name, array, ~(abs(array) <= LARGEST), f"but must be within ±{LARGEST:g}")
    array.flags.writeable = False
    return array


def checked_weights(name: str, values: Any) -> np.ndarray:
    array = checked_numbers(name, values)
    refuse_entry(name, array, array < 0, "but cannot be negative")
    return array


def checked_counts(name: str, values: ArrayLike) -> np.ndarray:
    array = checked_weights(name, values)
    totals = array.sum(axis=0)
    refuse_entry(name, totals, totals == 0, "but needs an entry above zero", columns=True)
    return array


def checked_probabilities(name: str, values: ArrayLike) -> np.ndarray:
    array = checked_weights(name, values)
    totals = array.sum(axis=0)
    refuse_entry(name, totals, abs(totals - 1) > _TOLERANCE, "not to 1", columns=True)
    return array


def refuse_entry(
    name: str, values: np.ndarray, wrong: np.ndarray, why: str, columns: bool = False
) -> None:
    """Names the first entry, or column total, that is `wrong`."""
    if wrong.any():
        index = tuple(np.argwhere(wrong)[0])
        place = ", ".join([":"] * columns + list(map(str, index)))
        verb = "sums to" if columns else "is"
        raise UsageError(f"{name}[{place}] {verb} {values[index]:.6g}, {why}.")


def listed(name: str, given: Any, like: list[Any] | None = None) -> list[Any]:
    """`given` as a list as long as `like`, for which None stands for a list of None."""
    if given is None and like is not None:
        return [None] * len(like)
    object_array = isinstance(given, np.ndarray) and given.dtype == object  # as in pymdp.legacy
    if not (isinstance(given, list | tuple | range) or object_array) or len(given) == 0:
        raise UsageError(f"{name} must be a list, even if it has only one item.")
    if like is not None and len(given) != len(like):
        raise UsageError(f"{name} has {len(given)} items, but the model needs {len(like)}.")
    return list(given)
