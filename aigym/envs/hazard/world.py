"""The hazard grid: reach goals on a draining battery, among hazards known only by noisy cues."""

import dataclasses
from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.envs.core.grid import MOVES_AND_STAY
from aigym.envs.core.kernels import kernels_for
from aigym.envs.core.stream import STREAM
from aigym.envs.core.world import World
from aigym.envs.hazard.dynamics import DYNAMICS, NOWHERE, enter, fit_sensor, move_chance
from aigym.envs.hazard.maps import FLOOR, MAX_SIZE, SYMBOLS, read_map
from aigym.envs.hazard.sensors import MAX_SENSORS
from aigym.envs.hazard.settings import LEVELS, MAX_BATTERY, HazardSettings
from aigym.errors import UsageError
from aigym.jit import Record, compiled
from aigym.settings import checked

# Settings that give a world within few tries, several times over, will not fail within many.
_TRIAL_WORLDS, _FEW_TRIES, _MANY_TRIES = 4, 100, 100_000


@compiled
def _enter(state: Record, shared: np.ndarray, start: int) -> None:
    enter(state, shared[0], start)


class HazardGrid(World):
    """Hidden fields: `tiles` (cells,), `start`, `hit_cell` and `goals`, the number reached.

    `cue_chances[tile]` is the episode's sensor.
    """

    Settings = HazardSettings
    dynamics = DYNAMICS
    viewer = "aigym.envs.hazard.view"
    options = ("map", "goal", "sensor")
    action_names = MOVES_AND_STAY
    settings: HazardSettings

    def __init__(self, settings: HazardSettings) -> None:
        self.level = level = settings.resolved
        size, patch, fixed = level.size, 2 * level.radius + 1, settings.fixed
        # One type of rules for all sizes lets them share the compiled generator.
        map_tiles = np.zeros(MAX_SIZE**2, np.uint8)
        if fixed is not None:
            map_tiles[: size**2] = fixed.tiles.ravel()
        move_chances = np.zeros(MAX_BATTERY + 1)
        for battery in range(level.battery + 1):
            move_chances[battery] = move_chance(battery, level.battery)
        sensors = settings.upright_sensors
        super().__init__(
            settings,
            horizon=level.steps,
            observed={
                "cell": spaces.Discrete(size**2),
                "goal": spaces.Discrete(size**2),
                "battery": spaces.Discrete(level.battery + 1),
                "hit": spaces.Discrete(2),
                "cues": spaces.Box(0, 1, (patch, patch), np.int8),
                "walls": spaces.Box(0, 1, (size, size), np.int8),
                "chargers": spaces.Box(0, 1, (size, size), np.int8),
            },
            hidden=[
                ("problem", STREAM),
                ("start", np.int64),
                ("hit_cell", np.int64),
                ("goals", np.int64),
                ("cue_chances", np.float64, (len(SYMBOLS),)),
            ],
            bulky=[("tiles", np.uint8, (size**2,))],
            constant=("walls", "chargers"),
            rules={
                **dataclasses.asdict(level),
                "sensors": np.resize(sensors, (MAX_SENSORS, 2)),
                "sensor_count": len(sensors),
                "inversion": settings.inversion,
                "tries": _MANY_TRIES,
                "map_start": NOWHERE if fixed is None else fixed.starts[0],
                "map_tiles": map_tiles,
                "move_chances": move_chances,
            },
        )
        if fixed is None and level not in LEVELS.values():
            self._require_drawable()

    def _require_drawable(self) -> None:
        rules, level = self.rules.copy(), self.level
        rules["tries"] = _FEW_TRIES
        records = np.zeros(_TRIAL_WORLDS, self.dtype)
        try:
            kernels = kernels_for(self.dynamics, len(self.discretes))
            kernels.reset(records, rules, np.arange(_TRIAL_WORLDS))
        except UsageError:
            raise UsageError(
                f"{_FEW_TRIES} tries gave no connected world of size {level.size} with "
                f"walls={level.walls}, hazards={level.hazards}, chargers={level.chargers}, "
                f"charger_spacing={level.charger_spacing} and charger_reach={level.charger_reach}."
            ) from None

    def fix(
        self, state: Record, map: Any = None, goal: Any = None, sensor: Any = None, **_: Any
    ) -> None:
        """`map` is a world of this size, as text. `goal` is the first goal's cell.

        `sensor` is a pair of chances: `p_detect` and `p_false`.
        """
        if sensor is not None:
            pair = np.array(sensor, object)
            if pair.shape != (2,):
                raise UsageError(f"sensor must be (p_detect, p_false), not {sensor!r:.80}.")
            fit_sensor(state, *(checked("A sensor's chance", p, float, (0, 1)) for p in pair))
        size = self.level.size
        if map is not None:
            tiles, starts = read_map(checked("map", map, str))
            if len(tiles) != size:
                raise UsageError(f"The map has size {len(tiles)}, but this grid has size {size}.")
            state.tiles[:] = tiles.ravel()
            _enter(state, self.rules, starts[0])
        if goal is not None:
            goal = checked("goal", goal, int, (0, size**2 - 1))
            if state.tiles[goal] != FLOOR or goal == state.start:
                raise UsageError(f"goal must be a floor cell other than the start, not {goal}.")
            state.goal = goal
