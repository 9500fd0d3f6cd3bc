"""What the page of each task, and of each agent, has to show."""

import collections
import dataclasses
import functools
import shlex
from collections.abc import Mapping
from pathlib import Path

from aigym.harness.storage import folder_name, slug
from aigym.harness.storage.plain import digest
from aigym.harness.storage.result import Result
from aigym.registry import BUILT_IN
from aigym.roster import AGENTS, YARDSTICKS
from aigym.tasks.episode import Metric
from aigym_leaderboard import stored
from aigym_leaderboard.crossover import Crossover, crossover
from aigym_leaderboard.ranking import (
    Board,
    Entry,
    Leaderboard,
    Overall,
    Rank,
    Standing,
    board_key,
    is_official,
    ranks,
)
from aigym_leaderboard.site.charts import Chart, charts
from aigym_leaderboard.site.sources import Source, agent_source, task_source


@dataclasses.dataclass(frozen=True)
class TaskPage:
    board: Board
    path: str

    @property
    def glossary(self) -> Mapping[str, Metric]:
        return self.board.definition.glossary if self.board.definition else {}

    @property
    def official(self) -> bool:
        return is_official(self.board.example)

    @property
    def source(self) -> Source:
        return task_source(self.board.task)

    @property
    def animation(self) -> Path | None:
        name = folder_name(self.board.task, self.board.example.task_settings)
        return next((stored.ANIMATIONS / name).glob("*.gif"), None)

    @functools.cached_property
    def crossover(self) -> Crossover | None:
        return crossover(self.board)

    @functools.cached_property
    def charts(self) -> dict[str, Chart]:
        return charts(self.board, self.crossover)


@dataclasses.dataclass
class AgentPage:
    """Of an agent, of a composite, or of both where they share a name."""

    name: str
    played: list[tuple[Board, Entry]] = dataclasses.field(default_factory=list)
    standings: list[tuple[Overall, Standing, Rank]] = dataclasses.field(default_factory=list)

    @property
    def path(self) -> str:
        return f"agents/{slug(self.name)}.html"

    @property
    def family(self) -> str:
        return self.played[0][1].family

    @property
    def summary(self) -> str:
        if self.name in AGENTS:
            return AGENTS[self.name].summary
        if any(row.name != self.name for _, row in self.played):
            return "A composite, which fields another agent on each task"
        return YARDSTICKS.get(self.name, "")

    @property
    def source(self) -> Source:
        return agent_source(self.name)

    @property
    def is_yours(self) -> bool:
        return self.family == "other" and not all(row.stored for _, row in self.played)

    @property
    def played_own_tasks(self) -> bool:
        return any(board.task not in BUILT_IN and ":" not in board.task for board, _ in self.played)

    @property
    def results(self) -> list[Result]:
        return [row.results[0] for _, row in self.played]

    @property
    def commands(self) -> list[str]:
        """One for each result. A seed cannot be told from the episodes that it drew."""
        return [
            shlex.join(["aigym", "bench", "--task", result.label, "--agent", result.agent])
            + f" --episodes {len(result.seeds)}" * (not is_official(result))
            + " --seed YOUR_SEED" * (not result.official_seeds)
            for result in self.results
        ]


def task_pages(leaderboard: Leaderboard) -> list[TaskPage]:
    pages, names = [], set()
    for board in leaderboard.boards:
        name = folder_name(board.task, board.example.task_settings)
        if name in names:
            name += f".{digest(repr(board_key(board.example)))[:8]}"
        names.add(name)
        pages.append(TaskPage(board, f"tasks/{name}.html"))
    return pages


def agent_pages(leaderboard: Leaderboard) -> dict[str, AgentPage]:
    fielded, standings = collections.defaultdict(set), collections.defaultdict(list)
    for overall in leaderboard.overalls:
        places = ranks(overall.standings)
        for standing in overall.standings:
            standings[standing.name].append((overall, standing, places[standing.name]))
            for result in standing.results:
                fielded[id(result)].add(standing.name)
    pages: dict[str, AgentPage] = {}
    for board in leaderboard.boards:
        for row in board.rows:
            for name in sorted({row.name, *fielded[id(row.results[0])]}):
                page = pages.setdefault(name, AgentPage(name, standings=standings[name]))
                page.played.append((board, row))
    return dict(sorted(pages.items()))
