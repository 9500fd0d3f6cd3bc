"""Geocaching's grid and settings, and the thesis' two phases."""

import dataclasses
from typing import Any

import numpy as np

from aigym.envs.core.grid import MOVES_AND_STAY, successor_table
from aigym.errors import UsageError
from aigym.settings import Settings, setting

SIDE = 10
CELLS = SIDE * SIDE
START = CELLS - SIDE
HINT_MARGIN = 2
"""Hints keep this many cells from the edge."""
MAX_OFFSETS = 16
MAX_OFFSET_RADIUS = SIDE - HINT_MARGIN - 2
"""Up to here every offset leads to several cells of the grid, so a cache can always be placed."""
SUCCESSORS = successor_table(np.ones((SIDE, SIDE), bool), len(MOVES_AND_STAY))

FORMS: dict[str, dict[str, Any]] = {
    "navigation": {"radius": 0, "steps": 10, "renew": False},
    "search": {"radius": SIDE - 1, "steps": 30, "renew": False},
}
"""The settings of the thesis' section 3.3."""


@dataclasses.dataclass(frozen=True)
class GeocachingSettings(Settings):
    steps: int = setting(100, "Steps in an episode", limits=(1, 10**9), length=True)
    radius: int = setting(
        2, "The cache is at most this many rows and columns from the hint", limits=(0, SIDE - 1)
    )
    renew: bool = setting(
        True, "Whether a find draws a new hint and cache. If not, the cache stays and pays again"
    )
    slip: float = setting(0.0, "The chance that a random move replaces the action", limits=(0, 1))
    offsets: int = setting(
        0, "Each episode draws this many usual offsets from hint to cache", limits=(0, MAX_OFFSETS)
    )
    offset_chance: float = setting(
        0.9, "The chance that a cache is at a usual offset", limits=(0, 1), only_with="offsets"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.offsets >= self.width**2:
            raise UsageError(
                f"offsets={self.offsets} leaves nothing to draw: it must be less than "
                f"{self.width**2}, the cells in a window of radius={self.radius}."
            )
        if self.offsets and self.radius > MAX_OFFSET_RADIUS:
            raise UsageError(
                f"offsets needs a radius of at most {MAX_OFFSET_RADIUS}, not {self.radius}."
            )

    @property
    def width(self) -> int:
        """Rows and columns of the window, where the grid's edge does not cut it."""
        return 2 * self.radius + 1

    def window(self, hint: int) -> np.ndarray:
        """The cells where the cache can be."""
        return np.flatnonzero(np.maximum(*_offsets(hint)) <= self.radius)

    def cells_around(self, hint: int) -> np.ndarray:
        """(width²,) the cell at each offset from the hint, row by row, or -1 off the grid."""
        rows, columns = np.indices((self.width, self.width)).reshape(2, -1) - self.radius
        rows, columns = rows + hint // SIDE, columns + hint % SIDE
        inside = (rows >= 0) & (rows < SIDE) & (columns >= 0) & (columns < SIDE)
        return np.where(inside, rows * SIDE + columns, -1)

    def steps_to_window(self, hint: int) -> np.ndarray:
        """(cells,) the distance to the window, which is 0 inside it."""
        return np.maximum(_offsets(hint) - self.radius, 0).sum(axis=0)


def _offsets(hint: int) -> np.ndarray:
    """(2, cells): how many rows and columns each cell is from the hint."""
    return np.abs(np.array(np.divmod(np.arange(CELLS), SIDE)).T - divmod(hint, SIDE)).T
