"""Chapter 4's agent in full: an upper level picks a room, and the lower one forages in it."""

import warnings
from typing import Any

import numpy as np

from aigym.envs.rooms.settings import FORMS, MOVES_PER_VISIT, ROOMS, START
from aigym.tasks.arrays import transitions
from aigym.tasks.lookup import get_task
from aigym.tasks.rooms.arrays import COLOUR, PRIOR_COUNT, REWARD_UTILITY, ROOM
from aigym_agents.engine import Dirichlet, Engine, Model, Reduction, SymmetryWarning, TwoLevels
from aigym_agents.structure.learning import LearningSettings
from aigym_agents.structure.rooms import room_identities, thesis_model

VISITS_PER_BLOCK = 5
VISIT = get_task("rooms").with_settings(**FORMS["thesis"], visits=1)
"""An episode of it is one visit, so that the agent can name the room."""


def building() -> Model:
    """The upper level. An action enters a room, whose outcome is the lower level's context.

    The thesis gives no likelihood for it. Ours is flat and learnt, as the lower level's is.
    """
    contexts = Dirichlet(np.full((ROOMS, ROOMS), PRIOR_COUNT))
    return Model(A=[contexts], B=[transitions(np.tile(range(ROOMS), (ROOMS, 1)))])


class Forager:
    """Both levels choose by expected free energy.

    Args:
        reward: the utility of a reward.
        novelty: the lower level's.
        learns: if not, the upper level seeks no novelty, as it would return to one room for ever.
    """

    def __init__(
        self, reward: float = REWARD_UTILITY, novelty: str = "spm", learns: bool = True
    ) -> None:
        settings = LearningSettings(learning_rate=float(learns), novelty=novelty)
        self.lower = settings.engine(
            thesis_model(reward), depth=MOVES_PER_VISIT, horizon=MOVES_PER_VISIT
        )
        # Flat counts part here all the same, because each action reaches a known room.
        with warnings.catch_warnings(action="ignore", category=SymmetryWarning):
            self.upper = Engine(
                building(), learning_rate=float(learns), novelty="spm" if learns else "off"
            )
        self.levels = TwoLevels(self.upper, self.lower, links={0: ROOM})
        self.reduction = Reduction(self.lower, A={COLOUR: room_identities()})
        self.rooms: list[int] = []
        """Those that it has entered, in order."""

    @property
    def colours(self) -> np.ndarray:
        """(colour, cell, context) counts."""
        return self.lower.counts("A", COLOUR)

    def recall(self, other: "Forager") -> None:
        """Takes over what another has learnt."""
        self.upper.set_counts("A", 0, other.upper.counts("A", 0))
        self.lower.set_counts("A", COLOUR, other.colours)

    def forage(self, env: Any, blocks: int, rng: np.random.Generator) -> np.ndarray:
        """(blocks, visits) rewards, in an environment of `VISIT`."""
        rewards = np.zeros((blocks, VISITS_PER_BLOCK))
        for block in rewards:
            self.upper.start()
            block[:] = [self._visit(env, rng) for _ in block]
        return rewards

    def _visit(self, env: Any, rng: np.random.Generator) -> float:
        room, lower, total = self.upper.act(rng), self.lower, 0.0
        self.rooms.append(room)
        colour = int(env.reset(options={"room": room})[0]["colour"])
        self.levels.descend(room, (START, 0, colour))
        for _ in range(MOVES_PER_VISIT):
            move = lower.act(rng)
            observation, reward, *_ = env.step(move)
            lower.observe(move, (int(observation["landed"]), int(reward > 0), colour))
            total += reward
        self.levels.ascend()
        lower.learn()
        self.upper.learn()
        return total
