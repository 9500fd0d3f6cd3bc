"""The belief that each cell holds a hazard."""

import numpy as np

from aigym.envs.core.grid import MOVES_AND_STAY, successor_table
from aigym.envs.core.world import Observation
from aigym.envs.hazard.dynamics import NOWHERE
from aigym.envs.hazard.settings import Level
from aigym.jit import compiled


@compiled
def absorb_cues(
    chances: np.ndarray, size: int, centre: int, cues: np.ndarray, p_detect: float, p_false: float
) -> None:
    """Bayes' rule for each cell of a patch (Shaw, section 1.3). The centre is known to be safe."""
    radius = len(cues) // 2
    top, left = centre // size - radius, centre % size - radius
    for row in range(max(top, 0), min(top + len(cues), size)):
        for column in range(max(left, 0), min(left + len(cues), size)):
            cell, cue = row * size + column, cues[row - top, column - left]
            hazard = chances[cell] * (p_detect if cue else 1 - p_detect)
            safe = (1 - chances[cell]) * (p_false if cue else 1 - p_false)
            if hazard + safe > 0:
                chances[cell] = hazard / (hazard + safe)
    chances[centre] = 0.0


@compiled
def _relax(chances: np.ndarray, prior: np.ndarray, retention: float) -> None:
    for cell in range(len(chances)):
        chances[cell] = retention * chances[cell] + (1 - retention) * prior[cell]


def prior_chances(level: Level, observation: Observation) -> np.ndarray:
    """(cells,), or (lanes, cells) for a batch."""
    floor = 1.0 - observation["walls"] - observation["chargers"]
    return level.density * floor.reshape(*floor.shape[:-2], -1)


class HazardFilter:
    """Treats cells as independent. It takes in teammates' cues and hits where it is shown them."""

    def __init__(self, level: Level, observation: Observation, retention: float = 1.0) -> None:
        """Each step, beliefs keep `retention` of their distance from the prior."""
        self.level = level
        self.retention = retention
        self.successors = successor_table(observation["walls"] == 0, len(MOVES_AND_STAY))
        self.walls = observation["walls"] == 1
        self.chargers = np.flatnonzero(observation["chargers"])
        self.prior = prior_chances(level, observation)
        self.chances = self.prior.copy()
        self.update(observation)

    def update(self, observation: Observation) -> list[int]:
        """Returns the cells where anyone was just hit, which are now certain."""
        level, chances = self.level, self.chances
        if self.retention < 1:
            _relax(chances, self.prior, self.retention)
        hits = []
        if observation["hit"]:
            hits.append(int(self.successors[self.cell, observation["last_action"]]))
        self.cell: int = observation["cell"]
        patches = [(self.cell, observation["cues"])]
        if "other_cues" in observation:
            patches += zip(
                observation["other_cells"].tolist(), observation["other_cues"], strict=True
            )
            hits += [cell for cell in observation["other_hits"].tolist() if cell != NOWHERE]
        for centre, cues in patches:
            if centre != NOWHERE:
                absorb_cues(chances, level.size, centre, cues, level.p_detect, level.p_false)
        chances[observation["goal"]] = 0.0
        for cell in hits:
            chances[cell] = 1.0
        return hits

    def as_grid(self, values: np.ndarray) -> np.ndarray:
        """(cells,) -> a (size, size) copy with its walls masked, for `beliefs()`."""
        return np.ma.array(values.reshape(self.walls.shape), mask=self.walls, copy=True)
