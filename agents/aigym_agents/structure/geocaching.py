"""The agents for geocaching (thesis, chapter 3)."""

import dataclasses
import functools
from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.geocaching.settings import SIDE
from aigym.settings import setting
from aigym.tasks.briefing import Briefing
from aigym.tasks.geocaching.arrays import FIND_UTILITY, WHAT, WHERE, geocaching_arrays, hinted
from aigym_agents.engine import Dirichlet, Model
from aigym_agents.structure.learning import LearningSettings


@dataclasses.dataclass(frozen=True)
class GeocachingAgentSettings(LearningSettings):
    depth: int = setting(4, "Moves in a policy", limits=(1, 8))
    reward: float = setting(FIND_UTILITY, "The utility of a find", limits=(-100, 100))
    doubt: float = setting(
        0.0, "Prior counts for a move going astray, against 1. At 0, moves are known", limits=(0, 1)
    )


def geocaching_model(successors: np.ndarray, reward: float, doubt: float = 0.0) -> Model:
    arrays = geocaching_arrays(successors, reward)
    (moves,) = arrays.B
    astray = doubt * moves.any(axis=2, keepdims=True)
    return Model.from_arrays(arrays, B=[Dirichlet(np.maximum(moves, astray)) if doubt else moves])


class GeocachingAgent:
    """Drawn to the hint's window by its preferences, and around it by novelty.

    It counts at every step. The thesis counts after 30 moves, which would leave a visited cell as
    novel as any other.
    """

    informed = True

    def __init__(self, briefing: Briefing, **settings: Any) -> None:
        self.settings = chosen = GeocachingAgentSettings.of(settings)
        self.grid = briefing.model.settings
        model = geocaching_model(briefing.model.successors, chosen.reward, chosen.doubt)
        self.engine = chosen.engine(model, depth=chosen.depth)

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self._take_hint(observation)

    def _take_hint(self, observation: Observation) -> None:
        counts, utilities = hinted(self.grid, observation["hint"])
        self.engine.set_counts("A", WHAT, counts)
        self.engine.set_utilities(WHERE, utilities)
        self.engine.start((observation["cell"], 0))
        self.engine.learn()

    def action_values(self) -> np.ndarray:
        return self.engine.action_values()

    def act(self) -> int:
        return self.engine.act(self.rng)

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.engine.observe(action, (int(observation["cell"]), int(reward > 0)))
        self.engine.learn()
        if reward and self.grid.renew:
            of_find = self.engine.log_evidence
            self._take_hint(observation)
            self.engine.log_evidence = of_find  # the next search's start would hide it

    def beliefs(self) -> dict[str, np.ndarray]:
        return {"cache": self.engine.probabilities("A", WHAT)[1].reshape(SIDE, SIDE)}


AIF = functools.partial(GeocachingAgent, learning_rate=0)
AIF_PL = functools.partial(GeocachingAgent)
