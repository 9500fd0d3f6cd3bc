"""Q(λ) (Peng and Williams, "Incremental multi-step Q-learning") on recent observations."""

import collections
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from aigym.errors import UsageError
from aigym_baselines.encodings import Encoding
from aigym_baselines.learners import Report, Setup
from aigym_baselines.settings import TabularSettings
from aigym_baselines.storage import Arrays

STRETCH = 25
"""Steps of each lane between updates."""


class StateKeys:
    """Numbers a history, with a digit for each observation. 0 is the time before the episode."""

    def __init__(self, encoding: Encoding, settings: TabularSettings) -> None:
        columns = encoding.columns(settings.fields.split() or list(encoding.fields))
        levels = encoding.levels[columns].tolist()
        self.base = math.prod(levels) + 1
        if self.base**settings.history >= 2**63:
            raise UsageError("There are over 2^63 states. Choose fewer fields or less history.")
        self.kept = self.base ** (settings.history - 1)
        self.places = np.zeros(len(encoding.levels), np.int64)
        self.places[columns] = np.cumprod([1, *levels[:-1]])

    def following(self, states: Any, codes: np.ndarray) -> Any:
        return states % self.kept * self.base + codes @ self.places + 1


class QLearning:
    def __init__(self, setup: Setup, settings: TabularSettings) -> None:
        self.setup, self.settings = setup, settings
        self.env = setup.training.make_vector_env(settings.lanes)
        self.keys = StateKeys(setup.encoding, settings)
        self.actions = setup.training.task.training_world().actions
        self.values: dict[int, list[float]] = collections.defaultdict(lambda: [0.0] * self.actions)
        self.visits: collections.Counter[int] = collections.Counter()

    def learn(self, report: Report) -> None:
        settings, training, encoding = self.settings, self.setup.training, self.setup.encoding
        rng = np.random.default_rng(self.setup.seed)
        codes = encoding.codes(self.env.reset(seed=self.setup.seed)[0])
        states, potential = self.keys.following(0, codes), encoding.potential(codes)
        returns, resetting = np.zeros(settings.lanes), np.zeros(settings.lanes, bool)
        while training.steps < settings.steps:
            progress, stretch = training.steps / settings.steps, []
            for _ in range(STRETCH):
                rows = [self.values[state] for state in states.tolist()]
                actions = self._choose(np.array(rows), progress, rng)
                observation, rewards, terminated, truncated, _ = self.env.step(actions)
                codes = encoding.codes(observation)
                ahead = self.keys.following(states * ~resetting, codes)
                before, potential = potential, encoding.potential(codes)
                shaped = rewards + settings.shaping * (potential - before)
                columns = (resetting, states, actions, shaped, terminated, ahead)
                stretch.append(zip(*(column.tolist() for column in columns), strict=True))
                states, resetting = ahead, terminated | truncated
                returns += rewards
                report(returns[resetting].tolist())
                returns[resetting] = 0
            for transitions in zip(*stretch, strict=True):
                self.update(transitions, settings.learning_rate_at(progress))

    def _choose(self, values: np.ndarray, progress: float, rng: np.random.Generator) -> np.ndarray:
        """ε-greedy, with ties broken at random."""
        settings = self.settings
        epsilon = np.interp(progress, [0, settings.exploration_share], [1, settings.exploration])
        allowed = values == values.max(1, keepdims=True)
        allowed |= rng.random((len(values), 1)) < epsilon
        return (rng.random(values.shape) + allowed).argmax(1)

    def update(self, transitions: Sequence[tuple[Any, ...]], rate: float) -> None:
        """Moves Q(s, a) towards G = r + γ ((1 − λ) max Q(s′, ·) + λ G′), along one lane's steps.

        With λ = 0 this is one-step Q-learning, which does badly where states are not Markov.
        """
        discount, trace, target = self.settings.discount, self.settings.trace, None
        for was_reset, state, action, reward, terminated, ahead in reversed(transitions):
            if was_reset:
                target = None
                continue
            best = max(self.values[ahead])
            future = best if target is None else best + trace * (target - best)
            target = reward if terminated else reward + discount * future
            row = self.values[state]
            row[action] += rate * (target - row[action])
            self.visits[state] += 1

    def _table(self, rows: int | None) -> Arrays:
        states = [state for state, _ in self.visits.most_common(rows)]
        values = np.array([self.values[state] for state in states]).reshape(-1, self.actions)
        return {"states": np.array(states, np.int64), "values": values}

    def state(self) -> Arrays:
        table = self._table(None)
        return table | {"visits": np.array([self.visits[s] for s in table["states"].tolist()])}

    def restore(self, state: Arrays) -> None:
        states = state["states"].tolist()
        self.values.update(zip(states, state["values"].tolist(), strict=True))
        self.visits.update(dict(zip(states, state["visits"].tolist(), strict=True)))

    def weights(self) -> Arrays:
        """Values less their row's best, so that half precision keeps small gaps."""
        table = self._table(self.settings.rows)
        gaps = table["values"] - table["values"].max(1, keepdims=True)
        return table | {"values": gaps.astype(np.float16)}
