"""Lists the candidate variables that some experience supports."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from aigym_agents.general.experience import Experience
from aigym_agents.general.variables import (
    ACTION,
    LAST_ACTION,
    LAST_REWARD,
    START,
    Afterstate,
    Difference,
    Event,
    Latch,
    Signal,
    Variable,
)

MAX_LATCHES = 1000
_MOST_PAIRS, _MOST_AFTERSTATES = 128, 16
_MAX_LAG = 4
_EVENT_VALUES, _CLEARING_VALUES = 8, 4
"""The most values of a signal that marks events, and of one that also empties latches."""
_ECHO = 0.25
"""A signal echoes the action if that leaves no more than this share of the doubt about it."""
_RELIABLE, _ACTION_MATTERS = 0.7, 0.15
"""The share of steps that an afterstate must predict, and how much of it the action must add."""


class Grammar(NamedTuple):
    signals: list[Signal]
    moves: list[Variable]
    """The variables that depend on the action."""
    latches: list[Latch]
    events: list[Event]


def grammar_of(experience: Experience, with_latches: bool) -> Grammar:
    """Of variables that agree throughout `experience`, only the simplest is listed."""
    vocabulary, seen = experience.vocabulary, set[int]()

    def distinct(variables: Iterable[Any]) -> list[Any]:
        return [each for each in variables if _is_new(each, experience, seen)]

    signals = distinct(signals_of(experience))
    afterstates = list(vocabulary.afterstates)
    differences = [
        Difference(afterstate, key)
        for afterstate, key in itertools.product(afterstates, signals)
        if key.kind == "key"
        and key not in (afterstate.origin, afterstate.target)
        and vocabulary.size(key) == vocabulary.size(afterstate)
    ]
    moves = distinct([ACTION, *afterstates, *differences[:_MOST_AFTERSTATES]])
    events = [
        Event(signal, value)
        for signal in signals
        if experience.codes(signal)[1] <= _EVENT_VALUES
        for value in np.unique(experience.column(signal)).tolist()
    ]
    latches = _latches(experience, signals, events)
    latches = itertools.islice(latches, MAX_LATCHES * with_latches)
    return Grammar(signals, moves, distinct(latches), events)


def signals_of(experience: Experience) -> list[Signal]:
    vocabulary = experience.vocabulary
    keys = [Signal("key", key) for key in range(len(vocabulary.sizes))]
    return [LAST_REWARD, LAST_ACTION, *keys, *(Signal("place", key) for key in vocabulary.places)]


def _is_new(variable: Variable, experience: Experience, seen: set[int]) -> bool:
    codes, count = experience.codes(variable)
    before = len(seen)
    seen.add(hash(codes.tobytes()))
    return count > 1 and len(seen) > before


def _latches(experience: Experience, signals: list[Signal], events: list[Event]) -> Iterator[Latch]:
    for source in signals:
        yield Latch(source, Event(START, 1))
        yield from (Latch(source, None, back) for back in range(1, _MAX_LAG + 1))
    # Counts hold what its own choices led to, so these latches keep what the world showed.
    signals = [signal for signal in signals if not _echoes_action(signal, experience)]
    for event, source in itertools.product(events, signals):
        if source != event.signal:
            yield from (Latch(source, event), Latch(source, event, back=1))
    for event, until, source in itertools.product(events, events, signals):
        few = 2 < experience.codes(event.signal)[1] <= _CLEARING_VALUES
        if few and event.signal == until.signal != source and event != until:
            yield Latch(source, event, until=until)


def _echoes_action(signal: Signal, experience: Experience) -> bool:
    values, table = experience.column(signal), np.zeros(experience.vocabulary.size(LAST_ACTION))
    misses = 1 - _fill(table, experience.column(LAST_ACTION), values)
    return misses < _ECHO * (1 - np.bincount(values).max() / len(values))


def learn_afterstates(
    experience: Experience, known: Iterable[Afterstate] | None = None
) -> dict[Afterstate, np.ndarray]:
    """Tables for the `known` afterstates or, by default, for all that random play supports.

    There the action and one signal must fix the next value of a signal of the same size.
    """
    size, actions = experience.vocabulary.size, experience.vocabulary.actions
    rows = np.flatnonzero(experience.usable)
    signals = [each for each in signals_of(experience)[2:] if size(each) > 2]
    taken, found = experience.column(ACTION)[rows], {}
    pairs = (
        Afterstate(*pair)
        for pair in (*zip(signals, signals, strict=True), *itertools.permutations(signals, 2))
    )
    alike = (pair for pair in pairs if size(pair.target) == size(pair.origin) and len(rows))
    for pair in itertools.islice(alike, _MOST_PAIRS) if known is None else known:
        before = experience.column(pair.origin)[rows].astype(np.int64)
        after = experience.column(pair.target)[rows + 1]
        table = np.repeat(np.arange(size(pair), dtype=np.int16), actions)
        accuracy = _fill(table, before * actions + taken, after)
        without = (_fill(table.copy(), given, after) for given in (before, taken))
        if known is not None or _RELIABLE <= accuracy >= max(without) + _ACTION_MATTERS:
            found[pair] = table.reshape(-1, actions)
    return dict(itertools.islice(found.items(), _MOST_AFTERSTATES))


def _fill(table: np.ndarray, given: np.ndarray, values: np.ndarray) -> float:
    """Writes the commonest value for each index in `given`, and returns how often it is right."""
    span = int(values.max()) + 1
    pairs, counts = np.unique(given.astype(np.int64) * span + values, return_counts=True)
    pairs = pairs[np.argsort(-counts, kind="stable")]
    indices, commonest = np.unique(pairs // span, return_index=True)
    table[indices] = pairs[commonest] % span
    return float((table[given] == values).mean())
