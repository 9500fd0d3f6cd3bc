"""The engine: an agent's beliefs, plans and counts under one model."""

import dataclasses
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aigym.errors import UsageError
from aigym.settings import Settings, setting
from aigym_agents.engine import inference, planning
from aigym_agents.engine.inference import MISSING, START
from aigym_agents.engine.model import (
    MAX_POLICIES,
    Model,
    checked_counts,
    refuse_above,
    require_shape,
)
from aigym_agents.engine.tables import MAX_BELIEFS, NOVELTIES, keys, refresh, tabulate

Outcomes = Sequence[int | None]
"""One for each modality. None where nothing was observed."""

_LISTS = (list, tuple)


@dataclasses.dataclass(frozen=True)
class EngineSettings(Settings):
    depth: int = setting(1, "Actions in a policy", limits=(1, 64))
    horizon: int | None = setting(None, "Actions in a trial; plans stop there", limits=(1, 10**9))
    action_precision: float = setting(512.0, "α", limits=(0, 10**9))
    policy_precision: float = setting(1.0, "γ", limits=(0, 10**9))
    occam_window: float = setting(3.0, "Less likely policies drop out", limits=(0, math.inf))
    learning_rate: float = setting(1.0, "η", limits=(0, 10**9))
    salience: bool = setting(True, "Whether to seek information about states")
    novelty: str = setting("spm", "The formula for information about counts", choices=NOVELTIES)
    recover: bool = setting(True, "Whether an impossible outcome overrules the belief")


class Engine:
    """Each trial: `start`, then `act` and `observe` in turn. `learn` whenever counts should grow.

    Keywords are the fields of `EngineSettings`.
    """

    def __init__(self, model: Model, **settings: Any) -> None:
        self.model, self.settings = model, EngineSettings.of(settings)
        actions, depth = len(model.actions), self.settings.depth
        refuse_above(MAX_POLICIES, actions**depth, f"policies ({actions} actions, depth {depth})")
        habits = np.ones(actions**depth) if model.E is None else model.E
        require_shape("E", habits, (actions**depth,))
        with np.errstate(divide="ignore"):
            self._habits = [
                np.log(habits.reshape(actions**steps, -1).sum(axis=1)) for steps in range(depth + 1)
            ]
        self.tables = tabulate(model, depth, self.settings.novelty)
        self.priors = self.tables.counts.copy()
        """The share of each count that no observation brought."""
        self._utilities = list(model.C)
        utilities = _side_by_side(self._utilities)
        self._planner = planning.Planner.of(utilities, actions, depth, self.settings.salience)
        self._history = np.zeros((4, math.prod(model.states)))
        self._events = np.zeros((4, 1 + len(model.A)), int)
        self._learns = bool(model.learnt) and self.settings.learning_rate > 0
        self.start()

    def start(self, outcomes: Outcomes | None = None) -> None:
        """Begins a trial from D. Steps that `learn` has not counted are dropped."""
        event = self._event(START, [None] * len(self.model.A) if outcomes is None else outcomes)
        self.time = self._last = 0
        self._infer(event)

    def observe(self, action: int, outcomes: Outcomes) -> None:
        """Updates the belief after any action, whether or not `act` chose it."""
        event = self._event(_index("The action", action, len(self.model.actions)), outcomes)
        if not self._learns:
            self._history[0], self._last = self._history[self._last], 0
        self._infer(event)
        self.time += 1

    def act(self, rng: np.random.Generator) -> int:
        """A row of `model.actions`."""
        return planning.choose(self.action_values(), self.settings.action_precision, rng.random())

    def learn(self) -> None:
        """Counts the trial's steps since the last call, each in the light of later ones."""
        if self._learns:
            rate = self.settings.learning_rate
            inference.learn(self.tables, self._history, self._events, self._last, rate)
            self._last = 0

    def action_values(self) -> np.ndarray:
        """(actions,): the log probability of each, before α is applied."""
        settings, out = self.settings, np.empty(len(self.model.actions))
        habits = self._habits[self._evaluate()]
        planning.marginalise(
            self._planner.values, habits, settings.policy_precision, settings.occam_window, out
        )
        return out

    def expected_free_energy(self) -> np.ndarray:
        """G, with an axis for each action of a policy."""
        shape = (len(self.model.actions),) * self._evaluate()
        return -self._planner.values[: math.prod(shape)].reshape(shape)

    def log_habits(self, depth: int) -> np.ndarray:
        """ln E, summed over whatever follows the first `depth` actions."""
        return self._habits[depth].copy()

    def evidence_for_actions(self, outcomes: Outcomes) -> np.ndarray:
        """(actions,): ln P(outcomes), were each to be taken now."""
        before, actions = self._history[self._last], range(len(self.model.actions))
        events = [np.array(self._event(action, outcomes)) for action in actions]
        return np.array([inference.infer(self.tables, before, e, before.copy()) for e in events])

    def posterior(self, factor: int | None = None) -> np.ndarray:
        """The belief about one factor or, with an axis for each, about all."""
        joint = self._history[self._last].reshape(self.model.states)
        if factor is None:
            return joint.copy()
        kept = _index("The factor", factor, joint.ndim)
        return joint.sum(axis=tuple(axis for axis in range(joint.ndim) if axis != kept))

    def probabilities(self, letter: str, index: int) -> np.ndarray:
        """An array as now believed, such as `probabilities("A", 0)`."""
        return self.part(self.tables.means, letter, index).copy()

    def counts(self, letter: str, index: int) -> np.ndarray:
        self.model.prior_counts(letter, index)
        return self.part(self.tables.counts, letter, index).copy()

    def set_counts(self, letter: str, index: int, counts: ArrayLike) -> None:
        """Replaces what was learnt about an array with a new prior."""
        name = f"{letter}[{index}]"
        array = checked_counts(name, counts)
        array = np.atleast_3d(array) if letter == "B" else array
        require_shape(name, array, self.model.prior_counts(letter, index).shape)
        for store in (self.tables.counts, self.priors):
            self.part(store, letter, index)[...] = array
        columns = self.tables.columns
        columns["stale"] = columns["array"] == keys(self.model).index((letter, index))
        refresh(self.tables)

    def set_utilities(self, modality: int, utilities: ArrayLike) -> None:
        """Replaces C[modality]."""
        self._utilities[modality] = self.model.checked_utilities(modality, utilities)
        self._planner = self._planner._replace(utilities=_side_by_side(self._utilities))

    def part(self, store: np.ndarray, letter: str, index: int) -> np.ndarray:
        """One array's view of a flat store, such as `tables.counts`."""
        array = self.model.array(letter, index)
        first = self.tables.arrays["first_column"][keys(self.model).index((letter, index))]
        start = self.tables.columns["start"][first]
        return store[start : start + array.size].reshape(array.shape, order="F")

    def _evaluate(self) -> int:
        depth, horizon = self.settings.depth, self.settings.horizon
        if horizon is not None:
            if self.time >= horizon:
                raise UsageError(f"The trial has reached its horizon of {horizon}. Call start().")
            depth = min(depth, horizon - self.time)
        planning.evaluate(self.tables, self._planner, self._history[self._last], depth, self.time)
        return depth

    def _event(self, action: int, outcomes: Any) -> list[int]:
        sizes = self.model.outcomes
        listed = isinstance(outcomes, _LISTS) or np.ndim(outcomes) == 1
        if not listed or len(outcomes) != len(sizes):
            raise UsageError(f"Give a list of {len(sizes)} outcomes, not {outcomes!r}.")
        event = [action]
        for outcome, size in zip(outcomes, sizes, strict=True):
            if type(outcome) is not int or not 0 <= outcome < size:
                name = f"The outcome in modality {len(event) - 1}"
                outcome = MISSING if outcome is None else _index(name, outcome, size)
            event.append(outcome)
        return event

    def _infer(self, event: list[int]) -> None:
        step = self._last + 1
        if step + 1 == len(self._history):  # learning needs a spare row
            refuse_above(MAX_BELIEFS, 2 * self._history.size, "beliefs that wait for learn()")
            self._history = np.vstack([self._history, self._history])
            self._events = np.vstack([self._events, self._events])
        before, kept, after = self._history[step - 1], self._events[step], self._history[step]
        kept[:] = event
        self.log_evidence: float = inference.infer(self.tables, before, kept, after)
        """ln P(the latest outcomes), which is -inf if one was impossible."""
        self._last = step
        if self.log_evidence == -math.inf and self.settings.recover:
            self._recover(event, before, kept, after)

    def _recover(
        self, event: list[int], before: np.ndarray, kept: np.ndarray, after: np.ndarray
    ) -> None:
        """Infers again, knowing nothing of the factors behind the impossible outcomes."""
        parents = self.model.A_dependencies
        doubted = {f for m in np.flatnonzero(kept[1:] != event[1:]) for f in parents[m]}
        kept[1:] = MISSING
        inference.infer(self.tables, before, kept, after)
        joint = after.reshape(self.model.states)
        joint[...] = joint.mean(axis=tuple(doubted), keepdims=True)
        kept[:] = event
        inference.condition(self.tables, kept, after)


def _index(name: str, value: Any, size: int) -> int:
    try:
        index = operator.index(value)
    except TypeError:
        index = -1
    if not 0 <= index < size:
        raise UsageError(f"{name} must be a whole number from 0 to {size - 1}, not {value!r}.")
    return index


def _side_by_side(utilities: list[np.ndarray]) -> np.ndarray:
    times = np.arange(max(map(len, utilities)))
    return np.hstack([array.take(times, axis=0, mode="clip") for array in utilities])
