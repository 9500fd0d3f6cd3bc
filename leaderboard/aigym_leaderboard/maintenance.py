"""The two ways in which a checkout's stored results change."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aigym.errors import UsageError
from aigym.harness import storage
from aigym.harness.agents import fits
from aigym.harness.grid import GridReport, run_grid
from aigym.harness.watch import watch
from aigym.registry import AGENTS, TASKS, YARDSTICKS
from aigym.tasks.task import Factory
from aigym_leaderboard.bench import costs
from aigym_leaderboard.ranking import family, is_official
from aigym_leaderboard.stored import Checkout, stored_results
from aigym_leaderboard.verification import Verdict, verify

ANIMATION_FRAMES = 120


def submit(
    path: str | Path,
    checkout: Checkout,
    agent: str | Factory | None = None,
    *,
    replace: bool = False,
) -> Verdict:
    """Stores a result and rewrites the README, unless verification flags it."""
    result = storage.load(path)
    if not is_official(result):
        raise UsageError(
            f"{path} is not of a current task on all its official seeds. "
            "Run aigym bench without --episodes and --seed."
        )
    target = checkout.path_of(result)
    if target.exists() and not (replace or storage.holds(target, result)):
        raise UsageError(f"{target} holds another result of this agent. Pass --replace.")
    verdict = verify(path, agent)
    if not verdict.flags:
        storage.save(verdict.result, target, overwrite=True)
        checkout.write_readme()
    return verdict


def refresh(
    checkout: Checkout,
    out: str | Path,
    tasks: Sequence[str] = (),
    agents: Sequence[str] = (),
    **options: Any,
) -> GridReport:
    """Plays built-in agents into `out`, and stores what they earn. `options` go to `run_grid`."""
    for agent in agents:
        if ":" in agent:
            raise UsageError(f"{agent} is not built in. Use aigym leaderboard submit.")
    tasks = tasks or [task for task in TASKS if not agents or any(fits(a, task) for a in agents)]
    agents = agents or [*YARDSTICKS, *(a for a in AGENTS if any(fits(a, task) for task in tasks))]
    report = run_grid(tasks, agents, out, costs=costs(stored_results(tasks)[0]), **options)
    for result in report.results:
        storage.save(result, checkout.path_of(result), overwrite=True)
    report.failures += checkout.write_readme()
    for task in tasks:
        if any(r.task == task and family(r.agent) == "inference" for r in report.results):
            _animate(checkout, task)
    return report


def _animate(checkout: Checkout, task: str) -> None:
    """Films the task's best active inference agent, so that building a site plays nothing."""
    stored = storage.load_all(checkout.results / storage.slug(task))[0].values()
    star = max(
        (result for result in stored if family(result.agent) == "inference"),
        key=lambda result: result.returns.mean(),
    )
    path = checkout.animations / storage.slug(task) / f"{star.agent}.gif"
    watch(star.agent, task, path, frames=ANIMATION_FRAMES)
    for old in set(path.parent.glob("*.gif")) - {path}:
        old.unlink()
