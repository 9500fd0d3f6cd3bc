"""Runs agents on tasks in parallel, saving as it goes, and resumes from what was saved."""

import contextlib
import dataclasses
import math
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import loky
import pydantic

from aigym.errors import AgentError, UsageError
from aigym.harness import storage
from aigym.harness.evaluation import combine, scale_agents
from aigym.harness.run import Run
from aigym.harness.storage.result import Result
from aigym.harness.sweep import workers
from aigym.harness.sweep.plan import LineUp, Match, plan
from aigym.harness.sweep.work import Work, package_digest
from aigym.settings import checked

MAX_JOBS = 1024
CHECKPOINTS = ".runs"

Progress = Callable[[int, int, Sequence[str]], None]
"""Called with the runs that have ended, the number in all, and the names of those running."""


@dataclasses.dataclass
class Report:
    results: list[Result] = dataclasses.field(default_factory=list)
    failures: list[str] = dataclasses.field(default_factory=list)
    replaced: list[Path] = dataclasses.field(default_factory=list)
    """Where the files went that new results displaced."""
    reused_runs: int = 0


class Checkpoint(pydantic.BaseModel, frozen=True):
    key: str
    run: Run


def sweep(
    line_ups: Iterable[LineUp],
    out: str | Path,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    resume: bool = False,
    rerun: bool = False,
    costs: Mapping[tuple[str, str], float] | None = None,
    progress: Progress = lambda ended, total, running: None,
) -> Report:
    """Plays each task's agents, with `random` and `oracle`, and saves their results in `out`.

    Args:
        episodes, seed: as for `evaluate`.
        jobs: worker processes. By default, one a core.
        scheduler: the address of a Dask cluster, to use instead.
        timeout: the seconds after which a run is given up.
        resume: reuse the saved runs of users' agents and tasks. Those of ours are reused anyway,
            as long as our packages are unchanged.
        rerun: reuse none.
        costs: the likely seconds of each (task, agent), so that long runs start first.
    """
    jobs = loky.cpu_count() if jobs is None else checked("jobs", jobs, int, (1, MAX_JOBS))
    timeout = timeout if timeout is None else checked("timeout", timeout, float, (0.001, 1e9))
    package_digest.cache_clear()
    tables = plan(line_ups, episodes, seed)
    everything = [
        (match, match.work(run))
        for matches in tables
        for match in matches.values()
        for run in range(match.entrant.runs)
    ]
    folder = _Folder(Path(out), tables)
    pending = [
        (match, work)
        for match, work in everything
        if rerun or not (resume or match.all_ours) or not folder.reuse(match, work)
    ]

    def urgency(match: Match, work: Work) -> tuple[bool, float]:
        """No result can be saved before its task's scale is known."""
        cost = (costs or {}).get((match.task.name, work.agent), math.inf)
        return work.agent in scale_agents(match.task), cost

    works = [work for _, work in sorted(pending, key=lambda pair: urgency(*pair), reverse=True)]
    matches = {id(work): match for match, work in pending}

    def announce(running: Sequence[Work]) -> None:
        progress(len(works) - len(matches), len(works), list(dict.fromkeys(map(str, running))))

    if works:
        outcomes = (
            workers.on_this_machine(works, jobs, timeout, announce)
            if scheduler is None
            else workers.on_cluster(works, scheduler, timeout, announce)
        )
        with contextlib.closing(outcomes):
            for work, outcome in outcomes:
                folder.receive(matches.pop(id(work)), work, outcome)
    return folder.report


class _Folder:
    """Saves each run as it comes in, and each result once it is whole."""

    def __init__(self, out: Path, tables: Iterable[dict[str, Match]]) -> None:
        if out.exists() and not out.is_dir():
            raise UsageError(f"{out} is a file, and results need a folder.")
        (out / CHECKPOINTS).mkdir(parents=True, exist_ok=True)
        self.out, self.report = out, Report()
        self._table_of = {match: table for table in tables for match in table.values()}
        self._settled: set[Match] = set()

    def reuse(self, match: Match, work: Work) -> bool:
        path, key = match.checkpoint(work)
        try:
            found = Checkpoint.model_validate_json((self.out / CHECKPOINTS / path).read_bytes())
        except (FileNotFoundError, pydantic.ValidationError):
            return False
        if found.key == key:
            self.report.reused_runs += 1
            self._add(match, work, found.run)
        return found.key == key

    def receive(self, match: Match, work: Work, outcome: Run | str) -> None:
        if isinstance(outcome, Run):
            path, key = match.checkpoint(work)
            saved = Checkpoint(key=key, run=outcome).model_dump_json()
            storage.write_atomically(self.out / CHECKPOINTS / path, saved)
            self._add(match, work, outcome)
        elif match not in self._settled:  # one line for all of its runs
            self._settled.add(match)
            self.report.failures.append(outcome)

    def _add(self, match: Match, work: Work, run: Run) -> None:
        match.runs[work.run] = run
        table = self._table_of[match]
        if all(table[name].complete for name in scale_agents(match.task)):
            scale = {name: table[name].runs[0] for name in scale_agents(match.task)}
            for each in table.values():
                if each.complete and each not in self._settled:
                    self._save(each, scale)

    def _save(self, match: Match, scale: Mapping[str, Run]) -> None:
        runs = [match.runs[run] for run in sorted(match.runs)]
        self._settled.add(match)
        try:
            result = combine(match.task, match.entrant.name, match.seeds, runs, scale)
        except AgentError as error:
            self.report.failures.append(str(error))
            return
        place = storage.place(result, match.task.episodes)
        path = self.out / place
        if path.exists() and not storage.holds(path, result, timing=False):
            aside = self.out / storage.REPLACED / place
            aside.parent.mkdir(parents=True, exist_ok=True)
            aside = path.rename(aside.with_suffix(f".{secrets.token_hex(4)}.json"))
            self.report.replaced.append(aside)
        storage.save(result, path, overwrite=True)
        self.report.results.append(result)
