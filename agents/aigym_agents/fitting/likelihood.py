"""The probability of a subject's choices, given an agent's values.

P(action) = (1 - lapse) · softmax(α · values) + lapse / options, over the options that it had.

An agent that draws in private has no one row of values for a step. It is then a hidden Markov
model. Its states are the `intentions` that it can list, in each of several *particles*: copies
with random streams of their own, which stand for the draws that it cannot list.
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from aigym.jit import compiled

_LEAST = 1e-150
STATE = np.dtype(
    [(name, np.int32) for name in ("particle", "intention", "held", "row")] + [("chance", float)]
)
"""A state that is possible at a step. It is `held` from the step before, or else has a `chance`
of being drawn. `row` is that of its values."""


class Lattice(NamedTuple):
    states: np.ndarray
    """Of every step, end to end."""
    bounds: np.ndarray
    """(steps + 1,)"""
    parents: np.ndarray
    """(steps, particles) the one that each is a copy of, or -1 where none was replaced."""
    intentions: int


@dataclasses.dataclass(frozen=True)
class Choices:
    """Rows of values with the action chosen: one for each step, unless a lattice shares them."""

    gaps: np.ndarray
    """(actions, rows) below the best option. -inf for what was no option."""
    chosen: np.ndarray
    """(rows,) the gap of the action."""
    guess: np.ndarray
    """(rows,) its probability in a lapse."""
    lattice: Lattice | None = None

    @classmethod
    def of(cls, values: np.ndarray, actions: np.ndarray, options: np.ndarray) -> "Choices":
        """`values` and `options` are (rows, actions), and `actions` is (rows,)."""
        gaps = np.where(options, values, -np.inf).T.copy()
        gaps -= gaps.max(axis=0)
        return cls(gaps, gaps[actions, np.arange(len(actions))], 1 / options.sum(axis=1))

    def log_chances(self, precisions: np.ndarray, lapses: np.ndarray | None = None) -> np.ndarray:
        """(n,) of each -> (n, steps): ln P(action), given the subject's earlier ones."""
        distinct, which = np.unique(precisions, return_inverse=True)
        totals = np.exp(distinct[:, None, None] * self.gaps).sum(axis=1)
        if lapses is None:
            logs = (distinct[:, None] * self.chosen - np.log(totals))[which]
        else:
            meant = (np.exp(distinct[:, None] * self.chosen) / totals)[which]
            logs = np.log(meant + np.maximum(lapses, _LEAST)[:, None] * (self.guess - meant))
        return logs if self.lattice is None else _forward(np.exp(logs), *self.lattice)


def first_unusable(values: np.ndarray, actions: Any) -> int | None:
    """The first of (rows, actions) `values` that gives its action no probability."""
    faulty = ~(values < np.inf).all(axis=1) | (values[np.arange(len(values)), actions] == -np.inf)
    return int(faulty.argmax()) if faulty.any() else None


@compiled
def advance(
    states: np.ndarray, chances: np.ndarray, beliefs: np.ndarray, weights: np.ndarray
) -> float:
    """Takes in one choice, and returns its probability.

    Args:
        states: those of the step.
        chances: (rows,) of the choice.
        beliefs: (particles, intentions) of each intention, within its particle. Updated.
        weights: (particles,) likewise.
    """
    undrawn, totals = np.ones(len(weights)), np.zeros(len(weights))
    for state in states:
        undrawn[state.particle] -= state.held * beliefs[state.particle, state.intention]
    for state in states:
        belief = state.held * beliefs[state.particle, state.intention]
        belief += max(undrawn[state.particle], 0.0) * state.chance
        belief *= max(chances[state.row], _LEAST)
        beliefs[state.particle, state.intention] = belief
        totals[state.particle] += belief
    for state in states:
        beliefs[state.particle, state.intention] /= totals[state.particle]
    total = 0.0
    for particle in range(len(weights)):
        weights[particle] *= totals[particle]
        total += weights[particle]
    for particle in range(len(weights)):
        weights[particle] /= total
    return total


@compiled
def _forward(
    chances: np.ndarray, states: np.ndarray, bounds: np.ndarray, parents: np.ndarray, width: int
) -> np.ndarray:
    steps, particles = parents.shape
    logs = np.empty((len(chances), steps))
    for point in range(len(chances)):
        beliefs, weights = np.zeros((particles, width)), np.zeros(particles)
        for step in range(steps):
            if parents[step, 0] >= 0:
                before = beliefs.copy()
                for particle in range(particles):
                    weights[particle] = 1 / particles
                    for intention in range(width):
                        beliefs[particle, intention] = before[parents[step, particle], intention]
            own = states[bounds[step] : bounds[step + 1]]
            logs[point, step] = np.log(advance(own, chances[point], beliefs, weights))
    return logs
