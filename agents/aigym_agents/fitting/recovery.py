"""Checks that fitting finds what simulated subjects were given."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aigym.tasks.task import Task
from aigym_agents.fitting.laplace import THESIS_PRIOR, Prior
from aigym_agents.fitting.procedure import fit
from aigym_agents.fitting.replay import DEFAULT_AGENTS
from aigym_agents.fitting.result import Fit
from aigym_agents.fitting.simulation import simulate


def recover_precision(
    agent: Any,
    precisions: ArrayLike,
    *,
    task: str | Task | None = None,
    form: str | None = None,
    prior: Prior = THESIS_PRIOR,
    seed: int = 0,
) -> np.ndarray:
    """Simulates a subject for each α in `precisions`, and returns the α fitted to each."""
    given = np.ravel(precisions)
    subjects = simulate(agent, len(given), task=task, form=form, precision=given, seed=seed)
    found = fit(subjects, [agent], form=form, prior=prior)
    return np.array([each.posteriors[found.agents[0]].precision for each in found.subjects])


def recover_models(
    agents: Sequence[str] | Mapping[str, Any] = DEFAULT_AGENTS,
    subjects: int = 16,
    *,
    task: str | Task | None = None,
    form: str | None = None,
    precision: ArrayLike = 1.0,
    prior: Prior = THESIS_PRIOR,
    seed: int = 0,
) -> dict[str, Fit]:
    """For each agent, a group simulated from it and fitted with all."""
    named = agents if isinstance(agents, Mapping) else {name: name for name in agents}
    return {
        name: fit(
            simulate(agent, subjects, task=task, form=form, precision=precision, seed=seed),
            named,
            form=form,
            prior=prior,
        )
        for name, agent in named.items()
    }
