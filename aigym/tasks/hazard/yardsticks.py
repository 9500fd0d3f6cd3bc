"""The hazard grid's `oracle` and `reference`: one planner, on true or on believed hazards."""

import numpy as np

from aigym.envs.core.grid import MOVES, STAY, successor_table
from aigym.envs.core.world import Observation
from aigym.envs.hazard.maps import HAZARD
from aigym.envs.hazard.settings import Level
from aigym.jit import compiled
from aigym.tasks.briefing import Briefing
from aigym.tasks.hazard.filter import HazardFilter
from aigym.tasks.hazard.kernels import charger_on_the_way, first_move, hazard_costs, routes_to
from aigym.tasks.hazard.model import OpenLevel
from aigym.tasks.hazard.posterior import SensorFilter
from aigym.tasks.yardsticks import Oracle

AVERSION = 20.0
RESERVE = 11 / 60
"""The share of the battery to have left on reaching a charger. Below it, moves begin to fail."""


@compiled
def _plan(
    successors: np.ndarray,
    costs: np.ndarray,
    chargers: np.ndarray,
    cell: int,
    goal: int,
    battery: int,
    capacity: int,
    committed: bool,
) -> tuple[int, bool]:
    """Returns the action, and whether to press on to a goal that no full battery makes safe."""
    to_goal, goal_steps = routes_to(successors, costs, np.full(1, goal))
    onward = routes_to(successors, costs, chargers)[1][goal] + RESERVE * capacity
    if committed or len(chargers) == 0 or battery >= goal_steps[cell] + onward:
        return first_move(successors, costs, to_goal, cell), committed
    to_here, steps = routes_to(successors, costs, np.full(1, cell))
    best = charger_on_the_way(
        chargers, to_here, steps, to_goal, goal_steps, onward, battery, capacity
    )
    if best == cell and battery == capacity:
        return first_move(successors, costs, to_goal, cell), True
    to_charger = routes_to(successors, costs, np.full(1, best))[0]
    return first_move(successors, costs, to_charger, cell), False


class Navigator:
    """Takes the cheapest route to the goal, by way of a charger if the battery would not last."""

    def __init__(self, level: Level, observation: Observation) -> None:
        self.level = level
        self.successors = successor_table(observation["walls"] == 0, len(MOVES))
        self.chargers = np.flatnonzero(observation["chargers"])
        self.docks = set(self.chargers.tolist())
        self.committed_to: int | None = None

    def act(self, observation: Observation, costs: np.ndarray) -> int:
        cell, goal, battery = observation["cell"], observation["goal"], observation["battery"]
        capacity = self.level.battery
        if cell in self.docks and battery <= capacity - self.level.charge // 2:
            return STAY
        committed = self.committed_to == goal and not observation["hit"]
        action, committed = _plan(
            self.successors, costs, self.chargers, cell, goal, battery, capacity, committed
        )
        self.committed_to = goal if committed else None
        return action


class HazardOracle(Oracle):
    """Plans round the true hazards."""

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.navigator = Navigator(self.model, observation)
        self.costs = np.where(self.state["tiles"] == HAZARD, np.inf, 1.0)
        self.observation = observation

    def act(self) -> int:
        return self.navigator.act(self.observation, self.costs)

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.observation = observation


class FixedSensorReference:
    """Plans on costs that rise with the chance of a hazard, as the level's sensor would have it."""

    informed = True
    teammates = True

    def __init__(self, briefing: Briefing) -> None:
        self.level = briefing.model

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.navigator = Navigator(self.level, observation)
        self.filter = self._new_filter(observation)
        self.observation = observation

    def _new_filter(self, observation: Observation) -> HazardFilter:
        return HazardFilter(self.level, observation)

    def act(self) -> int:
        return self.navigator.act(self.observation, hazard_costs(self.filter.chances, AVERSION))

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.filter.update(observation)
        self.observation = observation

    def beliefs(self) -> dict[str, np.ndarray]:
        return {"hazard": self.filter.as_grid(self.filter.chances)}


class HazardReference(FixedSensorReference):
    """Where episodes draw the sensor, it infers that too."""

    def _new_filter(self, observation: Observation) -> HazardFilter:
        if isinstance(self.level, OpenLevel):
            return SensorFilter(self.level, observation)
        return super()._new_filter(observation)

    def beliefs(self) -> dict[str, np.ndarray]:
        """`hazard` is (size, size). `sensor`, where it is drawn, is over the model's `sensors`."""
        drawn = {"sensor": self.filter.sensors} if isinstance(self.filter, SensorFilter) else {}
        return super().beliefs() | drawn


BLIND = FixedSensorReference
