"""What a run depended on, so that a saved one is never reused after a change to any of it."""

import functools
import importlib.metadata
import importlib.util
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pydantic

from aigym.harness.plain import digest
from aigym.sources import INSTALLED

_LIBRARIES = ("gymnasium", "numba", "numpy", "scipy", "torch", "stable-baselines3", "sb3-contrib")
_VOLATILE = re.compile(r"^/(proc|sys|dev)/|__pycache__|\.nb[ic]$")
_QUOTED = re.compile(r"""(?<=["'])[^"'\n]{1,200}(?=["'])""")
_READ_NATIVELY = (".safetensors", ".h5", ".hdf5", ".keras", ".onnx", ".gguf")

_first_seen: dict[str, str] = {}
"""The stamp of each file when this process first read it, which is the version that it runs."""


def package_digest(package: str) -> str:
    """A hash of every file in one of our packages: code, settings and weights."""
    spec: Any = importlib.util.find_spec(package)
    root = Path(spec.origin).parent
    files = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    return digest(
        {name: digest(path.read_bytes()) for name, path in files.items() if _is_stable(name)}
    )


def library_versions() -> list[str]:
    found = (importlib.metadata.distributions(name=name) for name in _LIBRARIES)
    return [distribution.version for matches in found for distribution in matches]


class Inputs(pydantic.BaseModel, frozen=True):
    """All that a user's code drew on, as seen from the process that ran it."""

    stamps: dict[str, str]
    """Of the modules that were loaded and the files that were opened."""
    mentioned: str
    """A hash of what those modules name in quotes, and read without Python's `open`."""

    @classmethod
    def so_far(cls, *own_modules: str) -> "Inputs":
        """An installed library counts by its top module, but `own_modules`' packages in full."""
        own = {name.partition(".")[0] for name in own_modules}
        for name, module in list(sys.modules.items()):
            path = getattr(module, "__dict__", {}).get("__file__")
            whole = "." not in name or name.partition(".")[0] in own
            if isinstance(path, str) and (whole or not path.startswith(INSTALLED)):
                _note(path)
        stamps = {path: stamp for path, stamp in _first_seen.copy().items() if _stamp(path)}
        return cls(stamps=stamps, mentioned=_mentioned(stamps))

    def unchanged(self) -> bool:
        return not changed(self.stamps) and _mentioned(self.stamps) == self.mentioned


@functools.cache
def watch_reads() -> None:
    """From now on, notes each file that this process opens to read. It cannot be undone."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path, _, flags = arguments
            path = os.fsdecode(path)
            if "__pycache__" in path and path.endswith(".pyc"):
                cached = Path(path)
                path = str(cached.parent.with_name(cached.name.partition(".")[0] + ".py"))
            library_code = path.endswith(".py") and path.startswith(INSTALLED)
            if not flags & (os.O_WRONLY | os.O_CREAT) and not library_code:
                _note(path)

    sys.addaudithook(audit)


def changed(stamps: dict[str, str] = _first_seen) -> list[str]:
    """The files that differ from their stamps: by default, from when this process read them."""
    return [path for path, stamp in stamps.copy().items() if _stamp(path) != stamp]


def _note(path: str) -> None:
    path = str(Path(path).absolute())
    if _is_stable(path) and (stamp := _stamp(path)):
        _first_seen.setdefault(path, stamp)


def _is_stable(path: str) -> bool:
    return not _VOLATILE.search(path)


def _stamp(path: str | Path) -> str:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return ""
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return stamp if Path(path).is_file() else ""


def _mentioned(paths: Iterable[str]) -> str:
    """Environment variables, and weights in formats that native code opens."""
    ours = str(Path(__file__).parents[1]) + os.sep
    found = {}
    for source in (Path(p) for p in paths if p.endswith(".py")):
        if str(source).startswith((*INSTALLED, ours)):
            continue
        for text in set(_QUOTED.findall(source.read_text("utf-8", "replace"))):
            if text in os.environ:
                found[text] = os.environ[text]
            elif text.endswith(_READ_NATIVELY):
                name = re.sub(r"(\{.*\}|\*)+", "*", Path(text).name)
                near = Path(text).parent, source.parent, *source.parent.glob("*/")
                found |= {str(path): _stamp(path) for folder in near for path in folder.glob(name)}
    return digest(found)
