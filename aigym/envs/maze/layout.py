"""The tiles of a maze: their places, colours, moves and distances."""

import dataclasses
import functools
import math

import numpy as np

from aigym.envs.core.grid import MOVES, distances_from, successor_table
from aigym.envs.core.stream import mix

WELL_COLOURS, CORRIDOR, DEAD_END = 3, 3, 4


@dataclasses.dataclass(frozen=True, eq=False)
class Layout:
    """Tiles count from 0, row by row, skipping walls. So do wells."""

    side: int
    """Rows and columns of the grid, walls included."""
    cells: np.ndarray
    """(tiles,) the grid cell of each tile."""
    colours: np.ndarray
    """(tiles,)"""
    colour_count: int
    successors: np.ndarray
    """(tiles, actions)"""
    centres: np.ndarray
    """(wells,) the tiles that can hold a goal."""

    def __deepcopy__(self, memo: dict) -> "Layout":
        return self

    @functools.cached_property
    def steps_after(self) -> np.ndarray:
        """(wells, tiles, actions): steps until one ends on the centre, starting with the action."""
        # Every move can be undone, so distances from a centre are also distances to it.
        distances = np.stack([distances_from(self.successors, tile) for tile in self.centres])
        return 1 + distances[:, self.successors]

    @functools.cached_property
    def steps_to(self) -> np.ndarray:
        """(wells, tiles): steps until one ends on the centre. At least 1, even from the centre."""
        return self.steps_after.min(axis=2)

    def loop_steps(self, wells: np.ndarray) -> int:
        """The shortest loop through the centres of `wells`, in order."""
        return int(self.steps_to[np.roll(wells, -1), self.centres[wells]].sum())


@functools.lru_cache(maxsize=32)
def build_layout(kind: str, wells: int, seed: int) -> Layout:
    across = math.isqrt(wells)
    if kind == "small":
        tiles = np.arange(wells)
        successors = successor_table(np.ones((across, across), bool), len(MOVES))
        return Layout(across, tiles, tiles, wells, successors, tiles)
    side = 4 * across + 1
    rows, columns = np.indices((side, side))
    in_well = (rows % 4 != 0) & (columns % 4 != 0)
    is_open = in_well | (rows % 4 == 2) | (columns % 4 == 2)
    on_edge = (rows % (side - 1) == 0) | (columns % (side - 1) == 0)
    # Our own generator, as NumPy's may change between its releases.
    draws = mix(mix(np.array([seed], np.uint64)) + np.arange(1, side**2 + 1, dtype=np.uint64))
    well_colours = (draws % WELL_COLOURS).astype(int).reshape(side, side)
    colours = np.select([in_well, on_edge], [well_colours, DEAD_END], CORRIDOR)
    cells = np.flatnonzero(is_open)
    successors = np.searchsorted(cells, successor_table(is_open, len(MOVES))[cells])
    centres = np.flatnonzero(((rows % 4 == 2) & (columns % 4 == 2))[is_open])
    return Layout(side, cells, colours[is_open], DEAD_END + 1, successors, centres)
