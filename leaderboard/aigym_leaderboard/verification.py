"""Checks a result file by playing its agent again. Nothing that the file names is imported."""

import dataclasses
import math
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from aigym.errors import UsageError
from aigym.harness import storage
from aigym.harness.entrants import Entrant, is_built_in, resolve
from aigym.harness.evaluation import evaluate_on
from aigym.harness.storage.result import Result
from aigym.harness.storage.statistics import Estimate
from aigym.suites import RANKED
from aigym.tasks.lookup import get_task, registered
from aigym.tasks.seeds import FRESH, evaluation_seeds
from aigym.tasks.task import Factory, Task

THREE_ERRORS = float(special.ndtr(3))
"""The one-sided level of three standard errors. Few episodes widen it, through Student's t."""
_ROUNDING = 1e-8
_NOT_REPEATABLE = {"agent", "package_version", "seconds_per_step"}
_PLAYED = {"returns", "lengths", "episode_metrics", "curve"}


@dataclasses.dataclass(frozen=True)
class Verdict:
    result: Result
    flags: list[str]
    fresh: Result | None = None
    """The agent on fresh seeds. None if the file did not fit its task, and nothing was played."""
    review: str = ""
    """Why a maintainer should read the agent's code. It is no fault to beat `reference`."""


def verify(
    path: str | Path,
    agent: str | Factory | None = None,
    seed: int | None = None,
    task: str | Task | None = None,
) -> Verdict:
    """`seed` draws the fresh episodes. By default it is one that no entrant could know.

    `task` is needed where the file's is not registered.
    """
    result, intact = storage.read(Path(path))
    task = registered(result.task) if task is None else get_task(task)
    if task.label != result.task:
        raise UsageError(f"The file is of {result.task}, not of {task.label}.")
    flags = [] if intact else ["edited: the file does not match its checksum."]
    if misfits := list(_misfits(result, task)):
        return Verdict(result, flags + misfits)
    fresh_seeds = evaluation_seeds(
        len(result.seeds), secrets.randbits(32) if seed is None else seed
    )
    again, fresh = evaluate_on(_entrant(result, agent, task), task, result.seed_set, fresh_seeds)
    flags += _mismatches(result, again)
    flags += _tuning(again, fresh)
    if result.agent == "oracle":
        return Verdict(result, flags, fresh)
    played = {"stored": result, "fresh": fresh}
    flags += _leaks(played, task)
    return Verdict(result, flags, fresh, _review(played, task))


def _misfits(result: Result, task: Task) -> Iterator[str]:
    if result.task_version != task.version:
        yield f"version: it is of version {result.task_version}, and the task is at {task.version}."
    if result.task_settings:
        yield "variant: it was played with task settings of its own."
    if not result.official_seeds and result.seeds[0] not in FRESH:
        yield "seeds: they are neither the official set nor a fresh one."
    if any(result.agent in suite.composites for suite in RANKED) and not is_built_in(result.agent):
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
    if claimed.package_version != again.package_version:
        # Another version may bin the same rewards differently, and may save more settings.
        del ours["curve"]
        ours["agent_settings"] = {
            name: again.agent_settings.get(name) for name in claimed.agent_settings
        }
    fields = [f for f in ours if f not in _NOT_REPEATABLE and not _same(ours[f], theirs[f])]
    if not again.repeatable:  # only its claims about itself, and its mean, can be held to
        fields = [field for field in fields if field not in _PLAYED]
        lead = claimed.return_estimate(over_runs=False) - again.return_estimate(over_runs=False)
        if lead.is_positive(THREE_ERRORS):
            yield f"mismatch: playing again gives a mean return {lead.value:.3f} lower."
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


def _leaks(played: Mapping[str, Result], task: Task) -> Iterator[str]:
    """Only a proven optimum can prove a leak: an oracle need not play its best."""
    optimum = task.proven_optimum(task.world())
    for which, result in played.items():
        mean = result.return_estimate(over_runs=False)
        if optimum is not None and (mean - Estimate(optimum, {})).is_positive(THREE_ERRORS):
            yield (
                f"leak: its mean return of {mean.value:.3f} on the {which} seeds is over three "
                f"standard errors above the proven optimum of {optimum:.3f}."
            )


def _review(played: Mapping[str, Result], task: Task) -> str:
    if task.reference is None:
        return ""
    seeds = (result.seed_set for result in played.values())
    references = evaluate_on(resolve("reference", task), task, *seeds)
    for (which, result), reference in zip(played.items(), references, strict=True):
        lead = result.return_estimate(over_runs=False) - reference.return_estimate()
        if lead.is_positive():
            return (
                f"it beats reference by {lead.value:.3f} ± {lead.margin():.3f} on the {which} "
                "seeds, so it is either a new best or sees what it should not."
            )
    return ""
