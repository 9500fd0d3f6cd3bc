"""`aif-open` in geocaching."""

import collections
import dataclasses
import itertools
from typing import Any

import numpy as np

from aigym.envs.core.grid import COLUMN_STEP, ROW_STEP, STAY, distances_from
from aigym.envs.core.world import Observation
from aigym.envs.geocaching.settings import CELLS, SIDE, SUCCESSORS
from aigym.settings import setting
from aigym.tasks.briefing import Briefing
from aigym.tasks.geocaching.arrays import PRIOR_COUNT, WHAT, WHERE
from aigym_agents.engine import Model
from aigym_agents.open_worlds.concepts import Concepts
from aigym_agents.open_worlds.settings import OpenSettings

_DEPTH = 4
_DISCOUNT = 0.8
"""A find keeps this share of its utility at each move, as the next search could have begun."""
_MEMORY = 64
"""Only this many finds count, so concepts that have changed give way to new ones."""
_NEARNESS = np.exp([-distances_from(SUCCESSORS, cell) for cell in range(CELLS)])


@dataclasses.dataclass(frozen=True)
class GeocachingAgentSettings(OpenSettings):
    reward: float = setting(20.0, "The utility of a find", limits=(-100, 100))
    pull: float = setting(0.3, "The utility of a step towards likely cells", limits=(0, 100))


def _never_twice() -> np.ndarray:
    """E: the policies that enter no cell twice, whose chances of a find add up, and resting."""
    policies = np.array(list(itertools.product(range(STAY + 1), repeat=_DEPTH)))
    steps = np.take(ROW_STEP, policies) + 1j * np.take(COLUMN_STEP, policies)
    fresh = [len({0, *path}) > _DEPTH for path in steps.cumsum(axis=1).tolist()]
    return 1.0 * (fresh | (policies == STAY).all(axis=1))


class GeocachingAgent:
    """The thesis' model, with counts that say where earlier caches have made this one likely."""

    informed = True

    def __init__(self, briefing: Briefing, **settings: Any) -> None:
        self.settings = chosen = GeocachingAgentSettings.of(settings)
        self.grid, habits = briefing.model.settings, _never_twice()
        finds = np.outer(_DISCOUNT ** np.arange(_DEPTH + 1), [0, chosen.reward])
        model = Model.from_arrays(
            briefing.model, C=[np.zeros(CELLS), finds], E=habits / habits.sum()
        )
        self.engine = chosen.engine(model, depth=_DEPTH, learning_rate=0, policy_precision=64.0)
        self.concepts = Concepts(self.grid.width**2)
        self.finds: collections.deque[np.ndarray] = collections.deque(maxlen=_MEMORY)
        """For each, (offsets,): 1 at its own."""

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self._take_hint(observation["hint"])
        self._stand(observation["cell"], found=False)

    def _take_hint(self, hint: int) -> None:
        self.around = self.grid.cells_around(hint)
        on_grid = self.around >= 0
        offsets = np.ones(len(on_grid))
        if self.settings.structure:
            offsets = self.concepts.predict(np.reshape(self.finds, (-1, len(offsets))))
        self.cache = np.zeros(CELLS)
        """The belief about where it is."""
        self.cache[self.around[on_grid]] = offsets[on_grid]
        self._stale = True

    def _stand(self, cell: int, found: bool) -> None:
        """Takes in whether the cache is underfoot, and starts a plan from there."""
        cache, here = self.cache, np.arange(CELLS) == cell
        if self._stale or found or cache[cell]:
            cache[:] = here if found else np.where(here, 0, cache)
            if not cache.any():  # the world is not as it was told
                cache[:] = ~here
            cache /= cache.sum()
            # With so few counts, a visit's novelty is the entropy of what it may find.
            self.engine.set_counts("A", WHAT, PRIOR_COUNT * np.array([1 - cache, cache]))
            nearness = np.log(cache @ _NEARNESS)
            self.engine.set_utilities(WHERE, self.settings.pull * nearness)
            self._stale = False
        self.engine.start((int(cell), None))

    def action_values(self) -> np.ndarray:
        return self.engine.action_values()

    def act(self) -> int:
        return self.engine.act(self.rng)

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        cell, renewed = observation["cell"], reward > 0 and self.grid.renew
        if renewed:
            if cell in self.around:
                self.finds.append(1.0 * (self.around == cell))
            self._take_hint(observation["hint"])
        self._stand(cell, found=reward > 0 and not renewed)

    def beliefs(self) -> dict[str, np.ndarray]:
        return {
            "cache": self.cache.reshape(SIDE, SIDE).copy(),
            "usual offsets": self.concepts.membership.reshape(self.grid.width, -1),
            "none of these": self.concepts.weights[-1:],
        }


AIF_OPEN = GeocachingAgent
