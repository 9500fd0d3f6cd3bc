"""What an informed agent knows of the rooms."""

import dataclasses

import numpy as np

from aigym.envs.rooms.settings import (
    MOVES_PER_VISIT,
    START,
    SUCCESSORS,
    RoomsSettings,
)
from aigym.envs.rooms.world import Rooms
from aigym.tasks.arrays import Arrays, OffersArrays
from aigym.tasks.rooms.arrays import room_arrays


@dataclasses.dataclass(frozen=True, eq=False)
class RoomsModel(OffersArrays):
    """A room's moves and the settings, but not the episode's reward cells."""

    settings: RoomsSettings
    successors: np.ndarray
    """(cells, actions)"""
    start: int = START
    moves: int = MOVES_PER_VISIT

    @classmethod
    def of(cls, rooms: Rooms) -> "RoomsModel":
        return cls(rooms.settings, SUCCESSORS.copy())

    def _build_arrays(self) -> Arrays:
        return room_arrays(self.settings.colours)
