"""One run of one agent, as a piece of work that any process can do."""

import dataclasses
import functools
import importlib.metadata
import importlib.util
import pickle
import sys
import traceback
from pathlib import Path
from typing import Any

from aigym.errors import AgentError, UsageError
from aigym.harness.entrants import resolve
from aigym.harness.job import Job
from aigym.harness.run import Run, play_run
from aigym.harness.storage.plain import digest

_LIBRARIES = ("gymnasium", "numba", "numpy", "scipy")
_OUR_FILES = (".py", ".toml", ".json", ".safetensors")


@dataclasses.dataclass(frozen=True)
class Work:
    agent: str
    task: str
    """Their names, for messages."""
    run: int
    seeds: range
    parcel: bytes
    """The task and the agent. A worker can unpack them only once it looks in `folder`."""
    folder: str
    packages: dict[str, str]
    """The digest of each of our packages that takes part."""

    def __str__(self) -> str:
        return f"{self.agent} on {self.task}"

    def failure(self, reason: str) -> str:
        return f"{self.agent} failed on {self.task}: {reason}"


@functools.cache
def package_digest(package: str) -> str:
    """A hash of one of our packages: code, settings and weights, whatever their line endings."""
    spec: Any = importlib.util.find_spec(package)
    root = Path(spec.origin).parent
    paths = (path for path in root.rglob("[!.]*") if path.suffix in _OUR_FILES)
    contents = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    return digest({name: digest(data.replace(b"\r\n", b"\n")) for name, data in contents.items()})


def library_versions() -> list[str]:
    return list(map(importlib.metadata.version, _LIBRARIES))


def perform(work: Work) -> Run | str:
    """A failure comes back as one line, since users' exceptions may not survive pickling."""
    try:
        for package, wanted in work.packages.items():
            if package_digest(package) != wanted:
                return work.failure(f"its worker has another version of {package}.")
        if work.folder not in sys.path:
            sys.path.insert(0, work.folder)
        task, agent = pickle.loads(work.parcel)
        return play_run(Job(resolve(agent, task, work.agent), task, work.run), work.seeds)
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, UsageError) else repr(error)
        frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
        harness = str(Path(__file__).parents[2])
        theirs = [frame for frame in frames if not frame.filename.startswith(harness)]
        near = [frame for frame in theirs if frame.filename.startswith(work.folder)] or theirs
        where = "".join(f" ({Path(f.filename).name}, line {f.lineno})" for f in near[-1:])
        return (str(error) if isinstance(error, AgentError) else work.failure(cause)) + where
