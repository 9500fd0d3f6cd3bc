"""Plays a learned model."""

import copy
import functools
from typing import Any

import numpy as np

from aigym_agents.clones.walk import BREAK
from aigym_agents.general.beliefs import Memory, appraise_all, count
from aigym_agents.general.model import Model
from aigym_agents.general.planning import REGION, Plan, Scratch, make_plan, refine
from aigym_agents.general.settings import GeneralSettings
from aigym_agents.general.tracking import Tracker
from aigym_agents.general.unrolling import unroll
from aigym_agents.maths import TIE


class Player:
    """Takes the action of least expected free energy. It sees observations as rows of keys.

    While `training`, novelty also counts what a step would add to the learned tables.
    """

    def __init__(self, model: Model, settings: GeneralSettings, training: bool = False) -> None:
        self.model = model
        self.process, self._offsets, visits = unroll(model, settings)
        self._visits = visits if training and settings.novelty else np.zeros(0)
        self._level_of = functools.lru_cache(64)(lambda paid: int(model.vocabulary.level_of(paid)))
        self._scratch = Scratch.blank(self.process)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Player":
        """Shares the model, which no episode changes."""
        twin = copy.copy(self)
        for name in vars(self).keys() & {"rng", "memory", "plan", "tracker"}:
            setattr(twin, name, copy.deepcopy(getattr(self, name), memo))
        return twin

    def reset(self, keys: list[int], rng: np.random.Generator) -> None:
        self.rng = rng
        self.memory = Memory.blank(self.process, self._visits)
        self.plan = Plan.blank(self.process)
        self.tracker = Tracker(self.model.vocabulary, list(self.model.values))
        self._stale = True
        self._see(BREAK, keys, self._level_of(0.0))

    def observe(self, action: int, keys: list[int], reward: float) -> None:
        level = self._level_of(reward)
        if not self._lost:
            self._stale |= count(self.process, self.memory, self.state, action, level)
        self._see(action, keys, level)

    def _see(self, action: int, keys: list[int], level: int) -> None:
        values = self.tracker.step(action, keys, level)
        self.state = sum(map(list.__getitem__, self._offsets, values))
        self._lost = [key for key, belief in self.tracker.beliefs.items() if len(belief) != 1]
        if self.tracker.happens(self.model.reward.cleared_by):
            self.memory.counts.fill(0)
            self.memory.won.fill(False)
            self._stale = True

    def worth(self) -> np.ndarray:
        """(actions,) negative expected free energy. While it is lost, only salience counts."""
        if self._lost:
            places, beliefs = self.model.vocabulary.places, self.tracker.beliefs
            return np.sum([places[key].salience(beliefs[key]) for key in self._lost], axis=0)
        # The plan's later states lie too near its edge to be trusted.
        if self._stale or self.plan.rank[self.state] >= REGION // 2:
            make_plan(self.process, self.memory, self.plan, self._scratch, self.state)
            self._stale = False
        worth = np.empty(self.model.vocabulary.actions)
        refine(self.process, self.memory, self.plan, self.state, worth)
        return worth

    def act(self) -> int:
        worth = self.worth().tolist()
        floor = max(worth) - TIE
        best = [action for action, value in enumerate(worth) if value >= floor]
        return best[int(self.rng.random() * len(best))]

    def expected_rewards(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each action, and of each cell that shares the present context, padded with zeros."""
        process, cells = self.process, self.process.cell[self.state]
        expected = appraise_all(process, self.memory)[0] @ self.model.vocabulary.levels
        rivals = expected[process.context == process.context[cells[0]]]
        return expected[cells], np.pad(
            rivals, (0, np.bincount(process.context).max() - len(rivals))
        )
