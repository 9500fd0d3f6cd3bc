"""A control for the tailored hazard rows: how far `rl2`'s inputs go with no learning at all."""

import numpy as np

from aigym.envs.core.grid import STAY
from aigym.envs.core.world import Observation
from aigym.tasks.briefing import Briefing
from aigym_baselines.egocentric import NEIGHBOURS, TOWARDS
from aigym_baselines.encodings import batch_of_one
from aigym_baselines.settings import RL2Settings
from aigym_baselines.tailored import encoding_for

LEAST_SPARE = 18
"""With no more charge than this beyond the route to a charger, it heads for the charger."""
ENOUGH_BATTERY = 11
"""In the encoding's bins. It stays on a charger until it has this much."""
MOST_RISK = 3
"""In the encoding's bins. It waits for more cues before it takes a riskier step."""


class RouteRule:
    """Takes the safest step along the route to the goal or, on a low battery, to a charger."""

    informed = True

    def __init__(self, briefing: Briefing) -> None:
        inputs = RL2Settings(inputs="hazard", hazard_map=True)
        self.encoding = encoding_for(inputs, briefing.observation_space, briefing.model)

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.notes = None
        self.observe(STAY, observation, 0.0)

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        codes, self.notes = self.encoding.read(batch_of_one(observation), self.notes)
        self.codes = codes[0].tolist()

    def act(self) -> int:
        codes, first = self.codes, self.encoding.first
        if codes[first["charger_distance"]] == 0 and codes[first["battery"]] < ENOUGH_BATTERY:
            return STAY
        route = first["to_charger" if codes[first["spare"]] <= LEAST_SPARE else "to_goal"]
        moves = (move for move in range(NEIGHBOURS) if codes[route + move] == TOWARDS)
        risk, move = min(
            ((codes[first["risks"] + move], move) for move in moves), default=(0, STAY)
        )
        return move if risk <= MOST_RISK else STAY
