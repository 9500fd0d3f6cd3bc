"""What an informed agent knows of geocaching."""

import dataclasses

import numpy as np

from aigym.envs.geocaching.settings import SUCCESSORS, GeocachingSettings
from aigym.envs.geocaching.world import Geocaching


@dataclasses.dataclass(frozen=True, eq=False)
class GeocachingModel:
    """The grid, and the settings, whose `window(hint)` says where the cache can be."""

    settings: GeocachingSettings
    successors: np.ndarray
    """(cells, actions)"""

    @classmethod
    def of(cls, world: Geocaching) -> "GeocachingModel":
        return cls(world.settings, SUCCESSORS.copy())
