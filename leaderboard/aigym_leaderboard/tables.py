"""A leaderboard's tables as plain text cells, which the terminal, Markdown and the site share."""

import collections
import dataclasses
import math
import re

from rich import box
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from aigym.harness.storage.result import KNOWLEDGE, Result
from aigym.roster import family
from aigym_leaderboard.crossover import Crossover
from aigym_leaderboard.ranking import Board, Cut, Leaderboard, Overall, Rank, Standing

SMALL_BUDGET = 100_000
KEY = (
    "Score is 0 for random and 1 for the oracle. Share is 0 for random and 1 for the reference. "
    "± is a 95% interval over runs and episodes, and a range of ranks is a tie. A general agent "
    "gets only observations and rewards, a tailored one has code made for the task, and an "
    "informed one has the task's public model too. † marks training steps that an agent declared."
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
    notes: list[str] = dataclasses.field(default_factory=list)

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
            caption=Text(" ".join(self.notes)) or None,
            caption_justify="left",
            min_width=min(len(title), 80),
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
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return "\n\n".join([table, *map(escaped, self.notes)])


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
    """What sets a board apart from others of the same task and settings."""
    seeds = "official seeds" if result.official_seeds else f"seeds from {result.seeds[0]}"
    return f"version {result.task_version}, {len(result.seeds):,} episodes, {seeds}"


def board_table(board: Board) -> Table:
    rows = []
    for place, row in enumerate(board.rows):
        result, mean = row.result, row.result.return_estimate()
        cells = {"Rank": _rank(row.rank, place), "Agent": _agent(result.agent, row.stored)}
        if result.scored:
            over = f"Over {result.interval_over}"
            cells["Score"] = _with_interval(result.score, result.interval, over)
        if board.has_shares:
            cells["Share"] = _number(board.share(result).value, "z.2f")
        error = "" if result.scored else f" ± {mean.margin():.2f}"
        cells["Return"] = Cell(f"{mean.value:z.2f}{error}", mean.value)
        cells |= {"Knowledge": _knowledge([result]), "Training": _training([result])}
        cells["Per step"] = Cell(duration(result.seconds_per_step), result.seconds_per_step)
        rows.append(list(cells.values()))
    return Table(board.example.label, conditions(board.example), list(cells), rows, _notes(board))


def _notes(board: Board) -> list[str]:
    example, named = board.example, collections.defaultdict(list)
    for agent, result in board.results.items():
        if result.trained_on not in ("", result.label):
            named[f"Trained on {result.trained_on}"].append(agent)
        if result.sees_teammates:
            named["Shown their teammates' cues"].append(agent)
        if not result.repeatable:
            named["Not repeatable"].append(agent)
        if unanswered := result.metrics.get("unanswered"):
            named["Answers that named no action, an episode"].append(f"{agent} {unanswered:.3g}")
    named = {"Solved by": board.solved_by, **named}  # type: ignore[assignment]
    notes = [f"{fact}: {', '.join(agents)}." for fact, agents in named.items() if agents]
    return notes + [f"Ranked by return, as {example.unscored_because}."] * (not example.scored)


def overall_table(overall: Overall, *, by_task: bool = True) -> Table:
    tasks = [board.example.label for board in overall.boards]
    headings = ["Rank", "Agent", "Mean share", "IQM", *tasks * by_task, "Knowledge", "Training"]
    rows = []
    for place, standing in enumerate(overall.standings):
        results = standing.results
        pairs = zip(standing.shares, results, strict=True)
        rows.append(
            [
                _rank(standing.rank, place),
                Cell(standing.name, family=family(results[0].agent), stored=standing.stored),
                _with_interval(standing.mean.value, standing.mean.interval),
                _number(standing.interquartile_mean, "z.3f"),
                *[Cell(f"{share:z.2f}", share, hint=r.agent) for share, r in pairs] * by_task,
                _knowledge(results),
                _training(results),
            ]
        )
    notes = [
        f"{each.name} is {', '.join(f'{r.agent} on {r.label}' for r in each.results)}."
        for each in overall.standings
        if each.name in overall.suite.composites and by_task
    ]
    seeds = conditions(overall.boards[0].example).partition(", ")[2]
    subtitle = f"share of the reference over {len(tasks)} tasks, {seeds}"
    title = f"The {overall.suite.name} suite"
    return Table(title, subtitle, headings, rows, [f"Unsolved: {_unsolved(overall)}.", *notes])


def _unsolved(overall: Overall) -> str:
    tasks = [board.example.label for board in overall.boards if not board.solved_by]
    return (
        f"all {len(tasks)} tasks"
        if len(tasks) == len(overall.boards)
        else ", ".join(tasks) or "none"
    )


def headline_table(leaderboard: Leaderboard) -> Table:
    """Who leads each suite at equal knowledge, and what no general agent has solved."""

    def leader(standing: Standing | None) -> Cell:
        if standing is None:
            return Cell("–", -math.inf)
        mean = standing.mean
        return Cell(f"{standing.name}: {mean.value:z.2f} ± {mean.margin():.2f}", mean.value)

    cuts = {
        f"Best general agent, up to {count(SMALL_BUDGET)} steps": Cut("general", SMALL_BUDGET),
        "Best general agent, any budget": Cut("general"),
        "Best with any help": Cut(),
    }
    rows = [
        [
            Cell(overall.suite.name, family="suite"),
            *(leader(overall.leader(cut)) for cut in cuts.values()),
            Cell(_unsolved(overall)),
        ]
        for overall in leaderboard.overalls
    ]
    subtitle = "mean share of the reference, with its 95% interval"
    return Table("Who leads", subtitle, ["Suite", *cuts, "Unsolved"], rows)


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
    return Cell(name, family=family(name), stored=stored)


def _number(value: float | None, form: str) -> Cell:
    return Cell("–", -math.inf) if value is None else Cell(format(value, form), value)


def _with_interval(value: float, interval: tuple[float, float], hint: str = "") -> Cell:
    return Cell(f"{value:z.3f} ± {interval[1] - value:z.3f}", value, interval=interval, hint=hint)


def _knowledge(results: list[Result]) -> Cell:
    """The most that the entry had on any task."""
    most = max(KNOWLEDGE.index(result.knowledge) for result in results)
    return Cell(KNOWLEDGE[most], most)


def _training(results: list[Result]) -> Cell:
    """The most that the entry took on any task."""
    if not all(result.training_known for result in results):
        return Cell("unknown", math.inf)
    most = max(results, key=lambda result: result.training_steps)
    runs = len(most.returns)
    text = f"{runs} × " * (runs > 1) + count(most.training_steps) + "†" * most.training_declared
    return Cell(text, most.training_steps)
