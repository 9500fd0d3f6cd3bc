"""The rooms, their settings, and the thesis' form of them."""

import dataclasses
from typing import Any

import numpy as np

from aigym.envs.core.grid import MOVES, successor_table
from aigym.errors import UsageError
from aigym.settings import Settings, setting

SIDE = 4
CELLS = SIDE * SIDE
START = 9
MOVES_PER_VISIT = 4
SUCCESSORS = successor_table(np.ones((SIDE, SIDE), bool), len(MOVES))

ROOMS = 16
KINDS = 14
KIND_OF_ROOM = (*range(KINDS), 1, 2)
"""Rooms of one kind pay in the same cell. The last two are twins of rooms 1 and 2."""

# The thesis counts cells from 1, column by column.
THESIS_REWARD_CELLS = tuple(
    (number - 1) % SIDE * SIDE + (number - 1) // SIDE
    for number in (10, 1, 9, 14, 5, 2, 13, 11, 3, 12, 4, 16, 15, 6, 1, 9)
)
"""The cell that pays in each of the thesis' rooms."""

FORMS: dict[str, dict[str, Any]] = {"thesis": {"reward_cells": "thesis", "twin_colours": False}}
"""The settings of the simulations in the thesis' chapter 4, where a block is five visits."""


@dataclasses.dataclass(frozen=True)
class RoomsSettings(Settings):
    visits: int = setting(100, "Visits in an episode", limits=(1, 10**8), length=True)
    reward_cells: str = setting(
        "drawn", "Drawn for each episode, or fixed as in the thesis", choices=("drawn", "thesis")
    )
    twin_colours: bool = setting(
        True, "Whether twin rooms look alike. If not, each of the 16 rooms has its own colour"
    )
    draw_concepts: bool = setting(
        False, "Whether each episode draws a few cells, the concepts, and only those pay"
    )
    fewest_concepts: int = setting(
        2, "The least number of concepts", limits=(1, CELLS - 1), only_with="draw_concepts"
    )
    most_concepts: int = setting(
        4, "The greatest number of concepts", limits=(1, CELLS - 1), only_with="draw_concepts"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fewest_concepts > self.most_concepts:
            raise UsageError(
                f"fewest_concepts={self.fewest_concepts} and most_concepts={self.most_concepts} "
                "leave no concepts to draw."
            )
        if self.draw_concepts and self.reward_cells != "drawn":
            raise UsageError(
                "reward_cells='thesis' fixes the cells, so it needs draw_concepts=False."
            )

    @property
    def colour_of_room(self) -> tuple[int, ...]:
        return KIND_OF_ROOM if self.twin_colours else tuple(range(ROOMS))

    @property
    def colours(self) -> int:
        return max(self.colour_of_room) + 1
