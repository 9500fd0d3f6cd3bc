"""What the learners see: small whole numbers, computed from the observation alone.

Networks take them one-hot, and the Q-table numbers its states by them.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from aigym.envs.core.world import Observation
from aigym.errors import unknown
from aigym_baselines.egocentric import bearings, nearest, surroundings

BOX_LEVELS = 8
HINT_REACH = 3
"""One more than the radius of the cache's window, so that outside it shows as such."""
GRID_REACH = 5
WALL_RADIUS = 2
BATTERY_BIN = 5
LOW_BATTERY = 30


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
        return self.codes({key: np.array([value]) for key, value in observation.items()})[0]

    def one_hot(self, codes: np.ndarray) -> np.ndarray:
        """(..., columns) -> (..., width)"""
        ones = np.zeros((*codes.shape[:-1], self.width), np.int8)
        np.put_along_axis(ones, codes + self.offsets, 1, -1)
        return ones


def encoding_for(space: spaces.Dict) -> Encoding:
    """Grids with a target are seen from the agent's own cell. All else is taken as it comes."""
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

    def derive(seen: Observation) -> Observation:
        offset, _ = bearings(seen["cell"], seen["hint"], side, HINT_REACH)
        return {"hint_offset": offset[:, 0] * span + offset[:, 1]}

    fields = {"hint_offset": Field(span**2)} | _discretes(space, "rewarded", "last_action")
    return Encoding(fields, derive)


def _hazard(space: spaces.Dict) -> Encoding:
    side, span = math.isqrt(_discretes(space)["cell"].levels), 2 * GRID_REACH + 1

    def derive(seen: Observation) -> Observation:
        cells, battery = seen["cell"], seen["battery"]
        chargers = nearest(seen["chargers"], cells)
        goal_offset, goal_side = bearings(cells, seen["goal"], side, GRID_REACH)
        charger_offset, charger_side = bearings(cells, chargers, side, GRID_REACH)
        walls, beside = surroundings(seen["walls"], seen["cues"], cells, WALL_RADIUS)
        return {
            "goal_offset": goal_offset,
            "goal_side": goal_side,
            "charger_offset": charger_offset,
            "charger_side": charger_side,
            "walls": walls,
            "beside": beside,
            "cues": seen["cues"].reshape(len(cells), -1),
            "battery": battery // BATTERY_BIN,
            "low": battery < LOW_BATTERY,
        }

    fields = {
        "goal_offset": Field(span, 2),
        "goal_side": Field(9),
        "charger_offset": Field(span, 2),
        "charger_side": Field(9),
        "walls": Field(2, (2 * WALL_RADIUS + 1) ** 2),
        "beside": Field(3, 4),
        "cues": Field(2, math.prod(space["cues"].shape or ())),
        "battery": Field((_discretes(space)["battery"].levels - 1) // BATTERY_BIN + 1),
        "low": Field(2),
    }
    return Encoding(fields | _discretes(space, "hit", "rewarded", "last_action"), derive)
