"""Runs agents on tasks in parallel, saving as it goes, and resumes from what was saved."""

import collections
import contextlib
import dataclasses
import functools
import math
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import pydantic

from aigym.errors import UsageError
from aigym.harness import inputs, storage, workers
from aigym.harness.agents import Entrant, fits, package_of, resolve
from aigym.harness.evaluation import SCALE, combine
from aigym.harness.plain import digest
from aigym.harness.result import Result
from aigym.harness.run import Run
from aigym.harness.work import Checkpoint, Work
from aigym.registry import TASKS
from aigym.settings import checked
from aigym.tasks.seeds import evaluation_seeds
from aigym.tasks.task import Task, get_task

MAX_JOBS = 1024
MAX_SAVED_EPISODES = 100_000
"""Over all the runs of one result."""
CHECKPOINTS = ".runs"

Progress = Callable[[int, int], None]
"""Called with the number of runs that have ended, and the number in all."""


@dataclasses.dataclass
class GridReport:
    results: list[Result] = dataclasses.field(default_factory=list)
    failures: list[str] = dataclasses.field(default_factory=list)
    replaced: list[Path] = dataclasses.field(default_factory=list)
    """Where the files went that new results displaced."""
    reused_runs: int = 0


@dataclasses.dataclass
class _Cell:
    """One agent on one task."""

    task: Task
    entrant: Entrant
    seeds: range
    runs: dict[int, Run] = dataclasses.field(default_factory=dict)

    @property
    def place(self) -> Path:
        return storage.place(self.task.name, self.entrant.name, self.seeds, self.task.episodes)

    @property
    def complete(self) -> bool:
        return len(self.runs) == self.entrant.runs


def run_grid(
    tasks: Sequence[str],
    agents: Sequence[str],
    out: str | Path,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    rerun: bool = False,
    costs: Mapping[tuple[str, str], float] | None = None,
    progress: Progress = lambda ended, total: None,
) -> GridReport:
    """Plays each agent on each of the tasks that it fits, with `random` and `oracle`.

    `costs` estimates the time of a (task, agent), so that long runs start first. Workers are
    spawned, so a script must call this under `if __name__ == "__main__"`.
    """
    jobs = workers.available_cores() if jobs is None else checked("jobs", jobs, int, (1, MAX_JOBS))
    grid = _Grid(_plan(tasks, agents, episodes, seed), Path(out))
    works = [work for work in grid.works() if rerun or not grid.reuse(work)]
    works = [dataclasses.replace(work, earlier=None) for work in works] if rerun else works
    costs = costs or {}
    # No result can be saved before its task's scale is known.
    works.sort(key=lambda w: (w.agent not in SCALE, -costs.get((w.task, w.agent), math.inf)))
    progress(0, len(works))
    if works:
        outcomes = (
            workers.on_this_machine(works, jobs)
            if scheduler is None
            else workers.on_cluster(works, scheduler)
        )
        with contextlib.closing(outcomes):
            for ended, (work, outcome) in enumerate(outcomes, 1):
                grid.receive(work, outcome)
                progress(ended, len(works))
    return grid.report


def _plan(
    tasks: Sequence[str], agents: Sequence[str], episodes: int | None, seed: int | None
) -> list[_Cell]:
    cells = []
    for task in map(get_task, dict.fromkeys(tasks)):
        seeds = evaluation_seeds(task.episodes if episodes is None else episodes, seed)
        for agent in dict.fromkeys([*SCALE, *agents]):
            if fits(agent, task.name) or not any(fits(agent, other) for other in tasks):
                cells.append(_Cell(task, resolve(agent, task), seeds))
    for cell in cells:
        if cell.entrant.runs * len(cell.seeds) > MAX_SAVED_EPISODES:
            raise UsageError(
                f"A saved result holds at most {MAX_SAVED_EPISODES:,} episodes over all its runs, "
                f"and {cell.entrant.name} would have {cell.entrant.runs * len(cell.seeds):,}."
            )
    return cells


class _Grid:
    def __init__(self, cells: Iterable[_Cell], out: Path) -> None:
        self.out = out
        self.report = GridReport()
        self.cells: dict[str, dict[str, _Cell]] = collections.defaultdict(dict)
        self.saved: set[Path] = set()
        self.failed: set[Path] = set()
        for cell in cells:
            self.cells[cell.task.name][cell.entrant.name] = cell
        if out.exists() and not out.is_dir():
            raise UsageError(f"{out} is a file, and results need a folder.")
        (out / CHECKPOINTS).mkdir(parents=True, exist_ok=True)

    def works(self) -> Iterable[Work]:
        package_digest = functools.cache(inputs.package_digest)
        libraries, folder = inputs.library_versions(), str(Path.cwd())
        for task, cells in self.cells.items():
            for agent, cell in cells.items():
                packages = {name: package_digest(name) for name in ("aigym", package_of(agent))}
                for run in range(cell.entrant.runs):
                    work = Work(task, TASKS[task], agent, run, cell.seeds, folder, packages, "")
                    home = folder if work.users_modules else ""
                    key = digest([repr(dataclasses.replace(work, folder=home)), libraries])
                    work = dataclasses.replace(work, key=key)
                    yield dataclasses.replace(work, earlier=self._valid_checkpoint(work))

    def _checkpoint_path(self, work: Work) -> Path:
        place = self.cells[work.task][work.agent].place
        return self.out / CHECKPOINTS / place.with_suffix(f".{work.run}")

    def _valid_checkpoint(self, work: Work) -> Checkpoint | None:
        try:
            found = Checkpoint.model_validate_json(self._checkpoint_path(work).read_bytes())
        except (FileNotFoundError, pydantic.ValidationError):
            return None
        valid = found.key == work.key and (found.used is None or found.used.unchanged())
        return found if valid else None

    def reuse(self, work: Work) -> bool:
        """A user's agent is first rebuilt and probed, unless building it means training it."""
        if not work.earlier or (work.users_modules and not work.earlier.run.counted_steps):
            return False
        self.receive(work, work.earlier)
        return True

    def receive(self, work: Work, outcome: Checkpoint | str) -> None:
        cells = self.cells[work.task]
        cell = cells[work.agent]
        if isinstance(outcome, str):
            if cell.place not in self.failed:
                self.report.failures.append(outcome)
            self.failed.add(cell.place)
            return
        if outcome == work.earlier:
            self.report.reused_runs += 1
        else:
            storage.write_atomically(self._checkpoint_path(work), outcome.model_dump_json())
        cell.runs[work.run] = outcome.run
        if all(cells[name].complete for name in SCALE):
            for each in cells.values():
                if each.complete and each.place not in self.saved:
                    self._save(each, *(cells[name].runs[0] for name in SCALE))

    def _save(self, cell: _Cell, random: Run, oracle: Run) -> None:
        runs = [cell.runs[run] for run in sorted(cell.runs)]
        result = combine(cell.task, cell.entrant, cell.seeds, runs, random, oracle)
        path = self.out / cell.place
        if path.exists() and not storage.holds(path, result):
            aside = self.out / storage.REPLACED / cell.place
            aside.parent.mkdir(parents=True, exist_ok=True)
            aside = path.rename(aside.with_suffix(f".{secrets.token_hex(4)}.json"))
            self.report.replaced.append(aside)
        storage.save(result, path)
        self.saved.add(cell.place)
        self.report.results.append(result)
