"""What an informed agent knows of the hazard grid."""

import dataclasses

from aigym.envs.hazard.sensors import Sensor
from aigym.envs.hazard.settings import Level
from aigym.envs.hazard.world import HazardGrid


@dataclasses.dataclass(frozen=True, kw_only=True)
class OpenLevel(Level):
    """A level whose episodes draw their sensor. `p_detect` and `p_false` are only its defaults."""

    sensors: tuple[Sensor, ...]
    sensor_chances: tuple[float, ...]


def hazard_model(grid: HazardGrid) -> Level:
    """The level's numbers, never the map or the sensor that an episode draws."""
    settings = grid.settings
    if not settings.is_open:
        return grid.level
    upright, inversion = settings.upright_sensors, settings.inversion
    pairs = [(sensor, (1 - inversion) / len(upright)) for sensor in upright if inversion < 1]
    pairs += [(sensor.inverted, inversion / len(upright)) for sensor in upright if inversion > 0]
    sensors, chances = zip(*pairs, strict=True)
    return OpenLevel(**vars(grid.level), sensors=sensors, sensor_chances=chances)
