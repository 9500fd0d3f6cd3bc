"""A hash of all that numba would freeze into a function's machine code."""

import hashlib
import inspect
import sysconfig
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def fingerprint(function: Any) -> str:
    """Of its code as it stands in memory, the values that it reads, and likewise its callees'."""
    found = hashlib.sha256()
    for part in _described(function, (), set()):
        found.update(repr(part).encode())
    return found.hexdigest()


def _described(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """`names` are those that the code in hand uses, and so may read from a module."""
    if isinstance(value, types.ModuleType):
        if (value, names) not in seen:
            seen.add((value, names))
            read = [(name, vars(value)[name]) for name in names if name in vars(value)]
            yield from _described(tuple(read), names, seen)
    elif hasattr(value, "py_func"):  # compiled on its own
        yield sorted(map(_plain, value.targetoptions.items()))
        yield from _function(value.py_func, seen)
    elif isinstance(value, types.FunctionType):
        yield from _callee(value, seen)
    elif isinstance(value, tuple | list):
        yield type(value).__name__, getattr(value, "_fields", len(value))
        for item in value:
            yield from _described(item, names, seen)
    elif isinstance(value, np.ndarray | np.generic):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, type):  # such as an exception, a named tuple or an enumeration
        yield value.__qualname__, getattr(value, "_fields", ()), getattr(value, "__members__", ())
    else:
        yield _plain(value)


def _callee(function: Any, seen: set[Any]) -> Iterator[Any]:
    path = function.__code__.co_filename
    if registration := vars(function).get("_registration"):
        yield sorted(registration.arguments[1].items())
    elif path.startswith(_INSTALLED):
        yield function.__module__, function.__qualname__
        return
    elif Path(path).is_file():  # numba may hold another implementation, from the same file
        yield Path(path).read_bytes()
    yield from _function(function, seen)


def _function(function: Any, seen: set[Any]) -> Iterator[Any]:
    yield function.__module__, function.__qualname__  # cached code imports its module by name
    if function in seen:
        return
    seen.add(function)
    codes = list(_codes(function.__code__))
    names = tuple(dict.fromkeys(name for code in codes for name in code.co_names))
    for code in codes:
        yield (
            code.co_code,
            code.co_names,
            [_plain(c) for c in code.co_consts if not inspect.iscode(c)],
        )
    read = [(name, function.__globals__[name]) for name in names if name in function.__globals__]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    yield from _described((*read, *enclosed, function.__defaults__), names, seen)


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _codes(inner)


def _plain(value: Any) -> str:
    """Text that is the same in every process: sets in order, and no memory addresses."""
    if isinstance(value, set | frozenset):
        return repr(sorted(map(_plain, value)))
    if isinstance(value, tuple):
        return repr(list(map(_plain, value)))
    return repr(value).partition(" at 0x")[0]
