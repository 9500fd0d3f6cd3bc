"""The general agent."""

from typing import Any

import numpy as np

from aigym.tasks.briefing import Briefing
from aigym_agents.general.player import Player
from aigym_agents.general.senses import Senses
from aigym_agents.general.settings import GeneralSettings
from aigym_agents.general.training import train


class GeneralAgent:
    def __init__(self, briefing: Briefing, **settings: Any) -> None:
        self.settings = GeneralSettings.of(settings)
        self.senses = Senses(briefing.observation_space)
        self.model, self.learning_curve = train(briefing, self.settings)
        self.player = Player(self.model, self.settings)

    def __deepcopy__(self, memo):
        import copy
        t = copy.copy(self); t.player = copy.deepcopy(self.player, memo); return t

    def reset(self, observation: Any, rng: np.random.Generator) -> None:
        self.player.reset(self.senses.read(observation), rng)

    def act(self) -> int:
        return self.player.act()

    def observe(self, action: int, observation: Any, reward: float) -> None:
        self.player.observe(action, self.senses.read(observation), reward)
