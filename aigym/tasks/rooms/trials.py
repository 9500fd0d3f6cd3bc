"""How a game of rooms divides, for fitting."""

from collections.abc import Sequence
from typing import Any

from aigym.envs.rooms.settings import MOVES_PER_VISIT
from aigym.tasks.episode import Trials


class Visits(Trials):
    noun = "visit"

    def ends(self, observations: Sequence[Any]) -> list[int]:
        return list(range(MOVES_PER_VISIT - 1, len(observations), MOVES_PER_VISIT))
