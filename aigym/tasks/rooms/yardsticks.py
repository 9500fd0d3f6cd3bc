"""The rooms' `oracle` and `reference`."""

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.rooms.settings import (
    KIND_OF_ROOM,
    MOVES_PER_VISIT,
)
from aigym.envs.rooms.world import Rooms
from aigym.tasks.briefing import Briefing
from aigym.tasks.rooms.planning import harvest_values, searches, solve
from aigym.tasks.yardsticks import Oracle

LOOKAHEAD = 400
"""The reference plans for at most this many visits, which is long enough to search any room."""

_CHANCES = (np.bincount(KIND_OF_ROOM) / len(KIND_OF_ROOM)).tolist()
_HARVEST = harvest_values().argmax(axis=3).tolist()


class RoomsOracle(Oracle):
    """Ends as many moves as it can on the reward cell."""

    def act(self) -> int:
        state = self.state
        return _HARVEST[state["moves_left"]][self.world.reward_cell(state)][state["cell"]]


class RoomsReference:
    """Bayes-optimal: dynamic programming over the cells not yet ruled out."""

    informed = True

    def __init__(self, briefing: Briefing) -> None:
        self.visits = briefing.model.settings.visits
        for chance in set(_CHANCES):
            self._policy(chance)

    def _policy(self, chance: float) -> np.ndarray:
        return solve(min(self.visits, LOOKAHEAD), chance)[0]

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.later_visits = self.visits
        self.found: dict[int, int] = {}
        self.candidates = [-1] * len(_CHANCES)  # indices of beliefs, the last of which has all
        self._enter(observation)

    def _enter(self, observation: Observation) -> None:
        self.observation = observation
        self.later_visits -= 1
        self.kind = kind = KIND_OF_ROOM[observation["colour"]]
        if kind not in self.found:
            later = min(self.later_visits, LOOKAHEAD - 1)
            route = self._policy(_CHANCES[kind])[later, self.candidates[kind]]
            self.route = searches().routes[route].tolist()
            self.candidates[kind] = searches().after[self.candidates[kind], route]

    def act(self) -> int:
        moves_left = self.observation["moves_left"]
        if self.kind in self.found:
            return _HARVEST[moves_left][self.found[self.kind]][self.observation["cell"]]
        return self.route[-moves_left]

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.observation = observation
        if reward:
            self.found[self.kind] = observation["landed"]
        if observation["moves_left"] == MOVES_PER_VISIT:
            self._enter(observation)


def proven_optimum(rooms: Rooms) -> float | None:
    settings = rooms.settings
    if settings.reward_cells != "drawn" or settings.visits > LOOKAHEAD:
        return None
    return sum(solve(settings.visits, chance)[1] for chance in _CHANCES)
