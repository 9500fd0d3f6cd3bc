"""The belief about the rule, about how often it changes, and about how often feedback errs.

A *display* is the three images of a trial, and counts from 0 to 26.
"""

import collections
import itertools
from typing import NamedTuple

import numpy as np

DISPLAYS = np.array(list(itertools.product(range(3), repeat=3)))
"""(displays, slots) images."""

_BY_CUE = np.array([maps[DISPLAYS[:, cue]] for cue in range(3) for maps in DISPLAYS])
"""(81, displays): for a cue slot and a map from its image, the map's value."""
POINTING = np.eye(3)[np.take_along_axis(DISPLAYS.T, _BY_CUE, axis=0)]
"""(81, displays, answers): the rules in which the cue's image names the answer's slot."""
NAMING = np.eye(3)[_BY_CUE]
"""Likewise, those in which it names the answer itself."""
_ALL = np.concatenate([POINTING, NAMING])

NOISE, CHANGE = np.array(list(itertools.product((0.001, 0.05, 0.15), (0.001, 0.01, 0.05)))).T
"""(regimes,) the chances that feedback is flipped, and that the rule changes after a trial."""
_NONE_OF_THESE, _NAMING_SHARE = 0.25, 0.1
"""Prior weights, against 1 for all the pointing rules."""
_EXPAND_ABOVE, _RETRACT_BELOW = 0.4, 0.05
_MEMORY = 128


class Trial(NamedTuple):
    displays: np.ndarray
    """(displays,) the belief about what was on show."""
    answer: int | None
    """None for a forfeit."""
    paid: bool
    ends_block: bool


class RuleHypotheses:
    """A filter over regimes and rules. Its last hypothesis, "none of these", is a free table.

    It begins with the pointing rules. When the table gains on them, it takes in the naming rules
    too, and weighs them in hindsight. It retracts them when they and the table have faded.

    Args:
        structure: if false, the table is all that it has.
    """

    def __init__(self, structure: bool = True) -> None:
        self._trials: collections.deque[Trial] = collections.deque(maxlen=_MEMORY)
        self._entertain(len(POINTING) if structure else 0)
        self._start()

    def _entertain(self, count: int) -> None:
        self.count = count
        """How many rules are in play."""
        naming = np.arange(count) >= len(POINTING)
        shares = np.where(naming, _NAMING_SHARE, 1) / len(POINTING)
        prior = np.append(shares, _NONE_OF_THESE)
        self._prior = prior / prior.sum()

    def _start(self) -> None:
        self.weights = np.tile(self._prior / len(NOISE), (len(NOISE), 1))
        """(regimes, rules + 1)"""
        self._table = np.full((len(NOISE), len(DISPLAYS), 3), 1 / 3)

    @property
    def none_of_these(self) -> float:
        return self.weights[:, -1].sum()

    def answers(self) -> np.ndarray:
        """(displays, answers): the chance that each is right."""
        rules = self.weights[:, :-1].sum(axis=0) @ _ALL[: self.count].reshape(-1, DISPLAYS.size)
        table = self.weights[:, -1] @ self._table.reshape(len(NOISE), -1)
        return (rules + table).reshape(-1, 3)

    def learn(self, trial: Trial) -> None:
        self._trials.append(trial)
        self._filter(trial)
        pointing = len(POINTING)
        if self.count == pointing and self.none_of_these > _EXPAND_ABOVE:
            self._entertain(len(_ALL))
            self._start()
            for earlier in self._trials:
                self._filter(earlier)
        elif self.count > pointing and self.weights[:, pointing:].sum() < _RETRACT_BELOW:
            self._entertain(pointing)
            kept = self.weights[:, [*range(pointing), -1]]
            self.weights = kept / kept.sum()

    def _filter(self, trial: Trial) -> None:
        if trial.answer is not None:
            self._weigh(trial.displays, trial.answer, trial.paid)
        change = 1.0 if trial.ends_block else CHANGE[:, None]
        redrawn = change * self.weights.sum(axis=1, keepdims=True) * self._prior
        self.weights = (1 - change) * self.weights + redrawn
        # As much of the table as has just been drawn again is blank.
        blank = redrawn[:, -1] / self.weights[:, -1]
        self._table += blank[:, None, None] * (1 / 3 - self._table)

    def _weigh(self, displays: np.ndarray, answer: int, paid: bool) -> None:
        if_wrong = (NOISE if paid else 1 - NOISE)[:, None]
        gain = 1 - 2 * if_wrong
        right = np.empty_like(self.weights)
        right[:, :-1] = _ALL[: self.count, :, answer] @ displays
        right[:, -1] = self._table[..., answer] @ displays
        weights = self.weights * (if_wrong + gain * right)
        self.weights = (weights / weights.sum()).clip(np.finfo(float).tiny)
        rows = self._table * (if_wrong + gain * (np.arange(3) == answer))[:, None]
        self._table += displays[:, None] * (rows / rows.sum(axis=2, keepdims=True) - self._table)
