"""Inputs made by hand for one task: grids with a target, as seen from the agent's own cell.

Only the hazard map looks back beyond the current observation, or uses the task's public model.
"""

import math
from typing import Any

import numpy as np

from aigym.envs.core.grid import COLUMN_STEP, ROW_STEP, successor_table
from aigym.envs.core.world import Observation
from aigym.envs.hazard.settings import Level
from aigym.errors import UsageError
from aigym_baselines.egocentric import NEIGHBOURS, routes
from aigym_baselines.encodings import Encoding, Field, raw
from aigym_baselines.hazard_map import HazardMap, updated
from aigym_baselines.settings import LearnerSettings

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


def _discretes(space: Any, *keys: str) -> dict[str, Field]:
    return {key: Field(int(part.n)) for key, part in space.items() if key in keys}


def _geocaching(space: Any) -> Encoding:
    side, span = math.isqrt(space["cell"].n), 2 * HINT_REACH + 1
    down, across = (
        (places - places[:, None]).clip(-HINT_REACH, HINT_REACH) + HINT_REACH
        for places in np.divmod(np.arange(side**2), side)
    )
    offsets = down * span + across

    def derive(seen: Observation) -> Observation:
        return seen | {"hint_offset": offsets[seen["cell"], seen["hint"]]}

    fields = {"hint_offset": Field(span**2)} | _discretes(space, "rewarded", "last_action")
    return Encoding(fields, derive)


def _hazard(space: Any) -> Encoding:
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
        return seen | {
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
        "battery": Field((int(space["battery"].n) - 1) // BATTERY_BIN + 1),
        "spare": Field(RESERVE + 1),
        "low": Field(2),
    }
    return HazardEncoding(fields | _discretes(space, "hit", "rewarded", "last_action"), derive)


def encoding_for(settings: LearnerSettings, space: Any, model: Any = None) -> Encoding:
    """The inputs that `settings` name. `model` is the task's, for a learner that is informed."""
    if settings.inputs == "raw":
        return raw(space, settings.bins)
    made_for = {"geocaching": (_geocaching, "hint"), "hazard": (_hazard, "cues")}
    build, key = made_for[settings.inputs]
    if key not in getattr(space, "spaces", ()):
        raise UsageError(f"inputs={settings.inputs} were made for another task.")
    return MappedEncoding(build(space), model) if settings.informed else build(space)
