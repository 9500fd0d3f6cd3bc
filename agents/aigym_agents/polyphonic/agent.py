"""`polyphonic` and `polyphonic-plus`. Section numbers are the paper's."""

import collections
import functools
from typing import Any

import numpy as np

from aigym.envs.core.grid import MOVES_AND_STAY, distances_from, successor_table
from aigym.envs.core.world import Observation, pack
from aigym.tasks.briefing import Briefing
from aigym.tasks.hazard.filter import HazardFilter
from aigym.tasks.hazard.kernels import charger_on_the_way, hazard_costs, routes_to
from aigym_agents.maths import argmax
from aigym_agents.polyphonic.modes import detour, follow_modes, mode_posterior, refresh
from aigym_agents.polyphonic.planning import CELL, voice_posteriors
from aigym_agents.polyphonic.settings import PolyphonicSettings
from aigym_agents.polyphonic.voices import MODES, PURSUE_GOAL, RECHARGE, VOICES, weight_table

_RECENT = 8
_HIT_BELIEF, _RESET_BESIDE_HIT, _RESET_FADING = 0.99, 0.5, 0.93
_NEED_RAMP = 8
"""The need to recharge rises from 0 to 1 over this many steps of spare battery."""


class PolyphonicAgent:
    """Takes the fields of `PolyphonicSettings` as keywords."""

    informed = True
    teammates = True

    def __init__(self, briefing: Briefing, **settings: Any) -> None:
        self.settings = PolyphonicSettings.of(settings)
        self.level = briefing.model
        constants = vars(self.level) | vars(self.settings)
        voices = constants.pop("voices")
        self.rules = pack(constants)
        self.voices = weight_table(voices)
        self.template = np.array([voice.shares for voice in voices])
        self.belief_labels = {
            "mode": MODES,
            "voice weights": [voice.name for voice in voices],
            "action": MOVES_AND_STAY,
        }

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self.filter = HazardFilter(self.level, observation, self.settings.retention)
        self.cells = np.zeros(self.level.size**2, CELL)
        self.cells["successors"] = self.filter.successors
        self.cells["open"] = ~self.filter.walls.ravel()
        self.cells["charger"][self.filter.chargers] = True
        passable = ~(self.filter.walls & self.settings.path_aware)
        self.ways = successor_table(passable, len(MOVES_AND_STAY))
        self.costs = np.ones(len(self.cells))
        self.routes: dict[tuple[int, ...], tuple[np.ndarray, np.ndarray]] = {}
        self.chargers = tuple(self.filter.chargers.tolist())
        self.recent: collections.deque[int] = collections.deque(maxlen=_RECENT)
        self.weights = np.full(len(self.voices), 1 / len(self.voices))
        self.cell = self.goal = -1
        self.subgoal: tuple[int, ...] = ()
        self.stop: int | None = None
        self.held = 0
        self.latched = self.committed = False
        self._deliberate(observation)

    def act(self) -> int:
        """The likeliest first action (section 1.14)."""
        return argmax(self.actions.tolist(), self.rng.random())

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        for cell in self.filter.update(observation):
            self._mark_hit(cell, observation)
        self._deliberate(observation)

    def _mark_hit(self, cell: int, observation: Observation) -> None:
        """Section 1.4. Cells known to be safe stay so."""
        chances, memory = self.filter.chances, self.cells["reset"]
        beside = self.filter.successors[cell]
        safe = {observation["cell"], observation["goal"], *self.chargers}
        suspects = list(set(beside.tolist()) - safe)
        chances[suspects] = np.maximum(chances[suspects], self.settings.suspicion)
        chances[cell] = _HIT_BELIEF
        if self.settings.reset_memory:  # `_deliberate` is about to fade it once
            memory[beside] = np.maximum(memory[beside], _RESET_BESIDE_HIT / _RESET_FADING)
            memory[cell] = 1 / _RESET_FADING

    def _deliberate(self, observation: Observation) -> None:
        """Steps 4 to 10 of the algorithm in section 1.16."""
        settings, cells, previous = self.settings, self.cells, self.cell
        self._track(observation)
        uncertainty = refresh(cells, self.filter.chances, _RESET_FADING)
        if settings.aversion:
            self.costs = hazard_costs(self.filter.chances, settings.aversion)
            self.routes.clear()
        cells["to_goal"] = self._route(self.goal)[0]
        if self.chargers:
            cells["charger_steps"] = self._route(*self.chargers)[1]
            self.stop = self._planned_stop() if settings.foresight else None
        if settings.modes:
            stuck = (len(self.recent) - len(set(self.recent))) / (_RECENT - 1)
            size, need = self.level.size, self._need()
            self.modes = mode_posterior(cells, self.cell, size, uncertainty, stuck, need)
            self._choose_subgoal(int(self.modes.argmax()))
        else:
            self.modes, self.subgoal = np.full(len(MODES), 1 / len(MODES)), (self.goal,)
        cells["to_subgoal"] = self._route(*self.subgoal)[0]
        follow_modes(self.weights, self.template, self.modes, settings.smoothing, settings.floor)
        heard = voice_posteriors(cells, self.rules, self.voices, self.cell, self.battery, previous)
        self.actions = self.weights @ heard

    def _track(self, observation: Observation) -> None:
        recent = self.cells["recent"]
        if observation["goal"] != self.goal:
            recent[:] = self.held = 0
            self.recent.clear()
            self.routes.clear()
        self.committed &= observation["goal"] == self.goal and not observation["hit"]
        self.cell, self.goal = observation["cell"], observation["goal"]
        self.battery = observation["battery"]
        if observation["hit"] or self.cell in self.subgoal:
            self.held = 0
        if len(self.recent) == _RECENT:
            recent[self.recent[0]] -= 1
        self.recent.append(self.cell)
        recent[self.cell] += 1
        self.cells["visits"][self.cell] += 1

    def _route(self, *targets: int) -> tuple[np.ndarray, np.ndarray]:
        """The distance map to the nearest target, as cost and as steps (section 1.7)."""
        if targets not in self.routes:
            self.routes[targets] = routes_to(self.ways, self.costs, np.array(targets))
        return self.routes[targets]

    def _planned_stop(self) -> int | None:
        """The charger to call at, if the battery would not last to the goal and on to another."""
        capacity, (to_goal, goal_steps) = self.level.battery, self._route(self.goal)
        onward = self._route(*self.chargers)[1][self.goal] + self.settings.reserve * capacity
        if self.committed or self.battery >= goal_steps[self.cell] + onward:
            return None
        routes = (*self._route(self.cell), to_goal, goal_steps)
        stop = charger_on_the_way(self.filter.chargers, *routes, onward, self.battery, capacity)
        # If the best charger cannot make the trip safe, turning back to it would never end.
        self.committed = stop == self.cell and self.battery >= self.settings.latch * capacity
        return stop

    def _need(self) -> float:
        """Battery urgency. The latch is ours: without it, one step of charge ends the urge."""
        capacity = self.level.battery
        self.latched &= self.battery < self.settings.latch * capacity
        if self.latched or not self.chargers:
            return float(self.latched)
        if self.settings.foresight and self.battery < self.settings.latch * capacity:
            return float(self.stop is not None or self.cell in self.chargers)
        to_charger = self._route(*self.chargers)[1]
        spare = self.battery - to_charger[self.cell] - self.settings.reserve * capacity
        return min(max(1 - spare / _NEED_RAMP, 0.0), 1.0)

    def _choose_subgoal(self, mode: int) -> None:
        """Section 1.6. A detour holds for a while, unless the battery calls.

        A subgoal is a set of cells, as any charger will do.
        """
        self.held -= 1
        if mode == RECHARGE:
            self.subgoal = self.chargers if self.stop is None else (self.stop,)
            self.held, self.latched = 0, True
        elif self.held <= 0 and mode == PURSUE_GOAL:
            self.subgoal = (self.goal,)
        elif self.held <= 0:
            distances = distances_from(self.filter.successors, self.cell)
            self.subgoal = (detour(self.cells, distances, mode),)
            self.held = self.settings.persistence
            self.routes.clear()

    def action_values(self) -> np.ndarray:
        return np.log(np.maximum(self.actions, np.finfo(float).tiny))

    def beliefs(self) -> dict[str, np.ndarray]:
        return {
            "hazard": self.filter.as_grid(self.filter.chances),
            "subgoal": self.filter.as_grid(self.cells["to_subgoal"] == 0),
            "mode": self.modes.copy(),
            "voice weights": self.weights.copy(),
            "action": self.actions.copy(),
            "battery": np.array([self.battery / self.level.battery]),
        }


POLYPHONIC = PolyphonicAgent
POLYPHONIC_PLUS = functools.partial(
    PolyphonicAgent,
    aversion=10.0,
    foresight=True,
    # Routes now look far ahead, and the hazards never move.
    horizon=2,
    reserve=11 / 60,
    retention=1.0,
    suspicion=0.0,
    voices=tuple(voice.scaled(distance=2.5, revisit=0.15, epistemic=0.2) for voice in VOICES),
)
