"""A task's public facts as the arrays of a discrete generative model, in pymdp's axes."""

import dataclasses
import functools
from typing import Any

import numpy as np

FIXED_COUNT = 1e8
"""pymdp learns every A or none. So one that is known gets counts too large to move."""


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Arrays:
    """What an agent may believe before an episode. It never holds the hidden problem."""

    A: list[np.ndarray]
    """For each modality, (outcome, *parent factors)."""
    B: list[np.ndarray]
    """For each factor, (next, previous, control)."""
    C: list[np.ndarray]
    """For each modality, (outcome,) or (time in the trial, outcome): utilities."""
    D: list[np.ndarray]
    """For each factor, (state,): the prior at the start of a trial."""
    A_dependencies: list[list[int]]
    """The parent factors of each A."""
    actions: np.ndarray
    """(action, factor): the controls that each of the environment's actions applies."""
    modalities: tuple[str, ...]
    """The key of the observation that holds each modality's outcome."""
    counts: dict[tuple[str, int], np.ndarray]
    """Dirichlet counts for the arrays that an episode is to teach, by keys such as `("A", 1)`."""

    @property
    def pA(self) -> list[np.ndarray]:
        """Counts for every A, as pymdp takes them."""
        return [self.counts.get(("A", m), FIXED_COUNT * a) for m, a in enumerate(self.A)]


def _forwarded(name: str) -> Any:
    return property(lambda self: getattr(self.arrays, name), doc=f"`arrays.{name}`")


class OffersArrays:
    """Gives a task's model the members of its `Arrays`, which are built on first use."""

    A, B, C, D, pA = map(_forwarded, ("A", "B", "C", "D", "pA"))
    A_dependencies, actions = _forwarded("A_dependencies"), _forwarded("actions")
    modalities, counts = _forwarded("modalities"), _forwarded("counts")

    @functools.cached_property
    def arrays(self) -> Arrays:
        return self._build_arrays()

    def _build_arrays(self) -> Arrays:
        raise NotImplementedError


def transitions(successors: np.ndarray) -> np.ndarray:
    """(states, actions) -> B, as (next, previous, action)."""
    return np.eye(len(successors))[:, successors]


def normalised(weights: np.ndarray) -> np.ndarray:
    """With each column summing to 1."""
    return weights / weights.sum(axis=0)
