"""Room foraging: short visits to rooms whose colour tells which cell pays."""

from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.envs.core.grid import MOVES
from aigym.envs.core.world import Fields, World
from aigym.envs.rooms.dynamics import DYNAMICS
from aigym.envs.rooms.open_dynamics import OPEN_DYNAMICS
from aigym.envs.rooms.settings import (
    CELLS,
    KIND_OF_ROOM,
    KINDS,
    MOVES_PER_VISIT,
    ROOMS,
    START,
    SUCCESSORS,
    THESIS_REWARD_CELLS,
    RoomsSettings,
)
from aigym.errors import UsageError
from aigym.jit import Record
from aigym.settings import checked


def _cells(name: str, given: np.ndarray) -> list[int]:
    cells = [checked(name, cell, int, (0, CELLS - 1)) for cell in given]
    if START in cells:
        raise UsageError(f"{name} cannot be the start, cell {START}.")
    return cells


class Rooms(World):
    """Hidden fields: `room`, and `reward_cells[kind]`.

    `draw_concepts` adds `concepts`, whose first `concept_count` entries are the episode's cells.
    """

    Settings = RoomsSettings
    dynamics = DYNAMICS
    viewer = "aigym.envs.rooms.view"
    options = ("reward_cells", "room", "concepts")
    action_names = MOVES
    settings: RoomsSettings

    def __init__(self, settings: RoomsSettings) -> None:
        hidden: Fields = [("room", np.uint8), ("reward_cells", np.uint8, (KINDS,))]
        if settings.draw_concepts:
            self.dynamics = OPEN_DYNAMICS
            hidden += [("concept_count", np.uint8), ("concepts", np.uint8, (CELLS - 1,))]
        super().__init__(
            settings,
            horizon=settings.visits * MOVES_PER_VISIT,
            observed={
                "cell": spaces.Discrete(CELLS),
                "colour": spaces.Discrete(settings.colours),
                "moves_left": spaces.Discrete(MOVES_PER_VISIT + 1),
                "landed": spaces.Discrete(CELLS),
                "progress": spaces.Box(0, 1, (1,), np.float32),
            },
            hidden=hidden,
            rules={
                "successors": SUCCESSORS.astype(np.uint8),
                "kinds": np.array(KIND_OF_ROOM, np.uint8),
                "colours": np.array(settings.colour_of_room, np.uint8),
                "thesis_cells": np.array(THESIS_REWARD_CELLS, np.uint8),
                "drawn": settings.reward_cells == "drawn",
                "fewest_concepts": settings.fewest_concepts,
                "most_concepts": settings.most_concepts,
            },
        )

    def reward_cell(self, state: Record) -> int:
        """The cell that pays in the current room."""
        return int(state["reward_cells"][KIND_OF_ROOM[state["room"]]])

    def concepts(self, state: Record) -> list[int]:
        """The cells that the episode drew for its rooms to share, if it drew any."""
        drawn = self.settings.draw_concepts
        return state["concepts"][: state["concept_count"]].tolist() if drawn else []

    def fix(
        self,
        state: Record,
        reward_cells: Any = None,
        room: Any = None,
        concepts: Any = None,
        **_: Any,
    ) -> None:
        """`reward_cells` is a cell for each kind of room. `room` is the first to be visited.

        `concepts` is the cells from which the reward cells are drawn.
        """
        if room is not None:
            state.room = checked("room", room, int, (0, ROOMS - 1))
        if concepts is not None:
            self._fix_concepts(state, np.array(concepts, object))
        if reward_cells is None:
            return
        given = np.array(reward_cells, object)
        if given.shape != (KINDS,):
            raise UsageError(f"reward_cells must be {KINDS} cells, not shape {given.shape}.")
        cells = _cells("A reward cell", given)
        if concepts is None and self.settings.draw_concepts:
            self._fix_concepts(state, np.unique(cells))
        elif concepts is not None and not set(cells) <= set(self.concepts(state)):
            raise UsageError(f"reward_cells must be among the concepts, {self.concepts(state)}.")
        state.reward_cells[:] = cells

    def _fix_concepts(self, state: Record, given: np.ndarray) -> None:
        if not self.settings.draw_concepts:
            raise UsageError("The option concepts needs draw_concepts=True.")
        cells = _cells("A concept", given) if given.ndim == 1 else []
        if not cells or len(set(cells)) < len(cells):
            raise UsageError(f"concepts must be different cells, not {given.tolist()!r:.80}.")
        state.concept_count = len(cells)
        state.concepts[: len(cells)] = cells
        state.reward_cells[:] = np.random.default_rng(int(state.rng)).choice(cells, KINDS)
