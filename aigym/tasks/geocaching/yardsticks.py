"""Geocaching's `oracle` and `reference`."""

import numpy as np

from aigym.envs.core.grid import STAY, distances_from
from aigym.envs.core.world import Observation
from aigym.envs.geocaching.settings import CELLS, SUCCESSORS
from aigym.tasks.briefing import Briefing
from aigym.tasks.yardsticks import Oracle

_DISTANCES = np.stack([distances_from(SUCCESSORS, cell) for cell in range(CELLS)])
# As lists, which Python indexes faster than arrays. The first two are by goal, then cell.
_STEPS_TO = _DISTANCES.tolist()
_ACTION_TO = np.where(_DISTANCES == 0, STAY, _DISTANCES[:, SUCCESSORS].argmin(axis=2)).tolist()
_NEIGHBOURS = [set(ahead) - {cell} for cell, ahead in enumerate(SUCCESSORS.tolist())]


class GeocachingOracle(Oracle):
    """Takes a shortest path to the cache."""

    def act(self) -> int:
        return _ACTION_TO[self.state["cache"]][self.state["cell"]]


class GeocachingReference:
    """Sweeps the window: the nearest unsearched cell, and of those the most nearly cut off."""

    informed = True

    def __init__(self, briefing: Briefing) -> None:
        self.grid = briefing.model.settings

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self._take_hint(observation)

    def _take_hint(self, observation: Observation) -> None:
        self.cell = observation["cell"]
        self.unsearched = set(self.grid.window(observation["hint"]).tolist()) - {self.cell}

    def act(self) -> int:
        steps, unsearched = _STEPS_TO[self.cell], self.unsearched
        goal = min(
            _NEIGHBOURS[self.cell] & unsearched or unsearched,
            key=lambda cell: (steps[cell], len(_NEIGHBOURS[cell] & unsearched), cell),
        )
        return _ACTION_TO[goal][self.cell]

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.cell = observation["cell"]
        if not reward:
            self.unsearched.discard(self.cell)
        elif self.grid.renew:
            self._take_hint(observation)
        else:
            self.unsearched = {self.cell}
