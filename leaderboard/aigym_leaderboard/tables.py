"""A leaderboard's tables, which the terminal, Markdown and the site share."""

import collections
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aigym.harness.storage.result import KNOWLEDGE, Result
from aigym.roster import family
from aigym.tasks.episode import Metric
from aigym_leaderboard.crossover import Crossover
from aigym_leaderboard.formats import Cell, Table, count, duration
from aigym_leaderboard.ranking import (
    SMALL_BUDGET,
    WHOLE,
    Board,
    Cut,
    Entry,
    Leaderboard,
    Overall,
    Rank,
    Standing,
    ranks,
)

GIVEN = {
    "general": "only observations and rewards",
    "tailored": "code made for the task",
    "informed": "the task's public model",
}
KEY = (
    "Score is 0 for random and 1 for the oracle. Share is 0 for random and 1 for the reference. "
    "± is a 95% interval over runs and episodes, and a range of ranks is a tie. A general agent "
    "gets {general}, a tailored one has {tailored}, and an informed one has {informed} too. "
    "† marks training steps that an agent declared."
).format(**GIVEN)
_COSTS = "Training", "Per step"
_MISSING = Cell("–", order=math.inf)


def conditions(result: Result) -> str:
    """What sets a board apart from others of the same task and settings."""
    return f"version {result.task_version}, {_episodes(result)}"


def _episodes(result: Result) -> str:
    seeds = "official seeds" if result.official_seeds else f"seeds from {result.seeds[0]}"
    return f"{len(result.seeds):,} episodes, {seeds}"


def board_table(board: Board) -> Table:
    places = ranks(board.rows)
    rows = [
        {"Rank": _rank(places[row.name], place), "Agent": _agent(row)} | _figures(board, row)
        for place, row in enumerate(board.rows)
    ]
    title, subtitle = board.example.label, conditions(board.example)
    return _table(title, subtitle, rows, notes=_notes(board), entries=board.rows)


def agent_table(name: str, played: Sequence[tuple[Board, Entry]]) -> Table:
    """One agent, or one composite, with a row for each board that it is on."""
    rows = []
    for board, row in played:
        place = ranks(board.rows)[row.name]
        cells = {"Task": Cell(board.example.label, family="task", hint=conditions(board.example))}
        cells |= {"Agent": Cell(row.name)} if any(r.name != name for _, r in played) else {}
        cells["Rank"] = Cell(f"{place} of {len(board.rows)}", order=place.best)
        rows.append(cells | {"Score": _MISSING, "Share": _MISSING} | _figures(board, row))
    return _table(name, "on each task", rows)


def _figures(board: Board, row: Entry) -> dict[str, Cell]:
    [result] = row.results
    mean, cells = result.return_estimate(), {}
    if result.scored:
        over = f"Over {result.interval_over}"
        cells["Score"] = _with_interval(result.score, result.interval, over)
    if board.has_shares:
        cells["Share"] = _number(board.share(result).value)
    error = "" if result.scored else f" ± {mean.margin():.2f}"
    cells["Return"] = Cell(f"{mean.value:z.2f}{error}", mean.value)
    speed = Cell(duration(result.seconds_per_step), result.seconds_per_step)
    return cells | _given(row.results) | {"Per step": speed}


def _notes(board: Board) -> list[str]:
    example, named = board.example, collections.defaultdict(list, {"Solved by": board.solved_by})
    for agent, result in board.results.items():
        if result.trained_on not in ("", result.label):
            named[f"Trained on {result.trained_on}"].append(agent)
        if result.sees_teammates:
            named["Shown their teammates' cues"].append(agent)
        if not result.repeatable:
            named["Not repeatable"].append(agent)
        if unanswered := result.metrics.get("unanswered"):
            named["Answers that named no action, an episode"].append(f"{agent} {unanswered:.3g}")
    notes = [f"{fact}: {', '.join(agents)}." for fact, agents in named.items() if agents]
    return notes + [f"Ranked by return, as {example.unscored_because}."] * (not example.scored)


def overall_table(overall: Overall, *, by_task: bool = True) -> Table:
    rows, places = [], ranks(overall.standings)
    for place, standing in enumerate(overall.standings):
        pairs = zip(standing.shares, standing.results, strict=True) if by_task else ()
        cells = {
            "Rank": _rank(places[standing.name], place),
            "Agent": _agent(standing),
            "Mean share": _with_interval(standing.mean.value, standing.mean.interval),
            "IQM": _number(standing.interquartile_mean, "z.3f"),
            **_given(standing.results),
            **{r.label: Cell(f"{share:z.2f}", share, hint=r.agent) for share, r in pairs},
        }
        rows.append(cells)
    notes = [f"Unsolved{' by these' * (overall.cut != WHOLE)}: {_unsolved(overall)}."] + [
        f"{each.name} is {', '.join(f'{r.agent} on {r.label}' for r in each.results)}."
        for each in overall.standings
        if each.name in overall.suite.composites and by_task
    ]
    facts = _episodes(overall.boards[0].example), str(overall.cut)
    subtitle = ", ".join(
        [f"share of the reference over {len(overall.boards)} tasks", *filter(None, facts)]
    )
    title = f"The {overall.suite.name} suite"
    return _table(title, subtitle, rows, notes=notes, entries=overall.standings)


def _unsolved(overall: Overall) -> str:
    if len(overall.unsolved) == len(overall.boards):
        return f"all {len(overall.boards)} tasks"
    return ", ".join(overall.unsolved) or "none"


def headline_table(leaderboard: Leaderboard) -> Table:
    """Who leads each suite at equal knowledge, and what no general agent has solved."""

    def leader(standing: Standing | None) -> Cell:
        if standing is None:
            return _MISSING
        mean = standing.mean
        text = f"{standing.name}: {mean.value:z.2f} ± {mean.margin():.2f}"
        return Cell(text, order=-mean.value)

    cuts = {
        f"Best general agent, up to {count(SMALL_BUDGET)} steps": Cut("general", SMALL_BUDGET),
        "Best general agent, any budget": Cut("general"),
        "Best with any help": Cut(),
    }
    rows = [
        {"Suite": Cell(overall.suite.name, family="suite")}
        | {heading: leader(overall.leader(cut)) for heading, cut in cuts.items()}
        | {"Unsolved": Cell(_unsolved(overall))}
        for overall in leaderboard.overalls
    ]
    return _table("Who leads", "mean share of the reference, with its 95% interval", rows)


def metrics_table(board: Board, glossary: Mapping[str, Metric]) -> Table:
    def mean(values: np.ndarray | None) -> Cell:
        if values is None or not (defined := int(np.isfinite(values).sum())):
            return _MISSING
        value = float(np.nanmean(values))
        over = f" ({defined:,} of {values.size:,})" * (defined < values.size)
        return Cell(f"{value:z,.2f}{over}", value)

    names = dict.fromkeys(name for result in board.results.values() for name in result.metrics)
    rows = [
        [_agent(row), *(mean(row.results[0].episode_metrics.get(name)) for name in names)]
        for row in board.rows
    ]
    lower = [name for name, metric in glossary.items() if metric.better == "lower"]
    title = f"Metrics on {board.example.label}"
    return Table(title, "means over episodes", ["Agent", *names], rows, lower_is_better=lower)


def crossover_table(crossover: Crossover) -> Table:
    rows = []
    for target in crossover.targets:
        row = [Cell(target.agent, family=family(target.agent)), _number(target.score)]
        for learner in crossover.learners:
            verdict, steps = learner.against(target)
            order = math.inf if verdict == "not by" else steps
            row.append(Cell(f"{verdict} {count(steps)}", order=order))
        rows.append(row)
    headings = ["To reach", "Score", *(learner.name for learner in crossover.learners)]
    return Table(f"Crossover on {crossover.targets[0].label}", "training steps", headings, rows)


def _table(title: str, subtitle: str, rows: list[dict[str, Cell]], **more: Any) -> Table:
    cells = [list(row.values()) for row in rows]
    return Table(title, subtitle, list(rows[0]), cells, lower_is_better=_COSTS, **more)


def _rank(rank: Rank, place: int) -> Cell:
    return Cell(str(rank), order=place)


def _agent(entry: Entry) -> Cell:
    return Cell(entry.name, family=entry.family, stored=entry.stored)


def _number(value: float, form: str = "z.2f") -> Cell:
    return Cell(format(value, form), value)


def _with_interval(value: float, interval: tuple[float, float], hint: str = "") -> Cell:
    return Cell(f"{value:z.3f} ± {interval[1] - value:z.3f}", value, interval=interval, hint=hint)


def _given(results: list[Result]) -> dict[str, Cell]:
    """The most knowledge, and the most training, that the entry had on any task."""
    level = max(KNOWLEDGE.index(result.knowledge) for result in results)
    most = max(results, key=lambda result: result.training_steps)
    runs = len(most.returns)
    text = f"{runs} × " * (runs > 1) + count(most.training_steps) + "†" * most.training_declared
    known = all(result.training_known for result in results)
    training = Cell(text, most.training_steps) if known else Cell("unknown", order=math.inf)
    return {"Knowledge": Cell(KNOWLEDGE[level], order=level), "Training": training}
