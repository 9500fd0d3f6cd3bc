"""The rooms' `oracle` and `reference`."""

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.rooms.settings import (
    KIND_OF_ROOM,
    MOVES_PER_VISIT,
    SIDE,
)
from aigym.envs.rooms.world import Rooms
from aigym.tasks.bayes import informed
from aigym.tasks.briefing import Briefing
from aigym.tasks.rooms.planning import harvest_values, known_pay, searches, solve
from aigym.tasks.rooms.posterior import ConceptBelief, ConceptSets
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


class Forager:
    """A base for references: it follows `_search` through a room until a move pays, then stays."""

    informed = True

    def __init__(self, briefing: Briefing) -> None:
        self.visits = briefing.model.settings.visits

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.later_visits = self.visits
        self.found: dict[int, int] = {}
        self._enter(observation)

    def _enter(self, observation: Observation) -> None:
        self.observation = observation
        self.later_visits = max(self.later_visits - 1, 0)
        self.kind = KIND_OF_ROOM[observation["colour"]]
        if self.kind not in self.found:
            self.route = searches().routes[self._search(self.kind)].tolist()

    def _search(self, kind: int) -> int:
        """Which of `searches().routes` to take."""
        raise NotImplementedError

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


class RoomsReference(Forager):
    """Bayes-optimal where kinds are independent: dynamic programming over the cells left."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        for chance in set(_CHANCES):
            self._policy(chance)

    def _policy(self, chance: float) -> np.ndarray:
        return solve(min(self.visits, LOOKAHEAD), chance)[0]

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.candidates = [-1] * len(_CHANCES)  # indices of beliefs, the last of which has all
        super().reset(observation, rng)

    def _search(self, kind: int) -> int:
        later = min(self.later_visits, LOOKAHEAD - 1)
        route = self._policy(_CHANCES[kind])[later, self.candidates[kind]]
        self.candidates[kind] = searches().after[self.candidates[kind], route]
        return route


class OpenRoomsReference(Forager):
    """Takes the route that should pay most, with a bonus for a find that later visits will use."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.sets = ConceptSets(briefing.model.settings)

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.belief = ConceptBelief(self.sets)
        super().reset(observation, rng)

    def _search(self, kind: int) -> int:
        pay = searches().cell_pay
        bonus = self.later_visits * _CHANCES[kind] * known_pay()
        return int(((pay + (pay > 0) * bonus) @ self.belief.reward_cell(kind)).argmax())

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        if self.kind not in self.found:
            self.belief.learn(self.kind, observation["landed"], reward > 0)
        super().observe(action, observation, reward)

    def beliefs(self) -> dict[str, np.ndarray]:
        """For each cell, as (side, side): that it is a concept, and that it pays in this room."""
        concept = self.belief.posterior() @ self.sets.members
        pays = self.belief.reward_cell(self.kind)
        return {"concept": concept.reshape(SIDE, SIDE), "reward cell": pays.reshape(SIDE, SIDE)}


@informed
def reference(briefing: Briefing) -> Forager:
    """The reference that suits the model."""
    concepts = briefing.model.settings.draw_concepts
    return OpenRoomsReference(briefing) if concepts else RoomsReference(briefing)


BLIND = RoomsReference
"""It treats the colours apart."""


def proven_optimum(rooms: Rooms) -> float | None:
    settings = rooms.settings
    if settings.reward_cells != "drawn" or settings.draw_concepts or settings.visits > LOOKAHEAD:
        return None
    return sum(solve(settings.visits, chance)[1] for chance in _CHANCES)
