"""Errors that a user can cause, and the look-ups that raise them."""

import difflib
import importlib
import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

DISTRIBUTION = "active-inference-gym"
EXTRAS = {
    "rl": ("torch", "stable_baselines3", "sb3_contrib"),
    "torch": ("torch",),
    "llm": ("openai",),
    "jax": ("jax",),
    "play": ("pygame",),
    "cluster": ("distributed",),
    "datasets": ("minari", "h5py"),
}


class UsageError(ValueError):
    """Bad input. The command line prints it as one line and exits with status 2."""


class AgentError(RuntimeError):
    """An agent raised or returned a bad action. The message says where."""


def unknown(kind: str, name: object, known: Iterable[str]) -> UsageError:
    """The error for a name that is not among `known`, with the nearest match."""
    names = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in names}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return UsageError(f"Unknown {kind} {name!r}.{hint} Known: {', '.join(names) or 'none'}.")


def has_extra(extra: str) -> bool:
    return all(importlib.util.find_spec(module) for module in EXTRAS[extra])


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise UsageError(f'{purpose} needs an extra: pip install "{DISTRIBUTION}[{extra}]"')


def load(target: str) -> Any:
    """The object that a `module:name` string names."""
    module_name, _, name = target.partition(":")
    module = importlib.import_module(module_name)
    if not hasattr(module, name):
        public = (candidate for candidate in vars(module) if not candidate.startswith("_"))
        raise unknown(f"name in {module_name}:", name, public)
    return getattr(module, name)


def import_users(module: str, raises: type[Exception] = UsageError) -> None:
    """Imports a module that is installed or in the working folder. Its own error `raises`."""
    if not all(part.isidentifier() for part in module.split(".")) or module.endswith(".py"):
        raise UsageError(f"{module!r} names no module. It must read module:name, with no .py.")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    importlib.invalidate_caches()  # the file may be newer than Python's listing of the folder
    try:
        importlib.import_module(module)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise UsageError(f"No module {module!r} is installed or in {Path.cwd()}.") from None
        raise raises(f"Importing {module} raised {type(error).__name__}: {error}") from error
