"""The main job: run agents, and rank them among the stored results."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from aigym.errors import UsageError
from aigym.harness.entrants import fits, resolve
from aigym.harness.storage.result import Result
from aigym.harness.sweep import Report, sweep
from aigym.registry import BUILT_IN
from aigym.roster import AGENTS, YARDSTICKS
from aigym.suites import CORE, RANKED, Suite, get_suite
from aigym.tasks.lookup import get_task
from aigym.tasks.task import Factory, Task
from aigym_leaderboard.ranking import Cut, Leaderboard, board_key, rank
from aigym_leaderboard.stored import collect, stored_results

Named = tuple[str | None, Any]
"""An agent, with a name to go by or None to keep its own."""


@dataclasses.dataclass(frozen=True)
class Bench:
    leaderboard: Leaderboard
    grid: Report
    """The `results` and `failures` of what was played."""
    notes: list[str]
    folder: Path
    suites: Sequence[Suite]
    tasks: Sequence[Task]

    def whole_folder(self) -> Leaderboard:
        """All of the folder's results, from earlier commands too, among the stored ones. Uncut."""
        results = [*self.grid.results, *collect([self.folder])[0]]
        stored = stored_results(result.task for result in results)[0]
        return rank(results, _comparable(stored, results), self.suites, tasks=self.tasks)


def bench(
    tasks: str | Task | Sequence[str | Task] = (),
    agents: str | Factory | Sequence[str | Factory] | Mapping[str, str | Factory] = (),
    out: str | Path = "aigym-results",
    *,
    suite: str | Suite | None = None,
    knowledge: str | None = None,
    budget: float | None = None,
    **options: Any,
) -> Bench:
    """Plays agents and the yardsticks in parallel, saves their results in `out`, and ranks them.

    Args:
        tasks: one or several, in any spelling. By default, the suite's.
        agents: one or several, or a dict of them by name. By default, the built-in ones.
        suite: a name or a `Suite`. By default `core`, unless there are `tasks`.
        knowledge: rank only agents that were given at most this: `general` or `tailored`.
        budget: rank only agents known to have trained for at most this many steps.
        **options: those of `aigym.harness.sweep.sweep`, such as `episodes`, `seed` and `jobs`.
    """
    cut = Cut.of(knowledge, budget)
    chosen = get_suite(suite) if suite else None
    named: list[Named] = (
        list(agents.items()) if isinstance(agents, Mapping) else [(None, a) for a in _each(agents)]
    )
    line_ups = _line_ups([*map(get_task, _each(tasks))], chosen, named)
    stored, notes = stored_results(task.name for task, _ in line_ups if not task.departures)
    for task, playing in line_ups:
        if not named:
            playing += _built_in(task, stored, options, notes)
        playing[:0] = [(None, name) for name in YARDSTICKS if fits(name, task)]
    report = sweep(line_ups, out, costs=costs(stored), **options)
    asked = {
        (task.name, name or agent)
        for task, each in line_ups
        for name, agent in each
        if name or isinstance(agent, str)
    }
    others = [result for result in stored if (result.task, result.agent) not in asked]
    joining = _comparable(others, report.results)
    if len(joining) < len(others):
        notes.append(
            f"{len(others) - len(joining)} stored results are left out, as they were not played "
            "on these episodes. Name an agent with --agent to run it here."
        )
    hidden = [r for r in report.results if not cut.keeps(r) and r.agent not in AGENTS]
    if hidden:
        names = ", ".join(sorted({result.agent for result in hidden}))
        unknown = budget is not None and not all(result.training_known for result in hidden)
        advice = " An agent that never trained says so with training_steps = 0." * unknown
        notes.append(f"The tables hold {cut}, and so leave out {names}.{advice}")
    suites = RANKED if chosen in (None, *RANKED) or suite == "all" else (chosen,)
    played = [task for task, _ in line_ups]
    leaderboard = rank(report.results, joining, suites, cut, played)
    if suites is not RANKED and not leaderboard.overalls:
        notes.append("There is no overall table: it needs a reference above random on every task.")
    return Bench(leaderboard, report, notes, Path(out), suites, played)


def costs(stored: Iterable[Result]) -> dict[tuple[str, str], float]:
    """The seconds that a run of each (task, agent) took."""
    return {(r.task, r.agent): r.seconds_per_step * r.lengths[0].sum() for r in stored}


def _each(given: Any) -> list[Any]:
    if not given:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _line_ups(
    tasks: list[Task], suite: Suite | None, agents: list[Named]
) -> list[tuple[Task, list[Named]]]:
    """Each task that is to be played, with the named agents that play it."""
    in_suite = [*map(get_task, (suite or CORE).tasks)] if suite or not tasks else []
    line_ups: list[tuple[Task, list[Named]]] = [(task, []) for task in (*in_suite, *tasks)]
    for name, agent in agents:
        own = [pair for pair in line_ups if fits(agent, pair[0])]
        if isinstance(agent, str) and agent in AGENTS and not tasks:
            usual = [pair for pair in own if pair[0].name in AGENTS[agent].tasks]
            if not (usual or suite):
                usual = [(get_task(task), []) for task in AGENTS[agent].tasks]
                line_ups += usual
            own = usual or own
        if not own:
            resolve(agent, line_ups[0][0])  # says what it does fit
        for _, playing in own:
            playing.append((name, agent))
    return [pair for pair in line_ups if pair[1] or not agents or pair[0] in tasks]


def _built_in(
    task: Task, stored: Iterable[Result], options: Mapping[str, Any], notes: list[str]
) -> list[Named]:
    """Shipped weights are slow to play, so their stored results stand in wherever they can."""
    official = options.get("seed") is None and (options.get("episodes") or 0) <= task.episodes
    kept = {r.agent for r in stored if r.task == task.name and official and not task.departures}
    playing: list[Named] = []
    for name, entry in AGENTS.items():
        usual = task.name in entry.tasks or (task.name not in BUILT_IN and fits(name, task))
        if entry.trains:
            usual = task.name in entry.tasks and not task.departures
        if usual and not ((entry.family == "rl" or entry.trains) and name in kept):
            try:
                playing.append((None, resolve(name, task).name))
            except UsageError as misfit:
                notes.append(f"Left out: {misfit}")
    return playing


def _comparable(stored: Iterable[Result], live: Sequence[Result]) -> list[Result]:
    """A shorter run plays the first of the official seeds, so stored results are cut to those."""
    sizes = {(result.task, len(result.seeds)) for result in live}
    boards = set(map(board_key, live))
    cut = (r.first(episodes) for r in stored for task, episodes in sizes if r.task == task)
    return [result for result in cut if board_key(result) in boards]
