"""The belief that each cell holds a hazard."""

import math
from typing import Any

import numpy as np

from aigym.envs.core.grid import MOVES_AND_STAY, successor_table
from aigym.envs.core.world import Observation
from aigym.envs.hazard.dynamics import NOWHERE
from aigym.envs.hazard.settings import Level
from aigym.errors import UsageError
from aigym.settings import checked
from aigym.tasks.hazard import kernels
from aigym.tasks.hazard.arrays import checked_array


def absorb_cues(
    chances: np.ndarray, size: int, centre: int, cues: Any, p_detect: float, p_false: float
) -> None:
    """Updates `chances`, (size²,) floats, in place, by Bayes' rule for a square of `cues`.

    The cell at its `centre` is known to be safe.
    """
    size = checked("size", size, int, (1, math.inf))
    in_place = isinstance(chances, np.ndarray) and chances.flags.writeable
    if not in_place or chances.dtype.kind != "f":
        raise UsageError("chances is updated in place, so it must be a writable array of floats.")
    updated = checked_array("chances", chances, float, (size**2,), (0, 1))
    cues = checked_array("cues", cues, float, (None, None), (0, 1))
    _check_patch(size, checked("centre", centre, int), cues)
    sensor = (
        checked("p_detect", p_detect, float, (0, 1)),
        checked("p_false", p_false, float, (0, 1)),
    )
    kernels.absorb_cues(updated, size, int(centre), cues, *sensor)
    chances[:] = updated


def _no_such_cell(cell: int, size: int) -> UsageError:
    return UsageError(f"A cell must be from 0 to {size * size - 1}, not {cell}.")


def _check_patch(size: int, centre: int, cues: np.ndarray) -> None:
    """Quick enough for every step, and all that keeps the compiled loops within their arrays."""
    if not 0 <= centre < size * size:
        raise _no_such_cell(centre, size)
    if cues.ndim != 2 or cues.shape[0] != cues.shape[1] or len(cues) % 2 == 0:
        raise UsageError(f"cues must be a square with an odd side, not shape {cues.shape}.")


def prior_chances(level: Level, observation: Observation) -> np.ndarray:
    """(cells,), or (lanes, cells) for a batch."""
    floor = 1.0 - observation["walls"] - observation["chargers"]
    return level.density * floor.reshape(*floor.shape[:-2], -1)


class HazardFilter:
    """Treats cells as independent. It takes in teammates' cues and hits where it is shown them."""

    def __init__(self, level: Level, observation: Observation, retention: float = 1.0) -> None:
        """Each step, beliefs keep `retention` of their distance from the prior."""
        self.level = level
        self.retention = checked("retention", retention, float, (0, 1))
        self.size = size = len(observation["walls"])
        for key in ("walls", "chargers"):
            checked_array(key, observation[key], float, (size, size), (0, 1))
        self.successors = successor_table(observation["walls"] == 0, len(MOVES_AND_STAY))
        self.walls = observation["walls"] == 1
        self.chargers = np.flatnonzero(observation["chargers"])
        self.prior = prior_chances(level, observation)
        self.chances = self.prior.copy()
        self.update(observation)

    def update(self, observation: Observation) -> list[int]:
        """Returns the cells where anyone was just hit, which are now certain."""
        if self.retention < 1:
            kernels.relax(self.chances, self.prior, self.retention)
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
                _check_patch(self.size, centre, cues)
                self._absorb(centre, cues)
        self._settle(observation["goal"], 0.0)
        for cell in hits:
            self._settle(cell, 1.0)
        return hits

    def _absorb(self, centre: int, cues: np.ndarray) -> None:
        level = self.level
        kernels.absorb_cues(self.chances, self.size, centre, cues, level.p_detect, level.p_false)

    def _settle(self, cell: int, chance: float) -> None:
        """Takes in that a cell is certainly safe, 0, or certainly a hazard, 1."""
        if not 0 <= cell < len(self.chances):
            raise _no_such_cell(cell, self.size)
        self.chances[cell] = chance

    def as_grid(self, values: np.ndarray) -> np.ndarray:
        """(cells,) -> a (size, size) copy with its walls masked, for `beliefs()`."""
        return np.ma.array(values.reshape(self.walls.shape), mask=self.walls, copy=True)
