"""Checks on the arrays that callers pass to compiled code, which makes none of its own."""

import math
from typing import Any

import numpy as np

from aigym.errors import UsageError

Shape = tuple[int | None, ...]


def checked_array(
    name: str, values: Any, kind: type, shape: Shape, limits: tuple[float, float] = (0, math.inf)
) -> np.ndarray:
    """`values` as a contiguous array of `kind`, int or float, within its inclusive limits.

    None in `shape` allows any length.
    """
    try:
        array = np.asarray(values)
    except ValueError:
        raise UsageError(f"{name} must be an array, with rows of one length.") from None
    if array.size and array.dtype.kind not in ("iu" if kind is int else "biuf"):
        numbers = "whole numbers" if kind is int else "numbers"
        raise UsageError(f"{name} must hold {numbers}, not {array.dtype}.")
    sides = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(wanted not in (None, side) for wanted, side in sides):
        wanted = str(shape).replace("None", "any")
        raise UsageError(f"{name} must have shape {wanted}, not {array.shape}.")
    outside = array[~((limits[0] <= array) & (array <= limits[1]))]
    if len(outside):
        raise UsageError(f"{name} must be from {limits[0]:,} to {limits[1]:,}, not {outside[0]}.")
    return np.ascontiguousarray(array, kind)
