"""Checks that fitting finds what simulated subjects were given."""

import dataclasses
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aigym.envs.core.lanes import checked_seed
from aigym.errors import load
from aigym.settings import checked
from aigym.tasks.task import Task
from aigym_agents.fitting.candidates import DEFAULT_AGENTS, Agents, candidates
from aigym_agents.fitting.data import Subject
from aigym_agents.fitting.laplace import THESIS_PRIOR, Estimate
from aigym_agents.fitting.parameters import Free, Parameter, Prior
from aigym_agents.fitting.procedure import Progress, fit, fit_models, subjects_in
from aigym_agents.fitting.result import Fit
from aigym_agents.fitting.simulation import MAX_SUBJECTS, design_for, design_of, play, simulate


class Recovered(NamedTuple):
    """One parameter of one agent, for the subjects who were simulated from that agent."""

    agent: str
    parameter: Parameter
    true: np.ndarray
    """(subjects,)"""
    estimates: list[Estimate]

    @property
    def coverage(self) -> float:
        """The share of 95% intervals that hold the true value."""
        pairs = zip(self.true, self.estimates, strict=True)
        return float(np.mean([found.low <= true <= found.high for true, found in pairs]))

    @property
    def correlation(self) -> float:
        """Spearman's, of true and fitted values. NaN if either never varies."""
        fitted = [found.value for found in self.estimates]
        if not (np.ptp(self.true) and np.ptp(fitted)):
            return math.nan
        return float(load("scipy.stats:spearmanr")(self.true, fitted).statistic)


@dataclasses.dataclass(frozen=True)
class Recovery:
    """For each agent, a group simulated from it and fitted with all. Print it, or `save` it."""

    fits: dict[str, Fit]
    parameters: list[Recovered]

    @property
    def confusion(self) -> np.ndarray:
        """(simulated from, fitted): the share of subjects that each fits best. Ties are shared."""
        return np.array(
            [
                np.mean([np.isin(fit.agents, s.best) / len(s.best) for s in fit.subjects], axis=0)
                for fit in self.fits.values()
            ]
        )

    @property
    def protected(self) -> np.ndarray:
        """(simulated from, fitted): each group's protected exceedance probabilities."""
        return np.array([fit.groups["all"].selection.protected for fit in self.fits.values()])

    def save(self, folder: str | os.PathLike[str], figures: str = "png") -> None:
        """Writes tables and figures, as `png`, `svg` or `pdf`, and refuses to replace any."""
        load("aigym_agents.fitting.output:save_recovery")(self, Path(folder), figures)

    def __rich__(self) -> Any:
        return load("aigym_agents.fitting.summary:recovery_summary")(self)


def recover(
    agents: Agents = None,
    subjects: int = 20,
    *,
    like: Any = None,
    task: str | Task | None = None,
    form: str | None = None,
    free: Free = None,
    columns: Mapping[str, str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Recovery:
    """Simulates `subjects` from each agent, with parameters drawn from the priors, and fits them.

    The design is that of `task` or `form` or, with `like`, that of each subject in those data in
    turn: their blocks, their lengths and their legal moves. The rest is as for `fit`.
    """
    count = checked("subjects", subjects, int, (2, MAX_SUBJECTS))
    if like is None:
        designs = [design_for(task, form)]
    else:
        designs = list(map(design_of, subjects_in(like, form, task, columns)))
    first = designs[0][0]
    models = candidates(agents, first.task, form, free, legal_only=first.legal_only)
    fits: dict[str, Fit] = {}
    rng, parameters = np.random.default_rng(checked_seed(seed)), []
    for name, model in models.items():
        drawn = [{p.name: p.value(rng.normal()) for p in model.parameters} for _ in range(count)]
        group = [
            Subject(f"simulated {name} {n + 1}", play(model, designs[n % len(designs)], own, rng))
            for n, own in enumerate(drawn)
        ]

        def show(done: int, total: int) -> None:
            if progress:
                progress(len(fits) * total + done, len(models) * total)

        fits[name] = found = fit_models(models, [(s, s.discovered) for s in group], jobs, show)
        for each in model.parameters:
            estimates = [s.posteriors[name].estimates[each.name] for s in found.subjects]
            true = np.array([own[each.name] for own in drawn])
            parameters.append(Recovered(name, each, true, estimates))
    return Recovery(fits, parameters)


def recover_precision(
    agent: Any,
    precisions: ArrayLike,
    *,
    task: str | Task | None = None,
    form: str | None = None,
    prior: Prior = THESIS_PRIOR,
    seed: int = 0,
) -> np.ndarray:
    """The thesis' check: a subject for each α in `precisions`, and α alone fitted to each."""
    given = np.ravel(precisions)
    subjects = simulate(agent, len(given), task=task, form=form, precision=given, seed=seed)
    found = fit(subjects, [agent], free=(), form=form, prior=prior)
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
    """For each agent, a group simulated at a set α, and fitted with all as in the thesis."""
    named = agents if isinstance(agents, Mapping) else {name: name for name in agents}
    return {
        name: fit(
            simulate(agent, subjects, task=task, form=form, precision=precision, seed=seed),
            named,
            free=(),
            form=form,
            prior=prior,
        )
        for name, agent in named.items()
    }
