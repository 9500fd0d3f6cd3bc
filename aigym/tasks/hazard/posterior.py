"""The belief about both hazards and sensor. Given the sensor, cells are taken as independent."""

import math

import numpy as np

from aigym.envs.core.world import Observation
from aigym.jit import compiled
from aigym.tasks.hazard.filter import HazardFilter, prior_chances
from aigym.tasks.hazard.model import OpenLevel

_TINY = 1e-300  # in place of 0, so that a world that fits no sensor still leaves a belief


@compiled
def _count(
    counts: np.ndarray, stale: np.ndarray, walls: np.ndarray, centre: int, cues: np.ndarray
) -> None:
    size, radius = len(walls), len(cues) // 2
    top, left = centre // size - radius, centre % size - radius
    for row in range(max(top, 0), min(top + len(cues), size)):
        for column in range(max(left, 0), min(left + len(cues), size)):
            if not walls[row, column]:
                counts[row * size + column, int(cues[row - top, column - left] > 0)] += 1
                stale[row * size + column] = True


@compiled
def _weigh(
    counts: np.ndarray,
    stale: np.ndarray,
    priors: np.ndarray,
    log_cues: np.ndarray,
    log_evidence: np.ndarray,
    given_sensor: np.ndarray,
) -> None:
    """For each stale cell and each sensor: the chance of its counts, and then of a hazard."""
    for cell in range(len(counts)):
        if not stale[cell]:
            continue
        stale[cell] = False
        for sensor in range(len(log_cues)):
            logs, silences, cues = log_cues[sensor], counts[cell, 0], counts[cell, 1]
            hazard = np.log(priors[cell]) + silences * logs[0, 0] + cues * logs[0, 1]
            safe = np.log(1 - priors[cell]) + silences * logs[1, 0] + cues * logs[1, 1]
            log_evidence[cell, sensor] = np.logaddexp(hazard, safe)
            given_sensor[cell, sensor] = math.exp(hazard - log_evidence[cell, sensor])


class SensorFilter(HazardFilter):
    """`sensors` is the posterior over the level's sensors, and `chances` averages over it."""

    def __init__(self, level: OpenLevel, observation: Observation) -> None:
        cue = np.array(level.sensors)
        # By sensor, then hazard or safe, then silence or cue.
        self._log_cues = np.log(np.maximum(np.stack([1 - cue, cue], axis=-1), _TINY))
        self._log_prior = np.log(level.sensor_chances)
        self._before_cues = prior_chances(level, observation)
        cells = len(self._before_cues)
        self._counts = np.zeros((cells, 2))
        self._stale = np.ones(cells, bool)
        self._log_evidence, self.given_sensor = np.zeros((2, cells, len(cue)))
        super().__init__(level, observation)

    def update(self, observation: Observation) -> list[int]:
        hits = super().update(observation)
        evidence, given = self._log_evidence, self.given_sensor
        _weigh(self._counts, self._stale, self._before_cues, self._log_cues, evidence, given)
        logs = self._log_prior + evidence.sum(axis=0)
        weights = np.exp(logs - logs.max())
        self.sensors = weights / weights.sum()
        # Rounding must not make a known hazard merely likely.
        self.chances = np.where(self._before_cues < 1, np.minimum(given @ self.sensors, 1), 1)
        return hits

    def _absorb(self, centre: int, cues: np.ndarray) -> None:
        _count(self._counts, self._stale, self.walls, centre, cues)
        self._settle(centre, 0.0)

    def _settle(self, cell: int, chance: float) -> None:
        super()._settle(cell, chance)
        self._before_cues[cell], self._stale[cell] = chance, True
