"""Simulated cells (section 2.6): each one's activity is a belief of the agent."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from aigym.errors import UsageError
from aigym_agents.schemas.agent import HierarchicalAgent
from aigym_agents.schemas.goals import SchemaGoals

PREFERRED_PROGRESS = np.array([1, 3, 5]) / 6
"""Early, middle and late."""


@dataclasses.dataclass(frozen=True)
class Cells:
    """Four populations. `stacked` gives each a first axis, for time."""

    goal_progress: np.ndarray
    """(3,) triangular tuning to the share of the inductive cost that has gone."""
    goal_identity: np.ndarray
    """(symbols,) the schema's belief about the next goal."""
    goal_and_place: np.ndarray
    """(symbols × places,) that belief times the grounding likelihood."""
    place: np.ndarray
    """(places,) level 1's belief."""

    @classmethod
    def of(cls, agent: HierarchicalAgent) -> "Cells":
        if not isinstance(agent.goals, SchemaGoals):
            raise UsageError("Only an agent with a schema has goal cells.")
        phase = agent.goals.schema.phase
        return cls(
            np.maximum(0, 1 - 3 * np.abs(agent.progress - PREFERRED_PROGRESS)),
            phase,
            (phase[:, None] * agent.goals.grounding.likelihood(len(phase))).ravel(),
            agent.locator.belief,
        )

    @classmethod
    def stacked(cls, moments: Sequence["Cells"]) -> "Cells":
        """Cells that an online schema grew along the way are silent until then."""

        def padded(rows: Sequence[np.ndarray]) -> np.ndarray:
            activity = np.zeros((len(rows), max(map(len, rows))))
            for step, row in enumerate(rows):
                activity[step, : len(row)] = row
            return activity

        return cls(*map(padded, zip(*(vars(moment).values() for moment in moments), strict=True)))
