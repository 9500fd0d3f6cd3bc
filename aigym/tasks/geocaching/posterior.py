"""The exact belief about an episode's usual offsets. An offset is a cell of the window."""

import math

import numpy as np

from aigym.envs.geocaching.settings import CELLS, HINT_MARGIN, SIDE, GeocachingSettings
from aigym.errors import UsageError
from aigym.tasks.bayes import Tables, normalised, subsets

MAX_SETS = 250_000
_INNER = np.arange(CELLS).reshape(SIDE, SIDE)[HINT_MARGIN:-HINT_MARGIN, HINT_MARGIN:-HINT_MARGIN]


class OffsetSets(Tables):
    """Every set of offsets that an episode can have."""

    def __init__(self, settings: GeocachingSettings) -> None:
        self.settings, self.places = settings, settings.width**2
        count = math.comb(self.places, settings.offsets)
        if count > MAX_SETS:
            raise UsageError(
                f"offsets={settings.offsets} and radius={settings.radius} make {count:,} sets of "
                f"offsets, and the reference can weigh at most {MAX_SETS:,}."
            )
        self.sets = subsets(self.places, settings.offsets).T.copy()
        """(offsets, sets)"""
        self.prior = np.full(count, 1 / count)
        self.cells = np.array([settings.cells_around(hint) for hint in range(CELLS)])
        """(hints, places): the cell at each offset, or -1 off the grid."""

    def expectation(self, values: np.ndarray) -> np.ndarray:
        """(places,) -> (sets,): the mean value of the offset that each set would draw."""
        usual = self.settings.offset_chance
        return usual * values[self.sets].mean(axis=0) + (1 - usual) * values.mean()

    def membership(self, weights: np.ndarray) -> np.ndarray:
        """(sets,) -> (places,): the weight of the sets that have each offset."""
        return np.sum([np.bincount(row, weights, self.places) for row in self.sets], axis=0)


class OffsetBelief:
    """`chances` maps each cell that may yet hold the cache to its unnormalised chance."""

    def __init__(self, sets: OffsetSets) -> None:
        self.sets, self.weights = sets, sets.prior

    def take_hint(self, hint: int, cell: int) -> None:
        """Starts a search, with the agent at `cell`."""
        sets, settings = self.sets, self.sets.settings
        # Draws off the grid or under the agent were thrown away, and some sets lose more of them.
        drawable = sets.cells[_INNER.ravel()]
        kept = ((drawable >= 0) & (drawable != cell)).mean(axis=0)
        self.weights = normalised(self.weights / sets.expectation(kept), sets.prior)
        usual = settings.offset_chance
        chances = (
            usual * sets.membership(self.weights) / settings.offsets + (1 - usual) / sets.places
        )
        self.cells = sets.cells[hint]
        pairs = zip(self.cells.tolist(), chances.tolist(), strict=True)
        self.chances = {at: chance for at, chance in pairs if chance > 0 and at not in (-1, cell)}

    def posterior(self) -> np.ndarray:
        """(sets,), given the search so far."""
        return self._given(list(self.chances))

    def find(self, cell: int) -> None:
        """Ends a search."""
        self.weights = self._given([cell])

    def _given(self, cells: list[int]) -> np.ndarray:
        """(sets,), given that the cache is in one of `cells`."""
        fits = self.sets.expectation(1.0 * np.isin(self.cells, cells))
        return normalised(self.weights * fits, self.sets.prior)
