"""How this project compiles a function."""

import contextlib
import hashlib
import secrets
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from aigym.fingerprint import fingerprint
from aigym.interpreted import interpreted

Function = TypeVar("Function", bound=Callable[..., Any])

Record = Any
"""One record of a NumPy structured array, with its fields as attributes."""

# numba tells compiled functions apart by counters of the process. Cached code from two processes
# can then share a symbol, and one links to the other's callees. Random numbers cannot meet.
FunctionIdentity._unique_ids = iter(lambda: secrets.randbits(63), None)  # type: ignore[assignment]


class _SafeCache(FunctionCache):
    """numba's cache, with files of its own for each signature and each version of the code.

    numba's own key misses changes to a callee, or to a constant, in another file.
    numba numbers a function's signatures through one shared index. Two processes on a cold cache
    can take the same number, after which one signature runs the other's machine code.
    """

    def __init__(self, dispatcher: Any) -> None:
        super().__init__(dispatcher.py_func)
        self._dispatcher = dispatcher

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        key = sig, codegen.magic_tuple(), fingerprint(self._dispatcher)
        name = f"{self._impl.filename_base}-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}"
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)
        return key

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk should cost time, not the run
            super().save_overload(sig, data)


class _LinkedOnly(JITCodeLibrary):
    """The code of a function that only compiled code calls, each caller from a copy of its own.

    numba would optimise it and make machine code of it, and again at each level of calls above it.
    """

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # callers' copies come from this clone
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class _CalleeCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


_CALLEE = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "pipeline_class": _CalleeCompiler}


class _Registration:
    """Tells numba of a function, here and in any worker that gets it from a notebook or script."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self.arguments = function, options
        register_jitable(**options, **_CALLEE)(function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Registration, self.arguments


def _registered(function: Function, **options: Any) -> Function:
    vars(function)["_registration"] = _Registration(function, options)
    return function


def jitable(function: Function) -> Function:
    """Marks a plain function that compiled code may call. From Python it runs uncompiled.

    It may use what numba's nopython mode does, and call other `jitable` functions.
    """
    return _registered(function)


def inlined(function: Function) -> Function:
    """`jitable`, but pasted into each caller, for our hottest helpers.

    It counts no references, so it must neither allocate an array nor return one.
    """
    return _registered(function, forceinline=True, _nrt=False)


def compiled(function: Function, **options: Any) -> Function:
    """An entry point from Python, compiled on first use and cached on disk."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(Function, interpreted(function))
    options["no_cfunc_wrapper"] = True
    dispatcher: Any = numba.njit(**options)(function)
    with contextlib.suppress(RuntimeError):  # no folder can hold a cache
        dispatcher._cache = _SafeCache(dispatcher)
    return cast(Function, dispatcher)


def specialised(function: Any, *examples: Any) -> Callable[..., Any]:
    """A `compiled` function for arguments of exactly these types, at a third of the call cost."""
    if not hasattr(function, "compile"):  # NUMBA_DISABLE_JIT
        return function
    return function.compile(tuple(map(numba.typeof, examples)))
