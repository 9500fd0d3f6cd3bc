"""The agents for geocaching (thesis, chapter 3)."""

import dataclasses
import functools
from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.geocaching.settings import CELLS, SIDE
from aigym.settings import setting
from aigym.tasks.briefing import Briefing
from aigym_agents.engine import Dirichlet, Model
from aigym_agents.structure.learning import LearningSettings, transitions

WHERE, WHAT = range(2)
PRIOR_COUNT = 0.01


@dataclasses.dataclass(frozen=True)
class GeocachingAgentSettings(LearningSettings):
    depth: int = setting(4, "Moves in a policy", limits=(1, 8))
    reward: float = setting(3.0, "The utility of a find", limits=(-100, 100))
    doubt: float = setting(
        0.0, "Prior counts for a move going astray, against 1. At 0, moves are known", limits=(0, 1)
    )


def geocaching_model(successors: np.ndarray, reward: float, doubt: float = 0.0) -> Model:
    moves = transitions(successors)
    neighbours = moves.any(axis=2, keepdims=True)
    return Model(
        A=[np.eye(CELLS), Dirichlet(np.full((2, CELLS), PRIOR_COUNT))],
        B=[Dirichlet(np.maximum(moves, doubt * neighbours)) if doubt else moves],
        C=[None, [0, reward]],
    )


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
        distances = self.grid.steps_to_window(observation["hint"])
        self.engine.set_counts("A", WHAT, PRIOR_COUNT * np.array([np.ones(CELLS), distances == 0]))
        self.engine.set_utilities(WHERE, -distances)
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
