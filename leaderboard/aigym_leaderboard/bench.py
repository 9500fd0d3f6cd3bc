"""The main job: run agents, and rank them among the stored results."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from aigym.harness.agents import fits
from aigym.harness.grid import GridReport, run_grid
from aigym.harness.result import Result
from aigym.registry import AGENTS, CORE_SUITE, YARDSTICKS
from aigym_leaderboard.ranking import Leaderboard, board_key, rank
from aigym_leaderboard.stored import stored_results


@dataclasses.dataclass(frozen=True)
class Bench:
    leaderboard: Leaderboard
    grid: GridReport
    notes: list[str]


def bench(
    tasks: Sequence[str] = (),
    agents: Sequence[str] = (),
    out: str | Path = "aigym-results",
    **options: Any,
) -> Bench:
    """`options` are those of `run_grid`. By default, all that needs no extra, on the core suite."""
    tasks = tasks or _tasks_for(agents)
    agents = agents or [
        name
        for name, entry in AGENTS.items()
        if not entry.extra and any(fits(name, task) for task in tasks)
    ]
    stored, notes = stored_results(tasks)
    grid = run_grid(tasks, [*YARDSTICKS, *agents], out, costs=costs(stored), **options)
    others = [result for result in stored if result.agent not in {*YARDSTICKS, *agents}]
    joining = _comparable(others, grid.results)
    if len(joining) < len(others):
        notes.append(
            f"{len(others) - len(joining)} stored results are left out, as they were not played "
            "on these episodes. Name an agent with --agent to run it here."
        )
    return Bench(rank(grid.results, joining), grid, notes)


def costs(stored: Iterable[Result]) -> dict[tuple[str, str], float]:
    """The seconds that a run of each (task, agent) took."""
    return {(r.task, r.agent): r.seconds_per_step * r.lengths[0].sum() for r in stored}


def _tasks_for(agents: Sequence[str]) -> list[str]:
    """The core tasks that each agent fits or, failing that, the others that it does."""
    tasks = [] if agents else list(CORE_SUITE)
    for agent in agents:
        tasks += [task for task in CORE_SUITE if fits(agent, task)] or AGENTS[agent].factories
    return list(dict.fromkeys(tasks))


def _comparable(stored: Iterable[Result], live: Sequence[Result]) -> list[Result]:
    """A shorter run plays the first of the official seeds, so stored results are cut to those."""
    episodes = {result.task: len(result.seeds) for result in live}
    boards = set(map(board_key, live))
    cut = (result.first(episodes[result.task]) for result in stored if result.task in episodes)
    return [result for result in cut if board_key(result) in boards]
