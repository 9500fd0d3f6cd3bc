"""A leaderboard's tables as plain text cells, which the terminal, Markdown and the site share."""

import dataclasses
import json
import math
import re

from rich import box
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from aigym.harness.result import Result
from aigym.registry import CORE_SUITE
from aigym_leaderboard.crossover import Crossover
from aigym_leaderboard.ranking import COMPOSITES, Board, Overall, Rank, family

KEY = (
    "A score is 0 for random and 1 for the oracle, ± its 95% interval: over runs where Training "
    "shows several, otherwise over episodes. A range of ranks is a tie. Informed agents are given "
    "the task's public facts. † marks training steps that an agent declared."
)


@dataclasses.dataclass(frozen=True)
class Cell:
    text: str
    order: float | None = None
    """What to sort by, if not the text."""
    family: str = ""
    """Set where the cell names an agent."""
    stored: bool = False
    interval: tuple[float, float] | None = None
    hint: str = ""

    def __str__(self) -> str:
        return self.text + " (stored)" * self.stored


@dataclasses.dataclass(frozen=True)
class Table:
    title: str
    subtitle: str
    headings: list[str]
    rows: list[list[Cell]]

    def for_terminal(self) -> RichTable:
        columns = [
            Column(Text(heading), justify="left" if cell.family else "right", overflow="fold")
            for heading, cell in zip(self.headings, self.rows[0], strict=True)
        ]
        title = Text.assemble((self.title, "bold"), "  ", (self.subtitle, "dim"))
        table = RichTable(
            *columns,
            title=title,
            title_justify="left",
            title_style="",
            box=box.SIMPLE_HEAD,
            show_edge=False,
            padding=(0, 0, 0, 1),
            pad_edge=False,
        )
        styles = {"yardstick": "dim", "other": "bold"}
        for row in self.rows:
            style = next(styles.get(cell.family) for cell in row if cell.family)
            table.add_row(*(Text(str(cell)) for cell in row), style=style)
        return table

    def for_markdown(self) -> str:
        rule = [":--" if cell.family else "--:" for cell in self.rows[0]]
        body = ([escaped(str(cell)) for cell in row] for row in self.rows)
        lines = [list(map(escaped, self.headings)), rule, *body]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def escaped(text: str) -> str:
    """Text that Markdown shows as it is, and that GitHub turns into no link, emoji or formula."""
    return re.sub(r"[\\`*_\[\]<>|&~$#:@!]|(?<=www)\.", r"\\\g<0>", text)


def count(number: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{suffix}"
    return f"{number:.3g}"


def duration(seconds: float) -> str:
    for size, unit in ((1, "s"), (1e-3, "ms")):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def conditions(result: Result) -> str:
    """What sets a board apart from others of the same task."""
    seeds = "official seeds" if result.official_seeds else f"seeds from {result.seeds[0]}"
    settings = (f"{name}={json.dumps(value)[:40]}" for name, value in result.task_settings.items())
    episodes = f"{len(result.seeds):,} episodes"
    return ", ".join([f"version {result.task_version}", episodes, seeds, *settings])


def board_table(board: Board) -> Table:
    headings = ["Rank", "Agent", "Score", "Return", "Informed", "Training", "Per step"]
    rows = [
        [
            _rank(row.rank, place),
            _agent(row.result.agent, row.stored),
            _score(row.result),
            _number(float(row.result.returns.mean()), "z.2f"),
            _informed([row.result]),
            _training(row.result),
            Cell(duration(row.result.seconds_per_step), row.result.seconds_per_step),
        ]
        for place, row in enumerate(board.rows)
    ]
    return Table(board.task, conditions(board.example), headings, rows)


def overall_table(overall: Overall, *, by_task: bool = True) -> Table:
    headings = ["Rank", "Agent", "IQM", *CORE_SUITE * by_task, "Informed", "Training"]
    rows = []
    for place, standing in enumerate(overall.standings):
        results = standing.results
        scores = [Cell(f"{r.score:z.2f}", r.score, hint=r.agent) for r in results]
        rows.append(
            [
                _rank(standing.rank, place),
                _agent(standing.name, standing.stored),
                _with_interval(standing.mean.value, standing.mean.interval),
                *scores * by_task,
                _informed(results),
                _training(max(results, key=lambda result: result.training_steps)),
            ]
        )
    seeds = conditions(overall.boards[0].example).partition(", ")[2]
    return Table("Overall", f"interquartile mean over the core suite, {seeds}", headings, rows)


def metrics_table(board: Board) -> Table:
    metrics = {agent: result.metrics for agent, result in board.results.items()}
    names = list(dict.fromkeys(name for own in metrics.values() for name in own))
    rows = [
        [_agent(agent), *(_number(own.get(name), "z,.2f") for name in names)]
        for agent, own in metrics.items()
    ]
    return Table("Metrics", "", ["Agent", *(name.replace("_", " ") for name in names)], rows)


def crossover_table(crossover: Crossover) -> Table:
    rows = []
    for target, score in crossover.targets.items():
        row = [_agent(target), _number(score, "z.2f")]
        for learner in crossover.learners:
            steps = learner.passes(score)
            never = Cell(f"not by {count(learner.steps[-1])}", math.inf)
            row.append(never if steps is None else Cell(count(steps), steps))
        rows.append(row)
    headings = ["To pass", "Score", *(learner.name for learner in crossover.learners)]
    return Table("Crossover", "", headings, rows)


def _rank(rank: Rank, place: int) -> Cell:
    return Cell(str(rank), place)


def _agent(name: str, stored: bool = False) -> Cell:
    return Cell(name, family="inference" if name in COMPOSITES else family(name), stored=stored)


def _number(value: float | None, form: str) -> Cell:
    return Cell("–", -math.inf) if value is None else Cell(format(value, form), value)


def _score(result: Result) -> Cell:
    if not result.scored:
        return Cell("no scale", -math.inf, hint="The oracle did no better than random")
    return _with_interval(result.score, result.interval, f"Over {result.interval_over}")


def _with_interval(value: float, interval: tuple[float, float], hint: str = "") -> Cell:
    return Cell(f"{value:z.3f} ± {interval[1] - value:z.3f}", value, interval=interval, hint=hint)


def _informed(results: list[Result]) -> Cell:
    share = sum(result.informed for result in results) / len(results)
    cues = " + team cues" * any(result.sees_teammates for result in results)
    return Cell({0.0: "no", 1.0: "yes"}.get(share, "partly") + cues, share)


def _training(result: Result) -> Cell:
    runs = len(result.returns)
    text = f"{runs} × " * (runs > 1) + count(result.training_steps) + "†" * result.training_declared
    return Cell(text, result.training_steps)
