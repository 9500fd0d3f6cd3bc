"""Training episodes as columns, and what is needed to work out any variable."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from aigym.jit import compiled
from aigym_agents.clones.walk import BREAK
from aigym_agents.general.places import Places
from aigym_agents.general.variables import (
    ACTION,
    LAST_ACTION,
    LAST_REWARD,
    REWARD,
    START,
    Afterstate,
    Difference,
    Event,
    Filled,
    Latch,
    Signal,
    Variable,
)

MAX_LEVELS = 8
Lookup = Callable[[Variable], np.ndarray]


class Log(NamedTuple):
    """A row for each observation, with the step that followed it."""

    keys: np.ndarray
    """(rows, keys)"""
    actions: np.ndarray
    """BREAK at an episode's last observation."""
    rewards: np.ndarray
    endings: np.ndarray
    """Whether the step terminated the episode."""


@dataclasses.dataclass(frozen=True, eq=False)
class Vocabulary:
    """What gives the variables their values."""

    names: list[str]
    sizes: list[int]
    """Of the keys."""
    actions: int
    levels: np.ndarray
    """The rewards that it tells apart, ascending."""
    places: dict[int, Places]
    """By key."""
    afterstates: dict[Afterstate, np.ndarray]
    """Each is (origin's values, actions)."""
    lows: Sequence[int] = ()
    """The value that each key's 0 stands for. Without them, itself."""

    def level_of(self, rewards: np.ndarray | float) -> np.ndarray:
        return self._edges.searchsorted(rewards)

    @functools.cached_property
    def _edges(self) -> np.ndarray:
        return (self.levels[1:] + self.levels[:-1]) / 2

    def size(self, variable: Variable) -> int:
        """One more than its greatest possible value."""
        if isinstance(variable, Latch):
            return self.size(variable.source) + 1
        if isinstance(variable, Filled):
            return 2
        if isinstance(variable, Afterstate):
            return self.size(variable.target)
        if isinstance(variable, Difference):
            return 2 * self.size(variable.less)
        if variable.kind == "key":
            return self.sizes[variable.key]
        if variable.kind == "place":
            return len(self.places[variable.key].symbols) + 1
        sizes = {ACTION: self.actions, LAST_ACTION: self.actions + 1, START: 2}
        return sizes.get(variable, len(self.levels))

    def derive(self, variable: Filled | Afterstate | Difference, lookup: Lookup) -> np.ndarray:
        if isinstance(variable, Filled):
            return lookup(variable.latch) > 0
        if isinstance(variable, Afterstate):
            return self.afterstates[variable][lookup(variable.origin), lookup(ACTION)]
        return lookup(variable.afterstate) - lookup(variable.less) + self.size(variable.less)

    def joint(self, variables: Iterable[Variable], lookup: Lookup) -> np.ndarray:
        """One number for each joint value of `variables`."""
        joint = np.zeros((), np.int64)
        for variable in variables:
            joint = joint * self.size(variable) + lookup(variable)
        return joint


def reward_levels(rewards: np.ndarray) -> np.ndarray:
    """The distinct rewards or, if they are many, the means of MAX_LEVELS clusters of them."""
    values, counts = np.unique(rewards, return_counts=True)
    if len(values) <= MAX_LEVELS:
        return values
    # Splitting gives a rare, huge penalty one level, where even spacing would give it most.
    clusters = [(0, len(values))]
    while len(clusters) < MAX_LEVELS:
        splits = [
            (*_best_split(values[low:high], counts[low:high]), number)
            for number, (low, high) in enumerate(clusters)
            if high - low > 1
        ]
        _, size, number = max(splits)
        low, high = clusters[number]
        clusters[number : number + 1] = (low, low + size), (low + size, high)
    return np.array([np.average(values[slice(*c)], weights=counts[slice(*c)]) for c in clusters])


def _best_split(values: np.ndarray, counts: np.ndarray) -> tuple[float, int]:
    """The most squared error that one cut of sorted `values` saves, and how many lie below it."""
    below, total = counts.cumsum()[:-1], counts.sum()
    excess = (counts * (values - np.average(values, weights=counts))).cumsum()[:-1]
    saved = excess**2 * total / below / (total - below)
    return float(saved.max()), int(saved.argmax()) + 1


class Experience:
    """The columns of a log. Each is (rows,), and is worked out once."""

    def __init__(self, log: Log, vocabulary: Vocabulary) -> None:
        self.log, self.vocabulary = log, vocabulary
        self._columns: dict[Variable, np.ndarray] = {}
        self._codes: dict[Variable, tuple[np.ndarray, int]] = {}
        self._latched: dict[tuple[Event | None, int, Event | None], np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.log.actions)

    def tail(self, rows: int) -> "Experience":
        """The last episodes that hold at least this many rows."""
        first = np.flatnonzero(self.column(START)[: max(len(self) - rows, 0) + 1])[-1]
        part = Experience(Log(*(column[first:] for column in self.log)), self.vocabulary)
        for key in self.vocabulary.places:
            part._columns[Signal("place", key)] = self.column(Signal("place", key))[first:]
        return part

    @functools.cached_property
    def usable(self) -> np.ndarray:
        """Whether a row begins a step that was taken from a known place."""
        usable = self.log.actions != BREAK
        for key, places in self.vocabulary.places.items():
            usable &= self.column(Signal("place", key)) < len(places.symbols)
        return usable

    def column(self, variable: Variable) -> np.ndarray:
        if variable not in self._columns:
            self._columns[variable] = self._work_out(variable).astype(np.int16)
        return self._columns[variable]

    def codes(self, variable: Variable) -> tuple[np.ndarray, int]:
        """Its values numbered in order of appearance, and how many there are."""
        if variable not in self._codes:
            known = self._columns.get(variable)
            codes = (self._work_out(variable) if known is None else known).astype(np.int16)
            numbers = np.full(self.vocabulary.size(variable), -1, np.int16)
            self._codes[variable] = codes, _renumber(codes, numbers)
        return self._codes[variable]

    def happens(self, event: Event | None) -> np.ndarray:
        """Where an event happens. None never does."""
        return self.column(event.signal) == event.value if event else np.zeros(len(self), bool)

    def _work_out(self, variable: Variable) -> np.ndarray:
        log, vocabulary = self.log, self.vocabulary
        if isinstance(variable, Latch):
            rows = self._latched_rows(variable.when, variable.back, variable.until)
            return np.append(self.column(variable.source) + 1, np.int16(0))[rows]
        if not isinstance(variable, Signal):
            return vocabulary.derive(variable, self.column)
        if variable.kind == "key":
            return log.keys[:, variable.key]
        if variable.kind == "place":
            return vocabulary.places[variable.key].track(log.keys[:, variable.key], log.actions)
        if variable == ACTION:
            return np.maximum(log.actions, 0)
        if variable == REWARD:
            return vocabulary.level_of(log.rewards)
        if variable == LAST_REWARD:
            return np.roll(self.column(REWARD), 1)
        before = np.roll(log.actions, 1)
        return before == BREAK if variable == START else before + 1

    def _latched_rows(self, when: Event | None, back: int, until: Event | None) -> np.ndarray:
        """The row whose value such a latch holds, or -1."""
        if (when, back, until) not in self._latched:
            fired = self.happens(when) | (when is None)
            count = fired.cumsum()
            emptied = (self.column(START) > 0) | self.happens(until)
            held = count - 1 - back
            held[held < np.maximum.accumulate((count - fired) * emptied)] = -1
            rows = np.append(np.flatnonzero(fired), -1)[held]
            self._latched[when, back, until] = rows.astype(np.int32)
        return self._latched[when, back, until]


@compiled
def _renumber(values: np.ndarray, numbers: np.ndarray) -> int:
    count = 0
    for row in range(len(values)):
        if numbers[values[row]] < 0:
            numbers[values[row]] = count
            count += 1
        values[row] = numbers[values[row]]
    return count
