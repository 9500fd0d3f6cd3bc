"""What an informed agent knows of the hazard grid."""

from aigym.envs.hazard.settings import Level
from aigym.envs.hazard.world import HazardGrid


def hazard_model(grid: HazardGrid) -> Level:
    """The level's numbers, never the map."""
    return grid.level
