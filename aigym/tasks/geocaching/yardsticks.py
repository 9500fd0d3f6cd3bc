"""Geocaching's `oracle` and `reference`."""

import numpy as np

from aigym.envs.core.grid import STAY, distances_from
from aigym.envs.core.world import Observation
from aigym.envs.geocaching.settings import CELLS, SIDE, SUCCESSORS
from aigym.tasks.bayes import informed
from aigym.tasks.briefing import Briefing
from aigym.tasks.geocaching.posterior import OffsetBelief, OffsetSets
from aigym.tasks.yardsticks import Oracle

_DISTANCES = np.stack([distances_from(SUCCESSORS, cell) for cell in range(CELLS)])
# As lists, which Python indexes faster than arrays. The first two are by goal, then cell.
_STEPS_TO = _DISTANCES.tolist()
_ACTION_TO = np.where(_DISTANCES == 0, STAY, _DISTANCES[:, SUCCESSORS].argmin(axis=2)).tolist()
_NEIGHBOURS = [set(ahead) - {cell} for cell, ahead in enumerate(SUCCESSORS.tolist())]


def _elsewhere(cell: int) -> set[int]:
    """Where to look once a world that is not as it was told has left nowhere."""
    return set(range(CELLS)) - {cell}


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
        self.unsearched = self.unsearched or _elsewhere(self.cell)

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
            self.unsearched = self.unsearched or _elsewhere(self.cell)
        elif self.grid.renew:
            self._take_hint(observation)
        else:
            self.unsearched = {self.cell}


class OpenGeocachingReference:
    """Heads for the cell with most chance a step, through the likeliest cells on the way."""

    informed = True

    def __init__(self, briefing: Briefing) -> None:
        self.grid = briefing.model.settings
        self.sets = OffsetSets(self.grid)

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.cell = observation["cell"]
        self.belief = OffsetBelief(self.sets)
        self.belief.take_hint(observation["hint"], self.cell)
        self._keep_looking()

    def _keep_looking(self) -> None:
        self.belief.chances = self.belief.chances or dict.fromkeys(_elsewhere(self.cell), 1.0)

    def act(self) -> int:
        chances, steps = self.belief.chances, _STEPS_TO[self.cell]
        if self.cell in chances:
            return STAY
        to_goal = _STEPS_TO[max(chances, key=lambda cell: chances[cell] / steps[cell])]
        ahead = max(_NEIGHBOURS[self.cell], key=lambda cell: (-to_goal[cell], chances.get(cell, 0)))
        return _ACTION_TO[ahead][self.cell]

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.cell, belief = observation["cell"], self.belief
        if not reward:
            belief.chances.pop(self.cell, None)
        elif self.grid.renew:
            belief.find(self.cell)
            belief.take_hint(observation["hint"], self.cell)
        else:
            belief.chances = {self.cell: 1.0}
        self._keep_looking()

    def beliefs(self) -> dict[str, np.ndarray]:
        """`cache` is over the grid. `usual offset` is over the window, with the hint central."""
        cache = np.zeros(CELLS)
        cache[list(self.belief.chances)] = list(self.belief.chances.values())
        usual = self.sets.membership(self.belief.posterior())
        return {
            "cache": (cache / cache.sum()).reshape(SIDE, SIDE),
            "usual offset": usual.reshape(self.grid.width, -1),
        }


@informed
def reference(briefing: Briefing) -> GeocachingReference | OpenGeocachingReference:
    """The reference that suits the model."""
    grid = briefing.model.settings
    if grid.offsets and grid.offset_chance:
        return OpenGeocachingReference(briefing)
    return GeocachingReference(briefing)


BLIND = GeocachingReference
"""It learns no offsets."""
