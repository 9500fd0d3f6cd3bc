"""One run as a piece of work that any process can do, and that a later command can reuse."""

import dataclasses
import functools
import sys
import traceback
from pathlib import Path
from typing import Literal

import pydantic

from aigym.errors import AgentError, UsageError
from aigym.harness import inputs
from aigym.harness.job import Job
from aigym.harness.plain import digest
from aigym.harness.run import Run, play_run, settings_of
from aigym.registry import TASKS, TaskEntry, register_task

PROBE_EPISODES = 3

_loaded_digest = functools.cache(inputs.package_digest)


class Checkpoint(pydantic.BaseModel, frozen=True):
    format: Literal[1] = 1
    key: str
    run: Run
    used: inputs.Inputs | None = None
    probe: str = ""
    """A hash of the agent's settings, and of its actions in the first few episodes."""


@dataclasses.dataclass(frozen=True)
class Work:
    task: str
    entry: TaskEntry
    agent: str
    run: int
    seeds: range
    folder: str
    """Where users' modules are."""
    packages: dict[str, str]
    """The digest of each of our packages that takes part."""
    key: str
    earlier: Checkpoint | None = None
    """To be returned in place of a new run, if the agent still behaves as it did."""

    @property
    def users_modules(self) -> list[str]:
        targets = self.agent, self.entry.task
        return [t.partition(":")[0] for t in targets if ":" in t and not t.startswith("aigym.")]

    def failure(self, reason: str) -> str:
        return f"{self.agent} failed on {self.task}: {reason}"


def perform(work: Work) -> Checkpoint | str:
    """A failure comes back as one line, since users' exceptions may not survive pickling."""
    try:
        return _perform(work)
    except (Exception, SystemExit) as error:
        explained = isinstance(error, AgentError)
        cause = str(error) if isinstance(error, UsageError) else repr(error)
        frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
        harness = str(Path(__file__).parents[1])
        theirs = [frame for frame in frames if not frame.filename.startswith(harness)]
        near = [frame for frame in theirs if frame.filename.startswith(work.folder)] or theirs
        where = "".join(f" ({Path(f.filename).name}, line {f.lineno})" for f in near[-1:])
        return (str(error) if explained else work.failure(cause)) + where


def perform_on_cluster(work: Work) -> Checkpoint | str:
    """A cluster's workers outlive a command, so they may hold older code than the client's."""
    stale = [name for name, wanted in work.packages.items() if _loaded_digest(name) != wanted]
    if work.users_modules:
        stale += [path for path in inputs.changed() if Path(path).exists()]
    if stale:
        return work.failure(f"a worker has another version of {stale[0]}. Restart the workers.")
    return perform(work)


def _perform(work: Work) -> Checkpoint:
    if not work.users_modules:
        job = Job(work.agent, work.task, work.run)
        return Checkpoint(key=work.key, run=play_run(job, work.seeds))
    inputs.watch_reads()
    if work.folder not in sys.path:
        sys.path.insert(0, work.folder)
    if work.task not in TASKS:
        entry = work.entry
        register_task(work.task, entry.env_id, entry.world, entry.task, **entry.defaults)
    job = Job(work.agent, work.task, work.run)
    actions = [job.play(seed).actions.tolist() for seed in work.seeds[:PROBE_EPISODES]]
    probe = digest([settings_of(job), job.declared_steps, actions])
    if work.earlier and work.earlier.probe == probe:
        return work.earlier
    run = play_run(job, work.seeds)
    used = inputs.Inputs.so_far(*work.users_modules)
    return Checkpoint(key=work.key, run=run, used=used, probe=probe)
