"""The hazard grid's settings, and the levels that supply their defaults."""

import dataclasses
import functools
import math

from aigym.envs.hazard.maps import CHARGER, HAZARD, MAX_SIZE, WALL, Map, read_map
from aigym.envs.hazard.sensors import SENSORS, Sensor, read_sensors
from aigym.errors import UsageError
from aigym.settings import Settings, setting

MAX_BATTERY = 10_000
_CELLS = MAX_SIZE**2
_DRAWN = ("size", "walls", "hazards", "chargers", "charger_spacing", "charger_reach")


@dataclasses.dataclass(frozen=True)
class Level:
    """Every number of a hazard grid. All are public: informed agents get this as their model."""

    size: int
    walls: int
    hazards: int
    chargers: int
    radius: int
    p_detect: float
    p_false: float
    steps: int
    charger_reach: int
    charger_spacing: int
    goal_distance: int
    battery: int = 60
    charge: int = 15

    def resized(self, size: int) -> "Level":
        """Counts follow the area. The battery stays as it is, so chargers get no farther apart."""
        scale = size / self.size
        return dataclasses.replace(
            self,
            size=size,
            walls=round(self.walls * scale**2),
            hazards=round(self.hazards * scale**2),
            chargers=math.ceil(self.chargers * scale**2),
            steps=round(self.steps * scale),
            charger_spacing=min(self.charger_spacing, size // 2),
            goal_distance=size // 2,
        )

    @property
    def density(self) -> float:
        """The share of open cells that hold a hazard."""
        return self.hazards / (self.size**2 - self.walls)


LEVELS = {
    "easy": Level(9, 10, 6, 2, 2, 0.9, 0.1, 150, 12, 4, 4),
    "normal": Level(12, 22, 14, 2, 1, 0.75, 0.2, 220, 18, 6, 6),
    "hard": Level(15, 40, 28, 3, 1, 0.7, 0.25, 300, 18, 7, 7),
}


@dataclasses.dataclass(frozen=True)
class HazardSettings(Settings):
    """A setting left as None takes its level's value, scaled to the size."""

    level: str = setting("normal", "Supplies every setting left as None", choices=tuple(LEVELS))
    size: int | None = setting(None, "Rows and columns", limits=(4, MAX_SIZE))
    walls: int | None = setting(None, "Wall cells", limits=(0, _CELLS))
    hazards: int | None = setting(None, "Hazard cells", limits=(0, _CELLS))
    chargers: int | None = setting(None, "Charger cells", limits=(1, _CELLS))
    radius: int | None = setting(None, "How far the square of cues extends", limits=(0, 16))
    p_detect: float | None = setting(None, "The chance of a cue on a hazard", limits=(0, 1))
    p_false: float | None = setting(None, "The chance of a cue on a safe cell", limits=(0, 1))
    steps: int | None = setting(None, "Steps in an episode", limits=(1, 10**8), length=True)
    charger_reach: int | None = setting(
        None, "The most safe steps from any safe cell to a charger", limits=(1, _CELLS)
    )
    charger_spacing: int | None = setting(
        None, "The fewest steps from a charger to another, or to the start", limits=(1, _CELLS)
    )
    goal_distance: int | None = setting(
        None, "The least Manhattan distance from a goal to the next", limits=(1, MAX_SIZE)
    )
    battery: int | None = setting(None, "A full battery, in steps", limits=(2, MAX_BATTERY))
    charge: int | None = setting(None, "What a step on a charger adds", limits=(2, 10_000))
    map: str | None = setting(None, "A fixed world as text, in place of a drawn one")
    draw_sensor: bool = setting(
        False, "Whether each episode draws `p_detect` and `p_false` from `sensors`"
    )
    sensors: str = setting(
        SENSORS, "The sensors to draw from, as words `p_detect/p_false`", only_with="draw_sensor"
    )
    inversion: float = setting(
        0.0, "The chance that an episode inverts its sensor, so a cue means safety", limits=(0, 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        clashes = [name for name in _DRAWN if getattr(self, name) is not None]
        if self.map is not None and clashes:
            raise UsageError(f"A map fixes the world, so it cannot be given with {clashes[0]}.")
        read_sensors(self.sensors)
        if self.draw_sensor and (self.p_detect, self.p_false) != (None, None):
            raise UsageError("p_detect and p_false fix the sensor, so they need draw_sensor=False.")
        level = self.resolved
        filled, cells = level.walls + level.hazards + level.chargers, level.size**2
        if filled + 3 > cells:
            raise UsageError(
                f"{filled} walls, hazards and chargers leave no room for a start and two goals "
                f"among {cells} cells."
            )
        if level.goal_distance > level.size:
            raise UsageError(
                f"goal_distance must be at most the size, {level.size}, not {level.goal_distance}."
            )

    @property
    def is_open(self) -> bool:
        """Whether episodes draw anything about the sensor."""
        return self.draw_sensor or self.inversion > 0

    @property
    def upright_sensors(self) -> list[Sensor]:
        """The sensors that an episode can have before any inversion, all equally likely."""
        if self.draw_sensor:
            return read_sensors(self.sensors)
        return [Sensor(self.resolved.p_detect, self.resolved.p_false)]

    @functools.cached_property
    def fixed(self) -> Map | None:
        return None if self.map is None else read_map(self.map)

    @functools.cached_property
    def resolved(self) -> Level:
        level = LEVELS[self.level]
        given = {name: getattr(self, name) for name in vars(level)}
        given = {name: value for name, value in given.items() if value is not None}
        if self.fixed is not None:
            kinds = {"walls": WALL, "hazards": HAZARD, "chargers": CHARGER}
            given |= {name: int((self.fixed.tiles == kind).sum()) for name, kind in kinds.items()}
            given["size"] = len(self.fixed.tiles)
        return dataclasses.replace(level.resized(given.get("size", level.size)), **given)
