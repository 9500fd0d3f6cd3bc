"""`aif-open` in the rooms."""

import dataclasses
from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.rooms.settings import CELLS, MOVES_PER_VISIT, SIDE, START
from aigym.settings import setting
from aigym.tasks.arrays import transitions
from aigym.tasks.bayes import Tables
from aigym.tasks.briefing import Briefing
from aigym_agents.engine import Engine, Model
from aigym_agents.engine.planning import choose
from aigym_agents.open_worlds.concepts import Concepts
from aigym_agents.open_worlds.settings import OpenSettings

CELL, PRIZE = range(2)
"""The factors."""
_REACHED, _GONE = CELLS, CELLS + 1
"""The prize's states after the cells: on the move that finds it, and from then on."""
_POSSIBLE = np.delete(np.arange(CELLS), START)
_PLANNING = {"depth": MOVES_PER_VISIT, "horizon": MOVES_PER_VISIT, "policy_precision": 64.0}


@dataclasses.dataclass(frozen=True)
class RoomsAgentSettings(OpenSettings):
    reward: float = setting(3.0, "The utility of a reward", limits=(-100, 100))


def search_model(successors: np.ndarray, utility: float) -> Model:
    """A search that ends at the prize, so that no plan counts a cell twice.

    A find is worth a reward for each move that is left.
    """
    cell, move = np.indices(successors.shape)
    prize = np.full((_GONE + 1, *successors.shape), _GONE)
    prize[:CELLS] = np.arange(CELLS)[:, None, None]
    prize[successors, cell, move] = _REACHED
    finds = np.arange(_GONE + 1) == _REACHED
    return Model(
        A=[np.array([~finds, finds], float)],
        B=[transitions(successors), transitions(prize)],
        C=[np.outer(np.arange(MOVES_PER_VISIT + 1, 0, -1), [0, utility])],
        A_dependencies=[[PRIZE]],
        B_dependencies=[[CELL], [PRIZE, CELL]],
        actions=[(action, action) for action in range(successors.shape[1])],
    )


def _begin(engine: Engine, cell: int, prize: np.ndarray) -> None:
    """Starts a search from `cell`, with (cells,) the belief about the prize."""
    engine.start(priors={CELL: np.eye(CELLS)[cell], PRIZE: np.append(prize, [0, 0])})


class _KnownRooms(Tables):
    """The action values where the prize is known, which are the same in every episode."""

    def __init__(self, engine: Engine) -> None:
        self.values = np.empty((CELLS, CELLS, len(engine.model.actions)))
        """(prize, cell, action)"""
        for prize, cell in np.ndindex(CELLS, CELLS):
            _begin(engine, cell, np.eye(CELLS)[prize])
            self.values[prize, cell] = engine.action_values()


class RoomsAgent:
    """Searches each room under the prior that the concepts from other rooms give it."""

    informed = True

    def __init__(self, briefing: Briefing, **settings: Any) -> None:
        self.settings = chosen = RoomsAgentSettings.of(settings)
        model = search_model(briefing.model.successors, chosen.reward)
        self.engine = chosen.engine(model, **_PLANNING)
        self.known = _KnownRooms(self.engine)
        self.concepts = Concepts(len(_POSSIBLE))
        self.cases = np.full((briefing.model.settings.colours, len(_POSSIBLE)), 1 / len(_POSSIBLE))
        """For each colour, the full model's posterior over the cells but the start."""
        self.prizes: dict[int, int] = {}
        """The cell that pays, for each colour in which one has."""

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self._enter(observation)

    def _enter(self, observation: Observation) -> None:
        self.colour, self.cell = int(observation["colour"]), int(observation["cell"])
        if self.colour not in self.prizes:
            self._search()

    def _search(self) -> None:
        prize = np.zeros(CELLS)
        prize[_POSSIBLE] = self.cases[self.colour]
        if self.settings.structure:
            prize[_POSSIBLE] *= self.concepts.predict(np.delete(self.cases, self.colour, axis=0))
        _begin(self.engine, self.cell, prize / prize.sum())

    def action_values(self) -> np.ndarray:
        if self.colour in self.prizes:
            return self.known.values[self.prizes[self.colour], self.cell].copy()
        return self.engine.action_values()

    def act(self) -> int:
        return choose(self.action_values(), self.settings.action_precision, self.rng.random())

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.cell, case = int(observation["landed"]), self.cases[self.colour]
        prize = self.prizes.get(self.colour)
        if reward and prize != self.cell:
            self.prizes[self.colour] = self.cell
            case[:] = self.cell == _POSSIBLE if self.cell != START else 1 / len(case)
        elif not reward and prize in (None, self.cell):
            case[self.cell == _POSSIBLE] = 0
            if case.any():
                self.engine.observe(action, [0])
                case /= case.sum()
            else:  # no cell is left, so the room has changed
                self.prizes.pop(self.colour, None)
                case[:] = 1 / len(case)
                self._search()
        if observation["moves_left"] == MOVES_PER_VISIT:
            self._enter(observation)

    def beliefs(self) -> dict[str, np.ndarray]:
        prize = self.engine.posterior(PRIZE)[:CELLS]
        if self.colour in self.prizes:
            prize = np.eye(CELLS)[self.prizes[self.colour]]
        return {
            "reward in this room": prize.reshape(SIDE, SIDE),
            "concepts": np.insert(self.concepts.membership, START, 0).reshape(SIDE, SIDE),
            "none of these": self.concepts.weights[-1:],
        }


AIF_OPEN = RoomsAgent
