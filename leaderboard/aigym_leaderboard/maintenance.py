"""The two ways in which a checkout's stored results change."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aigym.errors import UsageError, unknown
from aigym.harness import storage
from aigym.harness.entrants import is_built_in
from aigym.harness.sweep import Report, sweep
from aigym.harness.watch import watch
from aigym.registry import BUILT_IN, TASKS
from aigym.roster import AGENTS, MODELLED, YARDSTICKS, family
from aigym.tasks.lookup import registered
from aigym.tasks.task import Factory
from aigym_leaderboard.bench import costs
from aigym_leaderboard.ranking import is_official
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
) -> Report:
    """Plays built-in agents into `out`, and stores what they earn. `options` go to `sweep`."""
    for agent in agents:
        if not is_built_in(agent):
            raise UsageError(f"{agent} is not built in. Use aigym leaderboard submit.")
    line_ups = []
    for task in tasks or BUILT_IN:
        if task not in BUILT_IN:
            raise unknown("built-in task", task, BUILT_IN)
        usual = [*YARDSTICKS, *(name for name, entry in AGENTS.items() if task in entry.tasks)]
        if playing := [(None, agent) for agent in usual if agent in agents or not agents]:
            line_ups.append((registered(task), playing))
    report = sweep(line_ups, out, costs=costs(stored_results()[0]), **options)
    for result in report.results:
        storage.save(result, checkout.path_of(result), overwrite=True)
    report.failures += checkout.write_readme()
    for task in dict.fromkeys(r.task for r in report.results if family(r.agent) in MODELLED):
        if TASKS[task].env_id:  # a transfer task looks like its open world
            _animate(checkout, task)
    return report


def _animate(checkout: Checkout, task: str) -> None:
    """Films a task, so that building a site plays nothing.

    It shows the best agent that plans with a model or, where `blind` beats them all, `reference`.
    """
    stored = storage.load_all(checkout.results / storage.slug(task))[0].values()
    rivals = (r for r in stored if family(r.agent) in MODELLED or r.agent == "blind")
    best = max(rivals, key=lambda result: result.returns.mean()).agent
    star = "reference" if best == "blind" else best
    path = checkout.animations / storage.slug(task) / f"{star}.gif"
    watch(star, task, path, frames=ANIMATION_FRAMES)
    for old in set(path.parent.glob("*.gif")) - {path}:
        old.unlink()
