"""The two ways in which this project compiles a function."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from aigym.sources import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

Record = Any
"""One record of a NumPy structured array, with its fields as attributes."""

_fingerprint = functools.cache(fingerprint)


def jitable(function: Function) -> Function:
    """A plain function that compiled code may call. From Python it runs uncompiled."""
    return register_jitable(function)


def compiled(function: Function, *also_from: str, **options: Any) -> Function:
    """An entry point from Python, compiled on first use and cached on disk.

    numba's cache misses edits to a callee in another file. It names its files after the function,
    so the name takes a fingerprint of the module's imports, and of the modules in `also_from`.
    """
    function.__qualname__ += "_" + _fingerprint(function.__module__, *also_from)
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no folder can hold a cache
        return cast(Function, numba.njit(**options)(function))


def specialised(function: Any, *examples: Any) -> Callable[..., Any]:
    """A `compiled` function for arguments of exactly these types, at a third of the call cost."""
    return function.compile(tuple(map(numba.typeof, examples)))
