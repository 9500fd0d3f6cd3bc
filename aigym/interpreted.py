"""Runs compiled functions as plain Python, under `NUMBA_DISABLE_JIT=1`, for debuggers and coverage.

numba reads a record's fields as attributes, and widens small integers and booleans before it adds
them. NumPy does neither, so records go in behind views that do.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def run(*arguments: Any, **keywords: Any) -> Any:
        with np.errstate(over="ignore"):  # the random stream wraps round by design
            return function(*map(_viewed, arguments), **keywords)

    return run


def _viewed(argument: Any) -> Any:
    if isinstance(argument, tuple) and hasattr(argument, "_make"):  # a named tuple of arrays
        return argument._make(map(_viewed, argument))
    return _widened(argument) if _is_structured(argument) else argument


def _is_structured(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.void) and value.dtype.names is not None


def _widened(value: Any) -> Any:
    if isinstance(value, np.void):
        return _Record(value)
    if isinstance(value, np.ndarray):
        return value.view(_Array)
    return value.item() if value.dtype.kind in "biu" and value.dtype != np.uint64 else value


class _Array(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        return _widened(super().__getitem__(index))


class _Record:
    def __init__(self, record: np.void) -> None:
        vars(self)["_record"] = record

    def __getattr__(self, name: str) -> Any:
        return _widened(self._record[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self._record[name] = value

    __getitem__, __setitem__ = __getattr__, __setattr__
