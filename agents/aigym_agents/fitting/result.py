"""The outcome of fitting: each subject under each agent, and comparisons over groups."""

import dataclasses
import functools
import os
from pathlib import Path
from typing import Any

import numpy as np

from aigym.errors import load
from aigym_agents.fitting.laplace import Posterior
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
    """The log evidence for choosing at random."""
    posteriors: dict[str, Posterior]
    adoptions: dict[str, list[Adoption]]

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

    @classmethod
    def of(cls, subjects: list[SubjectFit]) -> "Group":
        evidence = np.array([subject.log_evidence for subject in subjects])
        return cls(len(subjects), evidence.sum(axis=0), select_models(evidence))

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
    trial_noun: str = "trial"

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

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes tables and figures, and refuses to replace any."""
        load("aigym_agents.fitting.output:save")(self, Path(folder))

    def __rich__(self) -> Any:
        return load("aigym_agents.fitting.output:summary")(self)
