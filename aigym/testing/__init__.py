"""Checks for your own test suite: `check_agent(MyAgent, "abcd")` and `check_task(MY_TASK)`."""

import contextlib
from typing import Any

import numpy as np

from aigym.errors import AgentError
from aigym.harness.job import Job
from aigym.tasks.briefing import has_method
from aigym.tasks.lookup import get_task
from aigym.tasks.seeds import evaluation_seeds
from aigym.tasks.task import Factory, Task
from aigym.testing.conformance import checks_for


def check_agent(agent: str | Factory, task: str | Task = "abcd") -> None:
    """Plays a few episodes on fresh seeds, and raises `AgentError` at a breach of the protocol.

    The agent must take legal actions, repeat itself given the same seed whatever it played in
    between, and return sound values from `beliefs()` and `action_values()`, if it has them.

    Args:
        agent: a built-in name, `module:name`, a class, or any function of the briefing.
        task: in any spelling.
    """
    job = Job(agent, task)
    seed, other = evaluation_seeds(2, seed=0)
    with (
        job.without_carry_over([seed, other])
        if job.entrant.repeatable
        else contextlib.nullcontext()
    ):
        job.play(other)
    watched = job.play(seed, watch=lambda env, playing: _check_optional_methods(playing, job))
    if job.entrant.repeatable and not np.array_equal(watched.actions, job.play(seed).actions):
        raise AgentError(
            f"{job.entrant.name} acted differently when it was watched. Change nothing in "
            "beliefs() or action_values()."
        )


def check_task(task: str | Task) -> None:
    """Holds a task to the conformance suite that our own pass.

    It covers Gymnasium's checker, seeding, copies, vector environments, endings, refusals,
    pictures, the display and the yardsticks. It takes a few seconds, after compilation.

    Args:
        task: in any spelling.

    Raises:
        AssertionError: with a line for each check that failed.
    """
    task, failures = get_task(task), []
    for check in checks_for(task):
        try:
            check(task)
        except Exception as error:
            failures.append((check.__name__.replace("_", " "), error))
    if failures:
        lines = (f"- {promise}: {type(error).__name__}: {error}" for promise, error in failures)
        raise AssertionError("\n".join([f"{task.label} does not keep to:", *lines])) from failures[
            0
        ][1]


def _check_optional_methods(agent: Any, job: Job) -> None:
    if has_method(agent, "beliefs"):
        for name, belief in agent.beliefs().items():
            if not isinstance(name, str) or not np.isfinite(np.asarray(belief, float)).all():
                raise ValueError(f"beliefs() must map names to finite arrays, unlike {name!r}.")
    if has_method(agent, "action_values"):
        values = np.asarray(agent.action_values(), float)
        actions = job.briefing.action_space.n
        # An action may be ruled out, with -inf, but not all of them.
        if values.shape != (1,) * job.batched + (actions,) or not np.isfinite(values.max()):
            raise ValueError(f"action_values() must be {actions} log preferences, not {values}.")
