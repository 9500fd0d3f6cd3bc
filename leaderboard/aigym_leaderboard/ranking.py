"""Sorts results into boards of those that are comparable, and ranks each board and suite."""

import collections
import dataclasses
import functools
import json
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np

from aigym.errors import UsageError, unknown
from aigym.harness.storage import folder_name, folder_of, statistics
from aigym.harness.storage.plain import plain_settings
from aigym.harness.storage.result import KNOWLEDGE, Result
from aigym.harness.storage.statistics import Estimate
from aigym.registry import TASKS
from aigym.roster import YARDSTICKS, family
from aigym.settings import checked
from aigym.suites import RANKED, Suite
from aigym.tasks.lookup import get_task, registered
from aigym.tasks.task import Task

NEARLY = 0.9
SMALL_BUDGET = 100_000
MAX_AGENTS = 500
"""On one board, where every pair is compared."""


@dataclasses.dataclass(frozen=True)
class Cut:
    """Keeps the yardsticks, and agents that had at most this knowledge and these training steps."""

    knowledge: str | None = None
    budget: float | None = None

    @classmethod
    def of(cls, knowledge: str | None, budget: float | None) -> "Cut":
        if knowledge not in (None, *KNOWLEDGE):
            raise unknown("knowledge", knowledge, KNOWLEDGE)
        return cls(
            knowledge, budget if budget is None else checked("budget", budget, float, (0, 10**15))
        )

    def __str__(self) -> str:
        limits = [f"{self.knowledge} knowledge"] * bool(self.knowledge)
        if self.budget is not None:
            limits.append(f"{self.budget:,.0f} training steps")
        return f"only agents with at most {' and '.join(limits)}" if limits else ""

    def keeps(self, result: Result) -> bool:
        known = KNOWLEDGE.index(result.knowledge) <= KNOWLEDGE.index(self.knowledge or "informed")
        within = self.budget is None or (
            result.training_known and result.training_steps <= self.budget
        )
        return result.agent in YARDSTICKS or (known and within)


WHOLE = Cut()


@dataclasses.dataclass(frozen=True, order=True)
class Rank:
    """The places that an entry could hold, counting only the differences that are significant."""

    best: int
    worst: int

    def __str__(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best}–{self.worst}"


@dataclasses.dataclass(frozen=True)
class Entry:
    """A row of a table: one agent on a board, or one line-up on a suite."""

    name: str
    results: list[Result]
    """One for each task."""
    stored: bool
    beats: frozenset[str]
    """The entries that it is significantly ahead of."""

    @property
    def family(self) -> str:
        return family(self.results[0].agent)

    def within(self, cut: Cut) -> bool:
        return all(map(cut.keeps, self.results))


def ranks(entries: Sequence[Entry], cut: Cut = WHOLE) -> dict[str, Rank]:
    """Of the entries within the cut, among themselves."""
    kept = {entry.name: entry.beats for entry in entries if entry.within(cut)}
    return {
        name: Rank(1 + sum(name in own for own in kept.values()), len(kept) - len(beats & {*kept}))
        for name, beats in kept.items()
    }


def _beaten(estimates: Mapping[str, Estimate]) -> dict[str, frozenset[str]]:
    return {
        name: frozenset(
            other
            for other, theirs in estimates.items()
            if own.value > theirs.value and (own - theirs).is_positive()
        )
        for name, own in estimates.items()
    }


@dataclasses.dataclass(frozen=True, eq=False)
class Board:
    """Results that share a task, its version and settings, their seeds and their yardsticks."""

    rows: list[Entry]
    definition: Task | None
    """The task as it was played, if we know it."""

    @property
    def example(self) -> Result:
        return self.rows[0].results[0]

    @property
    def task(self) -> str:
        return self.example.task

    @functools.cached_property
    def results(self) -> dict[str, Result]:
        return {row.name: row.results[0] for row in self.rows}

    @property
    def has_shares(self) -> bool:
        """Whether `reference` played, and did better than random."""
        reference = self.results.get("reference")
        top = reference.returns.mean(axis=0) if reference else None
        return statistics.has_scale(self.example.random_returns, top)

    def share(self, result: Result) -> Estimate:
        """(agent - random) / (reference - random), on mean returns."""
        scale = result.random_returns, self.results["reference"].returns.mean(axis=0)
        return statistics.normalised(result.return_estimate(), *scale, result.seed_set)

    def share_by_run(self, result: Result) -> np.ndarray:
        """(runs,)"""
        random, top = result.random_returns.mean(), self.results["reference"].returns.mean()
        return (result.returns.mean(axis=1) - random) / (top - random)

    @functools.cached_property
    def solved_by(self) -> list[str]:
        """The general agents that tie or beat `reference`.

        A wide interval would tie with anything. So only the luck of episodes counts, and the
        share itself must be at least `NEARLY`.
        """
        if not self.has_shares:
            return []
        reference = self.results["reference"].return_estimate()
        return [
            agent
            for agent, result in self.results.items()
            if result.knowledge == "general"
            and agent not in YARDSTICKS
            and self.share(result).value >= NEARLY
            and not (reference - result.return_estimate(over_runs=False)).is_positive()
        ]


@dataclasses.dataclass(frozen=True)
class Standing(Entry):
    shares: list[float]
    mean: Estimate
    """Of the shares of the reference."""
    interquartile_mean: float


@dataclasses.dataclass(frozen=True)
class Overall:
    suite: Suite
    boards: list[Board]
    standings: list[Standing]
    cut: Cut

    @property
    def unsolved(self) -> list[str]:
        return [board.example.label for board in self.boards if not board.solved_by]

    def contenders(self, cut: Cut = WHOLE) -> list[Standing]:
        """The entries within the cut that are neither yardsticks nor controls, best first."""
        entries = (s for s in self.standings if s.family not in ("yardstick", "control"))
        return [each for each in entries if each.within(cut)]

    def leader(self, cut: Cut = WHOLE) -> Standing | None:
        return next(iter(self.contenders(cut)), None)


@dataclasses.dataclass(frozen=True)
class Leaderboard:
    boards: list[Board]
    overalls: list[Overall]
    """One for each suite and set of seeds on which the whole suite was played."""


def is_current(result: Result) -> bool:
    """Whether it was played on a registered task, as that task stands today."""
    known = result.task in TASKS and not result.task_settings
    return known and result.task_version == registered(result.task).version


def is_official(result: Result) -> bool:
    current = is_current(result) and result.official_seeds
    return current and len(result.seeds) == registered(result.task).episodes


def board_key(result: Result) -> Hashable:
    """Other yardsticks on the same seeds would mean that the task changed, or that a file did."""
    yardsticks = result.random_returns, result.oracle_returns
    scale = (tuple(each.round(6)) for each in yardsticks if each is not None)
    settings = json.dumps(result.task_settings, sort_keys=True)
    return result.task, result.task_version, settings, result.seed_set, *scale


def rank(
    results: Iterable[Result],
    stored: Iterable[Result] = (),
    suites: Iterable[Suite] = RANKED,
    cut: Cut = WHOLE,
    tasks: Iterable[Task] = (),
) -> Leaderboard:
    """A stored result gives way to another of the same name on its board.

    `tasks` are any that were played and may not be registered.
    """
    known = {folder_of(task): task for task in tasks}
    groups: dict[Hashable, dict[str, tuple[Result, bool]]] = collections.defaultdict(dict)
    for source, is_stored in ((results, False), (stored, True)):
        for result in filter(cut.keeps, source):
            groups[board_key(result)].setdefault(result.agent, (result, is_stored))
    suites = list(suites)
    ranked = [task for suite in suites for task in suite.tasks if isinstance(task, str)]
    order = {task: place for place, task in enumerate(dict.fromkeys([*ranked, *TASKS]))}
    boards = sorted(
        (_board(group.values(), known) for group in groups.values()),
        key=lambda b: (not is_official(b.example), order.get(b.task, len(order)), -len(b.rows)),
    )
    return Leaderboard(boards, [each for suite in suites for each in _overalls(suite, boards, cut)])


def _board(entries: Iterable[tuple[Result, bool]], known: Mapping[str, Task]) -> Board:
    ordered = sorted(entries, key=lambda entry: (-entry[0].returns.mean(), entry[0].agent))
    if len(ordered) > MAX_AGENTS:
        raise UsageError(f"At most {MAX_AGENTS} agents can be ranked together, not {len(ordered)}.")
    estimates = {result.agent: result.return_estimate() for result, _ in ordered}
    beaten = _beaten(estimates)
    played = ordered[0][0]
    task = known.get(folder_name(played.task, played.task_settings)) or _registered_task(played)
    optimum = task.proven_optimum(task.world()) if task and "oracle" in estimates else None
    if optimum is not None and (estimates["oracle"] - Estimate(optimum, {})).is_positive():
        # However wide an honest agent's interval, it cannot be above the proven optimum.
        names = list(estimates)
        beaten["oracle"] = frozenset(names[names.index("oracle") + 1 :])
    return Board([Entry(r.agent, [r], stored, beaten[r.agent]) for r, stored in ordered], task)


def _registered_task(result: Result) -> Task | None:
    """A file's names import nothing, so its task must be registered already."""
    if result.task not in TASKS:
        return None
    try:
        task = registered(result.task).with_settings(**result.task_settings).checked()
    except UsageError:
        return None
    return task if task.version == result.task_version else None


def _overalls(suite: Suite, boards: Iterable[Board], cut: Cut) -> list[Overall]:
    tasks = [registered(t) if t in TASKS else get_task(t) for t in suite.tasks]
    variants = [plain_settings(task.departures) if task.settings else {} for task in tasks]
    by_seeds: dict[Hashable, dict[int, Board]] = collections.defaultdict(dict)
    for board in boards:
        played = board.example
        for place, (task, settings) in enumerate(zip(tasks, variants, strict=True)):
            same = (task.name, task.version, settings)
            if (
                same == (played.task, played.task_version, played.task_settings)
                and board.has_shares
            ):
                # A suite is whole if each task has its usual episodes, or all have as many.
                by_seeds[played.seed_set].setdefault(place, board)
                if len(played.seeds) == task.episodes:
                    by_seeds[played.seeds[0]].setdefault(place, board)
    whole = dict.fromkeys(
        tuple(found[place] for place in range(len(tasks)))
        for found in by_seeds.values()
        if len(found) == len(tasks)
    )
    return [_overall(suite, list(each), cut) for each in whole]


def _overall(suite: Suite, boards: list[Board], cut: Cut) -> Overall:
    rows = [{row.name: row for row in board.rows} for board in boards]
    line_ups = {agent: [agent] * len(boards) for agent in rows[0]} | dict(suite.composites)
    unranked = []
    for name, agents in line_ups.items():
        own = [each[agent] for each, agent in zip(rows, agents, strict=True) if agent in each]
        if len(own) == len(boards):
            unranked.append(_standing(name, own, boards))
    unranked.sort(key=lambda standing: (-standing.mean.value, standing.name))
    beaten = _beaten({standing.name: standing.mean for standing in unranked})
    return Overall(
        suite, boards, [dataclasses.replace(s, beats=beaten[s.name]) for s in unranked], cut
    )


def _standing(name: str, rows: list[Entry], boards: list[Board]) -> Standing:
    results = [row.results[0] for row in rows]
    shares = list(map(Board.share, boards, results))
    return Standing(
        name,
        results,
        any(row.stored for row in rows),
        frozenset(),
        [share.value for share in shares],
        sum(shares, Estimate(0, {})) * (1 / len(shares)),
        statistics.interquartile_mean(list(map(Board.share_by_run, boards, results))),
    )
