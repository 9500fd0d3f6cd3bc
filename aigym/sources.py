"""A fingerprint of the code behind a module, so that caches notice edits to any part of it."""

import ast
import functools
import hashlib
import importlib.util
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def fingerprint(*module_names: str) -> str:
    """A hash of loaded modules and all that they import at the top, third parties aside."""
    packages = ("aigym", *(name.partition(".")[0] for name in module_names))
    digests: dict[str, bytes] = {}
    pending = list(module_names)
    while pending:
        name = pending.pop()
        module = sys.modules.get(name)
        path = getattr(module, "__file__", None) or ""
        if name in digests or module is None or not path.endswith(".py"):
            continue
        if name.startswith(packages) or not path.startswith(INSTALLED):
            digests[name], imported = _read(module, path)
            pending += imported
    return hashlib.sha256(b"".join(digests[name] for name in sorted(digests))).hexdigest()[:16]


@functools.cache
def _read(module: ModuleType, path: str) -> tuple[bytes, tuple[str, ...]]:
    source = Path(path).read_bytes()
    imported = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            parent = importlib.util.resolve_name(relative, module.__package__)
            imported += [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    return hashlib.sha256(source).digest(), tuple(imported)
