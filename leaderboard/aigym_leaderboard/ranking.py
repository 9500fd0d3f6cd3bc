"""Sorts results into boards of those that are comparable, and ranks each board."""

import collections
import dataclasses
import json
from collections.abc import Hashable, Iterable, Sequence

from aigym.errors import UsageError
from aigym.harness.agents import package_of
from aigym.harness.result import Result
from aigym.harness.statistics import Estimate, interquartile_mean
from aigym.registry import CORE_SUITE, TASKS, YARDSTICKS
from aigym.tasks.task import get_task

COMPOSITES = {
    "papers": {
        "abcd": "shai-k",
        "abcb": "shai-2c-k",
        "geocaching": "aif-pl",
        "rooms": "aif-bmr",
        "rule": "aif-bmr",
        "hazard": "polyphonic",
    },
    "active-inference": {
        "abcd": "shai-plus",
        "abcb": "shai-plus",
        "geocaching": "aif-pl",
        "rooms": "aif-bma",
        "rule": "aif-bma",
        "hazard": "polyphonic-plus",
    },
}
MAX_AGENTS = 500
"""On one board, where every pair is compared."""
_FAMILIES = {"aigym_agents": "inference", "aigym_baselines": "rl"}


def family(agent: str) -> str:
    """`yardstick`, `inference`, `rl` or `other`."""
    return "yardstick" if agent in YARDSTICKS else _FAMILIES.get(package_of(agent), "other")


@dataclasses.dataclass(frozen=True, order=True)
class Rank:
    """The places that an entry could hold, counting only the differences that are significant."""

    best: int
    worst: int

    def __str__(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best}–{self.worst}"


def ranks(estimates: Sequence[Estimate]) -> list[Rank]:
    beats = [[(one - other).is_positive() for other in estimates] for one in estimates]
    return [
        Rank(1 + sum(row[index] for row in beats), len(beats) - sum(own))
        for index, own in enumerate(beats)
    ]


@dataclasses.dataclass(frozen=True)
class Row:
    result: Result
    rank: Rank
    stored: bool


@dataclasses.dataclass(frozen=True)
class Board:
    """Results that share a task, its version and settings, their seeds and their yardsticks."""

    rows: list[Row]

    @property
    def example(self) -> Result:
        return self.rows[0].result

    @property
    def task(self) -> str:
        return self.example.task

    @property
    def results(self) -> dict[str, Result]:
        return {row.result.agent: row.result for row in self.rows}


@dataclasses.dataclass(frozen=True)
class Standing:
    name: str
    results: list[Result]
    """One for each core task."""
    mean: Estimate
    rank: Rank
    stored: bool


@dataclasses.dataclass(frozen=True)
class Overall:
    boards: list[Board]
    standings: list[Standing]


@dataclasses.dataclass(frozen=True)
class Leaderboard:
    boards: list[Board]
    overalls: list[Overall]
    """One for each set of seeds on which the whole core suite was played."""


def is_current(result: Result) -> bool:
    """Whether it was played on a registered task, as that task stands today."""
    known = result.task in TASKS and not result.task_settings
    return known and result.task_version == get_task(result.task).version


def is_official(result: Result) -> bool:
    current = is_current(result) and result.official_seeds
    return current and len(result.seeds) == get_task(result.task).episodes


def board_key(result: Result) -> Hashable:
    """Other yardsticks on the same seeds would mean that the task changed, or that a file did."""
    scale = (tuple(each.round(6)) for each in (result.random_returns, result.oracle_returns))
    settings = json.dumps(result.task_settings, sort_keys=True)
    return result.task, result.task_version, settings, result.seed_set, *scale


def rank(results: Iterable[Result], stored: Iterable[Result] = ()) -> Leaderboard:
    """A stored result gives way to another of the same name on its board."""
    groups: dict[Hashable, dict[str, tuple[Result, bool]]] = collections.defaultdict(dict)
    for source, is_stored in ((results, False), (stored, True)):
        for result in source:
            groups[board_key(result)].setdefault(result.agent, (result, is_stored))
    order = {task: place for place, task in enumerate(TASKS)}
    boards = sorted(
        (_board(group.values()) for group in groups.values()),
        key=lambda b: (not is_official(b.example), order.get(b.task, len(order)), -len(b.rows)),
    )
    return Leaderboard(boards, _overalls(boards))


def _board(entries: Iterable[tuple[Result, bool]]) -> Board:
    ordered = sorted(entries, key=lambda entry: (-entry[0].returns.mean(), entry[0].agent))
    if len(ordered) > MAX_AGENTS:
        raise UsageError(f"At most {MAX_AGENTS} agents can be ranked together, not {len(ordered)}.")
    places = ranks([result.return_estimate() for result, _ in ordered])
    return Board([Row(r, place, kept) for (r, kept), place in zip(ordered, places, strict=True)])


def _overalls(boards: Iterable[Board]) -> list[Overall]:
    suites: dict[range, dict[str, Board]] = collections.defaultdict(dict)
    for board in boards:
        if board.task in CORE_SUITE and is_current(board.example) and board.example.scored:
            suites[board.example.seed_set].setdefault(board.task, board)
    whole = (suite for suite in suites.values() if len(suite) == len(CORE_SUITE))
    overalls = (_overall([suite[task] for task in CORE_SUITE]) for suite in whole)
    return [overall for overall in overalls if overall.standings]


def _overall(boards: list[Board]) -> Overall:
    rows = {(board.task, row.result.agent): row for board in boards for row in board.rows}
    line_ups = {agent: dict.fromkeys(CORE_SUITE, agent) for _, agent in rows} | COMPOSITES
    entries = []
    for name, line_up in line_ups.items():
        if all(pair in rows for pair in line_up.items()):
            own = [rows[task, line_up[task]] for task in CORE_SUITE]
            entries.append(
                (name, own, interquartile_mean([r.result.score_estimate() for r in own]))
            )
    entries.sort(key=lambda entry: (-entry[2].value, entry[0]))
    places = ranks([mean for _, _, mean in entries])
    standings = [
        Standing(name, [row.result for row in own], mean, place, any(row.stored for row in own))
        for (name, own, mean), place in zip(entries, places, strict=True)
    ]
    return Overall(boards, standings)
