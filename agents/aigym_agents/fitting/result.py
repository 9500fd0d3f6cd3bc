"""The outcome of fitting: each subject under each agent, and comparisons over groups."""

import dataclasses
import functools
import os
from pathlib import Path
from typing import Any

import numpy as np

from aigym.errors import load
from aigym_agents.fitting.candidates import Candidate
from aigym_agents.fitting.data import Subject
from aigym_agents.fitting.laplace import Posterior
from aigym_agents.fitting.regressors import regressor_rows
from aigym_agents.fitting.replay import Adoption
from aigym_agents.fitting.selection import Selection, select_models

TIE = 1e-6
"""Log evidences this close are equal, as when model reduction never fires."""


def leaders(agents: list[str], log_evidence: np.ndarray) -> list[str]:
    """The best agent, or all that tie for best."""
    return [agents[n] for n in np.flatnonzero(log_evidence >= log_evidence.max() - TIE)]


@dataclasses.dataclass(frozen=True)
class SubjectFit:
    name: str
    discovered: bool | None
    """Whether they met the thesis' criterion for the rule task. None in other tasks."""
    choices: int
    chance: float
    """The log evidence for choosing at random among the options."""
    posteriors: dict[str, Posterior]
    adoptions: dict[str, list[Adoption]]
    missed: int = 0
    """Trials with no answer."""

    @property
    def log_evidence(self) -> np.ndarray:
        """(agents,)"""
        return np.array([posterior.log_evidence for posterior in self.posteriors.values()])

    @property
    def best(self) -> list[str]:
        return leaders(list(self.posteriors), self.log_evidence)


@dataclasses.dataclass(frozen=True)
class Group:
    size: int
    log_evidence: np.ndarray
    """(agents,) pooled over the subjects."""
    selection: Selection
    chance: float
    unconverged: list[int]
    """For each agent, how many of the pooled fits did not converge."""

    @classmethod
    def of(cls, subjects: list[SubjectFit]) -> "Group":
        evidence = np.array([subject.log_evidence for subject in subjects])
        chance = sum(subject.chance for subject in subjects)
        doubts = [[bool(each.trouble) for each in s.posteriors.values()] for s in subjects]
        unconverged = np.sum(doubts, axis=0).tolist()
        pooled = evidence.sum(axis=0)
        return cls(len(subjects), pooled, select_models(evidence), chance, unconverged)

    @property
    def log_bayes_factors(self) -> np.ndarray:
        """(agents,) against the best, which has 0."""
        return self.log_evidence - self.log_evidence.max()


@dataclasses.dataclass(frozen=True)
class Fit:
    """Print it with rich, or `save` it."""

    task: str
    agents: list[str]
    subjects: list[SubjectFit]
    trial_noun: str
    models: dict[str, Candidate] = dataclasses.field(repr=False)
    data: list[Subject] = dataclasses.field(repr=False)

    @property
    def log_evidence(self) -> np.ndarray:
        """(subjects, agents)"""
        return np.array([subject.log_evidence for subject in self.subjects])

    @functools.cached_property
    def groups(self) -> dict[str, Group]:
        """`all` and, if the rule task has subjects of both kinds, the thesis' two groups."""
        kinds = {
            name: [subject for subject in self.subjects if subject.discovered is discovered]
            for name, discovered in (("discovered", True), ("not discovered", False))
        }
        members = {"all": self.subjects} | (kinds if all(kinds.values()) else {})
        return {name: Group.of(subjects) for name, subjects in members.items()}

    @property
    def troubles(self) -> list[str]:
        """A sentence for each fit that did not converge."""
        return [
            f"{agent} did not converge on {subject.name!r}: {found.trouble}."
            for subject in self.subjects
            for agent, found in subject.posteriors.items()
            if found.trouble
        ]

    @functools.cached_property
    def learning_curves(self) -> tuple[Any, dict[str, Any]]:
        """The subjects' `predictive.Curve`, and one simulated from each fitted agent."""
        return load("aigym_agents.fitting.predictive:learning_curves")(self)

    def regressors(self) -> list[dict[str, Any]]:
        """A row for each subject, agent and step, at the estimates. `pandas.DataFrame` takes it."""
        return [
            row
            for subject, found in zip(self.data, self.subjects, strict=True)
            for name, model in self.models.items()
            for row in regressor_rows(name, model, subject, found.posteriors[name].values)
        ]

    def save(
        self, folder: str | os.PathLike[str], figures: str = "png", regressors: bool = False
    ) -> None:
        """Writes tables and figures, as `png`, `svg` or `pdf`, and refuses to replace any."""
        load("aigym_agents.fitting.output:save_fit")(self, Path(folder), figures, regressors)

    def __rich__(self) -> Any:
        return load("aigym_agents.fitting.summary:fit_summary")(self)
