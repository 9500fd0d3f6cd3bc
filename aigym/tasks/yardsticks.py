"""The parts of the yardsticks that every task shares."""

from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.tasks.briefing import Briefing

_BATCH = 256


class RandomAgent:
    """Uniform actions, drawn in batches because a call to NumPy costs more than a step."""

    def __init__(self, briefing: Briefing) -> None:
        self.actions = int(briefing.action_space.n)

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self.drawn: list[int] = []

    def act(self) -> int:
        if not self.drawn:
            self.drawn = self.rng.integers(self.actions, size=_BATCH).tolist()
        return self.drawn.pop()

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        pass


class Oracle:
    """A base for oracles, which need only `act`: `self.state` is the live record."""

    informed = True

    def __init__(self, briefing: Briefing) -> None:
        self.model = briefing.model

    def attach(self, env: Any) -> None:
        self.world = env.world
        self.state = env.records[0]  # indexed by name, which is quicker than by attribute

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        pass

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        pass
