"""Checks for your own test suite: `check_agent(MyAgent, "abcd")`."""

from typing import Any

import numpy as np

from aigym.errors import AgentError
from aigym.harness.job import Job
from aigym.tasks.briefing import has_method
from aigym.tasks.seeds import evaluation_seeds
from aigym.tasks.task import Factory, Task


def check_agent(agent: str | Factory, task: str | Task = "abcd") -> None:
    """Plays three episodes on fresh seeds, and raises `AgentError` at a breach of the protocol.

    The agent must take legal actions, repeat itself given the same seed whatever it played in
    between, and return sound values from `beliefs()` and `action_values()`, if it has them.
    """
    job = Job(agent, task)
    seed, other = evaluation_seeds(2, seed=0)
    first = job.play(seed).actions
    job.play(other, watch=lambda env, playing: _check_optional_methods(playing, job))
    again = job.play(seed, watch=lambda env, playing: _check_optional_methods(playing, job)).actions
    if not np.array_equal(first, again):
        raise AgentError(
            f"{job.entrant.name} acted differently when seed {seed} was played again. Draw only "
            "from the rng given to reset(), keep no state in classes or modules, and change "
            "nothing in beliefs() or action_values()."
        )


def _check_optional_methods(agent: Any, job: Job) -> None:
    if has_method(agent, "beliefs"):
        for name, belief in agent.beliefs().items():
            if not isinstance(name, str) or not np.isfinite(np.asarray(belief, float)).all():
                raise ValueError(f"beliefs() must map names to finite arrays, unlike {name!r}.")
    if has_method(agent, "action_values"):
        values = np.asarray(agent.action_values(), float)
        actions = job.briefing.action_space.n
        # An action may be ruled out, with -inf, but not all of them.
        if values.shape != (actions,) or not np.isfinite(values.max()):
            raise ValueError(f"action_values() must be {actions} log preferences, not {values}.")
