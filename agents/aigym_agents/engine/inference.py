"""Exact filtering, smoothing and Dirichlet learning, over the joint state.

`history` holds a filtered belief for each step, and `events` the action that led there, then
the outcome in each modality.
"""

import math

import numpy as np

from aigym.jit import jitable
from aigym_agents.engine.tables import Tables, kernel, refresh
from aigym_agents.maths import normalise

START = -1
"""In place of the action, at a trial's first step."""
MISSING = -1
"""In place of an outcome."""


@jitable
def load(tables: Tables, belief: np.ndarray) -> None:
    """Copies a belief into the first working row."""
    low, high = len(belief), 0
    for state in range(len(belief)):
        tables.beliefs[0, state] = belief[state]
        if belief[state] > 0:
            low, high = min(low, state), state + 1
    tables.spans[0, 0], tables.spans[0, 1] = low, high


@jitable
def advance(tables: Tables, row: int, action: int) -> int:
    """Moves a working row's belief a factor at a time, into the next rows. Returns the last."""
    beliefs, spans = tables.beliefs, tables.spans
    for turn in range(len(tables.moving)):
        index, shift = tables.moving[turn], tables.shifts[action, turn]
        first, stride = tables.arrays[index].first_column, tables.arrays[index].stride
        for state in range(spans[row + 1, 0], spans[row + 1, 1]):
            beliefs[row + 1, state] = 0.0
        low, high = beliefs.shape[1], 0
        for state in range(spans[row, 0], spans[row, 1]):
            chance = beliefs[row, state]
            if chance > 0:
                own = tables.column_of[index, state]
                column, base = tables.columns[own + shift], state - (own - first) * stride
                start, after = column.start, beliefs[row + 1]
                for level in range(column.low, column.high):
                    # Unsigned indices need no test for wrapping round.
                    moved = chance * tables.means[np.uint64(start + level)]
                    after[np.uint64(base + level * stride)] += moved
                low = min(low, base + column.low * stride)
                high = max(high, base + (column.high - 1) * stride + 1)
        row += 1
        spans[row, 0], spans[row, 1] = low, high
    return row


@jitable
def _level(tables: Tables, factor: int, state: int) -> int:
    index = tables.modalities + factor
    return tables.column_of[index, state] - tables.arrays[index].first_column


@jitable
def _initial_column(tables: Tables, factor: int) -> int:
    return tables.arrays[len(tables.column_of) + factor].first_column


@kernel
def infer(tables: Tables, before: np.ndarray, event: np.ndarray, after: np.ndarray) -> float:
    """The posterior that minimises equation 1 exactly. Returns ln P(outcomes).

    An impossible outcome is left out, and the result is then -inf.
    """
    if event[0] == START:
        for state in range(len(after)):
            after[state] = 1.0
            for factor in range(len(tables.column_of) - tables.modalities):
                start = tables.columns[_initial_column(tables, factor)].start
                after[state] *= tables.means[start + _level(tables, factor, state)]
    else:
        load(tables, before)
        row = advance(tables, 0, event[0])
        for state in range(len(after)):
            after[state] = tables.beliefs[row, state]
    return condition(tables, event, after)


@kernel
def condition(tables: Tables, event: np.ndarray, belief: np.ndarray) -> float:
    """Bayes' rule, in place. Impossible outcomes become MISSING in `event`."""
    load(tables, belief)
    low, high, weights = tables.spans[0, 0], tables.spans[0, 1], tables.beliefs[0]
    log_evidence = 0.0
    for modality in range(tables.modalities):
        outcome, total = event[1 + modality], 0.0
        if outcome == MISSING:
            continue
        for state in range(low, high):
            start = tables.columns[tables.column_of[modality, state]].start
            weights[state] = belief[state] * tables.means[start + outcome]
            total += weights[state]
        if total > 0:
            log_evidence += math.log(total)
            for state in range(low, high):
                belief[state] = weights[state] / total
        else:
            log_evidence, event[1 + modality] = -math.inf, MISSING
    return log_evidence


@jitable
def _count(tables: Tables, column: int, row: int, amount: float) -> None:
    """Equation 5. A count of zero marks the impossible, and stays zero."""
    entry = tables.columns[column].start + row
    if amount > 0 and tables.counts[entry] > 0:
        tables.counts[entry] += amount
        tables.columns[column].stale = 1


@jitable
def _step_back(
    tables: Tables, before: np.ndarray, action: int, smoothed: np.ndarray, rate: float
) -> None:
    """Turns a smoothed belief into that of the step before, counting transitions on the way."""
    load(tables, before)
    beliefs = tables.beliefs
    for turn in range(advance(tables, 0, action) - 1, -1, -1):
        index, shift = tables.moving[turn], tables.shifts[action, turn]
        array = tables.arrays[index]
        for state in range(len(smoothed)):  # the prediction is needed only for this ratio
            if beliefs[turn + 1, state] > 0:
                beliefs[turn + 1, state] = smoothed[state] / max(beliefs[turn + 1, state], 1e-300)
            smoothed[state] = 0.0
        for state in range(tables.spans[turn, 0], tables.spans[turn, 1]):
            if beliefs[turn, state] > 0:
                own = tables.column_of[index, state]
                column = tables.columns[own + shift]
                base = state - (own - array.first_column) * array.stride
                for level in range(column.low, column.high):
                    pair = beliefs[turn, state] * tables.means[column.start + level]
                    pair *= beliefs[turn + 1, base + level * array.stride]
                    smoothed[state] += pair
                    if array.learnt:
                        _count(tables, own + shift, level, rate * pair)
    if normalise(smoothed, smoothed) == 0:  # what followed was impossible, and says nothing
        for state in range(len(smoothed)):
            smoothed[state] = before[state]


@kernel
def learn(tables: Tables, history: np.ndarray, events: np.ndarray, last: int, rate: float) -> None:
    """Counts steps 1 to `last` under their smoothed beliefs, and moves the last to step 0."""
    smoothed = history[last + 1]
    for state in range(len(smoothed)):
        smoothed[state] = history[last, state]
    for step in range(last, 0, -1):
        event = events[step]
        for state in range(len(smoothed)):
            amount = rate * smoothed[state]
            if amount == 0:
                continue
            for modality in range(tables.modalities):
                if tables.arrays[modality].learnt and event[1 + modality] != MISSING:
                    _count(tables, tables.column_of[modality, state], event[1 + modality], amount)
            if event[0] == START:
                for factor in range(len(tables.column_of) - tables.modalities):
                    column = _initial_column(tables, factor)
                    if tables.arrays[tables.columns[column].array].learnt:
                        _count(tables, column, _level(tables, factor, state), amount)
        if event[0] != START:
            _step_back(tables, history[step - 1], event[0], smoothed, rate)
    for state in range(len(smoothed)):
        history[0, state] = history[last, state]
    refresh(tables)
