"""What an informed agent knows of geocaching."""

import dataclasses

import numpy as np

from aigym.envs.geocaching.settings import SUCCESSORS, GeocachingSettings
from aigym.envs.geocaching.world import Geocaching
from aigym.tasks.arrays import Arrays, OffersArrays
from aigym.tasks.geocaching.arrays import geocaching_arrays, hinted


@dataclasses.dataclass(frozen=True, eq=False)
class GeocachingModel(OffersArrays):
    """The grid, and the settings, whose `window(hint)` says where the cache can be."""

    settings: GeocachingSettings
    successors: np.ndarray
    """(cells, actions)"""

    @classmethod
    def of(cls, world: Geocaching) -> "GeocachingModel":
        return cls(world.settings, SUCCESSORS.copy())

    def hinted(self, hint: int) -> tuple[np.ndarray, np.ndarray]:
        """Given a hint: (2, cells) counts for A[1], and (cells,) utilities for C[0]."""
        return hinted(self.settings, hint)

    def _build_arrays(self) -> Arrays:
        return geocaching_arrays(self.successors)
