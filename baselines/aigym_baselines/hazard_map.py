"""The Bayesian map that the informed agents keep on the hazard grid, for a batch of lanes."""

from typing import NamedTuple

import numpy as np

from aigym.envs.core.grid import COLUMN_STEP, ROW_STEP
from aigym.envs.core.world import Observation
from aigym.envs.hazard.settings import Level
from aigym.jit import compiled
from aigym.tasks.hazard.filter import prior_chances
from aigym.tasks.hazard.kernels import absorb_cues


class HazardMap(NamedTuple):
    chances: np.ndarray
    """(lanes, cells): that each cell holds a hazard."""
    cells: np.ndarray
    """(lanes,): where the last cues were seen."""


def updated(before: HazardMap | None, seen: Observation, level: Level) -> HazardMap:
    """As `HazardFilter` would have it. An episode starts from None."""
    chances, cells = before or (prior_chances(level, seen), seen["cell"])
    chances = chances.copy()
    keys = (seen[key] for key in ("cell", "cues", "goal", "hit", "last_action"))
    _absorb(chances, cells, level.size, level.p_detect, level.p_false, *keys)
    return HazardMap(chances, seen["cell"])


@compiled
def _absorb(
    chances: np.ndarray,
    came_from: np.ndarray,
    size: int,
    p_detect: float,
    p_false: float,
    cells: np.ndarray,
    cues: np.ndarray,
    goals: np.ndarray,
    hits: np.ndarray,
    moves: np.ndarray,
) -> None:
    for lane, move in enumerate(moves):
        absorb_cues(chances[lane], size, cells[lane], cues[lane], p_detect, p_false)
        chances[lane, goals[lane]] = 0.0
        # A lane that has ended repeats its last observation, which may then point anywhere.
        if hits[lane]:
            entered = came_from[lane] + ROW_STEP[move] * size + COLUMN_STEP[move]
            chances[lane, entered % (size * size)] = 1.0
