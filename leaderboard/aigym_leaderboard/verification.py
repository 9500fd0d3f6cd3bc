"""Checks a result file by playing its agent again. Nothing that the file names is imported."""

import dataclasses
import math
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from aigym.errors import UsageError
from aigym.harness import storage
from aigym.harness.agents import Entrant, is_built_in, resolve
from aigym.harness.evaluation import evaluate_on
from aigym.harness.result import Result
from aigym.harness.statistics import Estimate, mean_return
from aigym.tasks.seeds import FRESH, evaluation_seeds
from aigym.tasks.task import Factory, Task, get_task
from aigym_leaderboard.ranking import COMPOSITES

THREE_ERRORS = float(special.ndtr(3))
"""The one-sided level of three standard errors. Few episodes widen it, through Student's t."""
_ROUNDING = 1e-8
_NOT_REPEATABLE = {"agent", "package_version", "seconds_per_step"}


@dataclasses.dataclass(frozen=True)
class Verdict:
    result: Result
    flags: list[str]
    fresh: Result | None = None
    """The agent on fresh seeds. None if the file did not fit its task, and nothing was played."""


def verify(
    path: str | Path, agent: str | Factory | None = None, seed: int | None = None
) -> Verdict:
    """`seed` draws the fresh episodes. By default it is one that no entrant could know."""
    result, intact = storage.read(Path(path))
    task = get_task(result.task)
    flags = [] if intact else ["edited: the file does not match its checksum."]
    if misfits := list(_misfits(result, task)):
        return Verdict(result, flags + misfits)
    fresh_seeds = evaluation_seeds(
        len(result.seeds), secrets.randbits(32) if seed is None else seed
    )
    again, fresh = evaluate_on(_entrant(result, agent, task), task, result.seed_set, fresh_seeds)
    flags += _mismatches(result, again)
    flags += _tuning(again, fresh)
    if result.agent != "oracle":
        flags += _leaks(result, task, "stored")
        flags += _leaks(fresh, task, "fresh")
    return Verdict(result, flags, fresh)


def _misfits(result: Result, task: Task) -> Iterator[str]:
    if result.task_version != task.version:
        yield f"version: it is of version {result.task_version}, and the task is at {task.version}."
    if result.task_settings:  # they would go to gymnasium.make, which can import what they name
        yield "variant: it was played with task settings of its own."
    if not result.official_seeds and result.seeds[0] not in FRESH:
        yield "seeds: they are neither the official set nor a fresh one."
    if result.agent in COMPOSITES:
        yield f"name: {result.agent} is a composite entry of the overall table."


def _entrant(result: Result, agent: str | Factory | None, task: Task) -> Entrant:
    if is_built_in(result.agent):
        if agent not in (None, result.agent):
            raise UsageError(f"The file is of the built-in {result.agent}, so leave out --agent.")
        return resolve(result.agent, task)
    if agent is None:
        raise UsageError(
            f"{result.agent!r} is not built in, and a file never chooses what is imported. "
            "If you trust its code, name it with --agent module:name."
        )
    if isinstance(agent, str) and is_built_in(agent):
        raise UsageError(f"The file is of {result.agent!r}, not of the built-in {agent}.")
    return resolve(agent, task)


def _mismatches(claimed: Result, again: Result) -> Iterator[str]:
    ours, theirs = again.model_dump(), claimed.model_dump()
    fields = [f for f in ours if f not in _NOT_REPEATABLE and not _same(ours[f], theirs[f])]
    if "returns" in fields and claimed.returns.shape == again.returns.shape:
        wrong = np.argwhere(~np.vectorize(_same)(claimed.returns, again.returns))
        run, episode = wrong[0]
        yield (
            f"mismatch: {len(wrong)} of {again.returns.size} returns differ. At seed "
            f"{again.seeds[episode]} of run {run}, the file has {claimed.returns[run, episode]:g} "
            f"and the agent earns {again.returns[run, episode]:g}."
        )
    elif fields:
        yield f"mismatch: playing again gives other {', '.join(fields)}."


def _same(one: Any, other: Any) -> bool:
    """Equality of JSON data, up to the rounding that differs between machines."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, abs_tol=_ROUNDING, rel_tol=_ROUNDING)
    return bool(one == other)


def _tuning(again: Result, fresh: Result) -> Iterator[str]:
    """The same trained runs played both sets, so only the episodes add noise."""
    scored = again.scored and fresh.scored
    measure = Result.score_estimate if scored else Result.return_estimate
    stored, unseen = measure(again, over_runs=False), measure(fresh, over_runs=False)
    if (stored - unseen).is_positive(THREE_ERRORS):
        yield (
            f"tuned: its {'score' if scored else 'mean return'} is {stored.value:.3f} on the "
            f"stored seeds, and {unseen.value:.3f} on fresh ones."
        )


def _leaks(result: Result, task: Task, which: str) -> Iterator[str]:
    bounds = {"the oracle's": mean_return(result.oracle_returns[None], result.seed_set)}
    if (optimum := task.proven_optimum(task.world())) is not None:
        bounds = {"the proven optimum of": Estimate(optimum, {}), **bounds}
    else:  # an agent that peeks only ties with the oracle, so a lower bar has to catch it
        known = evaluate_on(resolve("reference", task), task, result.seed_set)[0].return_estimate()
        bounds["the midpoint of reference and oracle,"] = (known + bounds["the oracle's"]) * 0.5
    mean = result.return_estimate(over_runs=False)
    for name, bound in bounds.items():
        if (mean - bound).is_positive(THREE_ERRORS):
            yield (
                f"leak: its mean return of {mean.value:.3f} on the {which} seeds is over three "
                f"standard errors above {name} {bound.value:.3f}."
            )
            return
