"""A visit to a room as a generative model (thesis, chapter 4)."""

import numpy as np

from aigym.envs.rooms.settings import CELLS, START, SUCCESSORS
from aigym.tasks.arrays import Arrays, normalised, transitions

CELL, ROOM = range(2)
"""The factors."""
REWARD, COLOUR = 1, 2
"""The modalities, after the cell."""
PRIOR_COUNT = 0.1
REWARD_UTILITY = 3.0


def room_arrays(colours: int, utility: float = REWARD_UTILITY) -> Arrays:
    """The colour names the room, and what pays in it is to be learnt."""
    rewards = np.full((2, CELLS, colours), PRIOR_COUNT)
    return Arrays(
        A=[np.eye(CELLS), normalised(rewards), np.eye(colours)],
        B=[transitions(SUCCESSORS), np.eye(colours)[..., None]],
        C=[np.zeros(CELLS), np.array([0.0, utility]), np.zeros(colours)],
        D=[np.eye(CELLS)[START], np.full(colours, 1 / colours)],
        A_dependencies=[[CELL], [CELL, ROOM], [ROOM]],
        actions=np.array([(move, 0) for move in range(SUCCESSORS.shape[1])]),
        modalities=("landed", "rewarded", "colour"),
        counts={("A", REWARD): rewards},
    )
