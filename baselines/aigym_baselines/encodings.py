"""What the learners see: small whole numbers, computed from their observations.

Networks take them one-hot, and the Q-table numbers its states by them. Only the hazard map looks
back beyond the current observation, or uses the task's public model.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from aigym.envs.core.grid import COLUMN_STEP, ROW_STEP, successor_table
from aigym.envs.core.world import Observation
from aigym.envs.hazard.settings import Level
from aigym.errors import UsageError, unknown
from aigym_baselines.egocentric import NEIGHBOURS, routes
from aigym_baselines.hazard_map import HazardMap, updated

BOX_LEVELS = 8
HINT_REACH = 3
"""One more than the radius of the cache's window, so that outside it shows as such."""
FARTHEST = 20
"""Longer routes count as this long."""
BATTERY_BIN = 5
RESERVE = 20
"""The most charge to spare, beyond the distance to a charger, that the encoding tells apart."""
CHARGE_WORTH = 3
"""In steps nearer the goal. Over 1, so that a short battery outweighs the goal."""
LIKELY = 0.5
RISK_EDGES = np.array([0.002, 0.007, 0.02, 0.07, 0.2, LIKELY, 0.9])
"""About one cue apart."""


class Field(NamedTuple):
    levels: int
    columns: int = 1


Derive = Callable[[Observation], Observation]
"""From a batch of observations, the fields that are not simply keys of it."""


class Encoding:
    def __init__(self, fields: Mapping[str, Field], derive: Derive) -> None:
        self.fields, self.derive = fields, derive
        self._names = np.repeat(list(fields), [field.columns for field in fields.values()])
        self.levels = np.array([fields[name].levels for name in self._names])
        self.offsets = self.levels.cumsum() - self.levels
        """Where each column's one-hot block starts."""
        self.first = {name: self._names.tolist().index(name) for name in fields}
        """The first column of each field."""
        self.width = int(self.levels.sum())

    def columns(self, names: Sequence[str]) -> np.ndarray:
        for name in names:
            if name not in self.fields:
                raise unknown("field", name, self.fields)
        return np.flatnonzero(np.isin(self._names, names))

    def codes(self, observations: Observation) -> np.ndarray:
        """A batch -> (lanes, columns)."""
        values = observations | self.derive(observations)
        return np.column_stack([values[name] for name in self.fields])

    def codes_of_one(self, observation: Observation) -> np.ndarray:
        return self.codes(batch_of_one(observation))[0]

    def read(self, observations: Observation, notes: Any) -> tuple[np.ndarray, Any]:
        """The codes, and notes to pass back at the next step. Episodes start from None."""
        return self.codes(observations), None

    def one_hot(self, codes: np.ndarray) -> np.ndarray:
        """(..., columns) -> (..., width)"""
        ones = np.zeros((*codes.shape[:-1], self.width), np.int8)
        np.put_along_axis(ones, codes + self.offsets, 1, -1)
        return ones

    def potential(self, codes: np.ndarray) -> np.ndarray:
        """(..., columns) -> (...): shaping pays for rises in this. Most tasks need none."""
        return np.zeros(codes.shape[:-1], np.float32)


class HazardEncoding(Encoding):
    def potential(self, codes: np.ndarray) -> np.ndarray:
        """The worth of the charge to spare, less the steps to the goal."""
        spare, distance = (codes[..., self.first[name]] for name in ("spare", "goal_distance"))
        return (CHARGE_WORTH * spare - distance).astype(np.float32)


class MappedEncoding(HazardEncoding):
    """Routes avoid likely hazards, and the risk of each move stands in for the cues."""

    def __init__(self, plain: Encoding, level: Level) -> None:
        fields = {name: field for name, field in plain.fields.items() if "cues" not in name}
        super().__init__(fields | {"risks": Field(len(RISK_EDGES) + 1, NEIGHBOURS)}, plain.derive)
        self.level = level
        self.neighbours = successor_table(np.ones((level.size, level.size), bool), NEIGHBOURS)

    def read(self, observations: Observation, notes: Any) -> tuple[np.ndarray, HazardMap]:
        chances, cells = notes = updated(notes, observations, self.level)
        walls = observations["walls"]
        beside = chances[np.arange(len(cells))[:, None], self.neighbours[cells]]
        mapped = {
            "walls": walls | (chances > LIKELY).reshape(walls.shape),
            "risks": RISK_EDGES.searchsorted(beside),
        }
        return self.codes(observations | mapped), notes


def batch_of_one(observation: Observation) -> Observation:
    return {key: np.array([value]) for key, value in observation.items()}


def encoding_for(space: spaces.Dict, model: Any = None) -> Encoding:
    """Grids with a target are seen from the agent's own cell. All else is taken as it comes.

    Given the hazard grid's public `model`, the encoding keeps a map of hazards.
    """
    if model is not None:
        if not isinstance(model, Level):
            raise UsageError("hazard_map is a setting for the hazard grid alone.")
        return MappedEncoding(_hazard(space), model)
    if {"cell", "goal", "battery", "cues", "walls", "chargers", "hit"} <= set(space):
        return _hazard(space)
    if {"cell", "hint"} <= set(space):
        return _geocaching(space)
    return _plain(space)


def _discretes(space: Mapping[str, spaces.Space], *keys: str) -> dict[str, Field]:
    """The given keys or, without any, all that are `Discrete`."""
    return {
        key: Field(int(part.n))
        for key, part in space.items()
        if isinstance(part, spaces.Discrete) and (key in keys or not keys)
    }


def _plain(space: spaces.Dict) -> Encoding:
    """Each `Discrete` as it is, and each element of a `Box` in equal bins."""
    boxes = {key: box for key, box in space.items() if isinstance(box, spaces.Box)}
    edges = {
        key: np.linspace(box.low.min(), box.high.max(), BOX_LEVELS + 1)[1:-1]
        for key, box in boxes.items()
    }

    def derive(seen: Observation) -> Observation:
        return {
            key: edges[key].searchsorted(seen[key].reshape(len(seen[key]), -1)) for key in boxes
        }

    binned = {key: Field(BOX_LEVELS, math.prod(box.shape)) for key, box in boxes.items()}
    return Encoding(_discretes(space) | binned, derive)


def _geocaching(space: spaces.Dict) -> Encoding:
    side, span = math.isqrt(_discretes(space)["cell"].levels), 2 * HINT_REACH + 1
    down, across = (
        (places - places[:, None]).clip(-HINT_REACH, HINT_REACH) + HINT_REACH
        for places in np.divmod(np.arange(side**2), side)
    )
    offsets = down * span + across

    def derive(seen: Observation) -> Observation:
        return {"hint_offset": offsets[seen["cell"], seen["hint"]]}

    fields = {"hint_offset": Field(span**2)} | _discretes(space, "rewarded", "last_action")
    return Encoding(fields, derive)


def _hazard(space: spaces.Dict) -> Encoding:
    patch = math.prod(space["cues"].shape or ())
    beside = patch // 2 + (np.multiply(ROW_STEP, math.isqrt(patch)) + COLUMN_STEP)[:NEIGHBOURS]

    def derive(seen: Observation) -> Observation:
        cells, walls, battery = seen["cell"], seen["walls"], seen["battery"]
        goals = np.zeros_like(walls)
        goals.reshape(len(cells), -1)[np.arange(len(cells)), seen["goal"]] = 1
        goal_distance, to_goal = routes(walls, goals, cells)
        charger_distance, to_charger = routes(walls, seen["chargers"], cells)
        spare = np.minimum(np.maximum(battery - charger_distance, 0), RESERVE)
        cues = seen["cues"].reshape(len(cells), -1)
        return {
            "to_goal": to_goal,
            "to_charger": to_charger,
            "goal_distance": np.minimum(goal_distance, FARTHEST),
            "charger_distance": np.minimum(charger_distance, FARTHEST),
            "cues": cues,
            "cues_beside": cues[:, beside],
            "battery": battery // BATTERY_BIN,
            "spare": spare,
            "low": spare < RESERVE,
        }

    fields = {
        "to_goal": Field(3, NEIGHBOURS),
        "to_charger": Field(3, NEIGHBOURS),
        "goal_distance": Field(FARTHEST + 1),
        "charger_distance": Field(FARTHEST + 1),
        "cues": Field(2, patch),
        "cues_beside": Field(2, NEIGHBOURS),
        "battery": Field((_discretes(space)["battery"].levels - 1) // BATTERY_BIN + 1),
        "spare": Field(RESERVE + 1),
        "low": Field(2),
    }
    return HazardEncoding(fields | _discretes(space, "hit", "rewarded", "last_action"), derive)
