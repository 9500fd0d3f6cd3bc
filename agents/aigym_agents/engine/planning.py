"""Expected free energy over the tree of policies, and the choice of an action."""

import math
from typing import NamedTuple

import numpy as np

from aigym.jit import compiled, jitable
from aigym_agents.engine.inference import advance, load
from aigym_agents.engine.tables import Tables, kernel
from aigym_agents.maths import TIE, largest, logsumexp, sample, softmax


class Planner(NamedTuple):
    utilities: np.ndarray
    """(time, the outcomes of every modality in turn)"""
    values: np.ndarray
    """(policies,): the negative expected free energy of each."""
    path: np.ndarray
    """(depth,): the policy in hand."""
    totals: np.ndarray
    """(depth + 1,): the value of each of its prefixes."""
    known: np.ndarray
    """(depth, joint states): the value of being sure of a state, or NaN until it is needed."""
    salience: bool


@jitable
def _expect(
    tables: Tables, index: int, shift: int, row: int, utilities: np.ndarray, salience: bool
) -> float:
    """Utility, salience and novelty (equation 2.2) of one array, under a working row's belief.

    As in SPM and pymdp, novelty takes the outcome and the state as independent.
    """
    outcomes, weights = tables.sums[0], tables.sums[1]
    novel = tables.arrays[index].novelty
    low, high, ambiguity = len(outcomes), 0, 0.0
    for state in range(tables.spans[row, 0], tables.spans[row, 1]):
        chance = tables.beliefs[row, state]
        if chance > 0:
            column = tables.columns[tables.column_of[index, state] + shift]
            low, high = min(low, column.low), max(high, column.high)
            ambiguity += chance * column.entropy
            # Unsigned indices need no test for wrapping round, so these loops vectorise.
            start, first, last = np.uint64(column.start), np.uint64(column.low), column.high
            for outcome in range(first, np.uint64(last)):
                outcomes[outcome] += chance * tables.means[start + outcome]
            if novel:
                for outcome in range(first, np.uint64(last)):
                    weights[outcome] += chance * tables.novelties[start + outcome]
    value = -ambiguity if salience else 0.0
    for level in range(low, high):
        chance = outcomes[level]
        if chance > 0:
            value += chance * weights[level]
            if len(utilities):
                value += chance * utilities[level]
            if salience:
                value -= chance * math.log(chance)
        outcomes[level] = weights[level] = 0.0
    return value


@jitable
def _step_value(tables: Tables, planner: Planner, level: int, time: int) -> float:
    """Takes the action at one level of the policy in hand, and values what follows."""
    action, row = planner.path[level], level * len(tables.moving)
    utilities = planner.utilities[min(time + level + 1, len(planner.utilities) - 1)]
    learning = 0.0
    for turn in range(len(tables.moving)):
        index = tables.moving[turn]
        if tables.arrays[index].novelty:
            shift = tables.shifts[action, turn]
            learning += _expect(tables, index, shift, row, utilities[:0], np.bool_(False))
    row = advance(tables, row, action)
    state = tables.spans[row, 0]
    sure = tables.spans[row, 1] == state + 1
    if sure and not math.isnan(planner.known[level, state]):
        return learning + planner.known[level, state]
    value, offset = 0.0, 0
    for modality in range(tables.modalities):
        value += _expect(tables, modality, np.int64(0), row, utilities[offset:], planner.salience)
        offset += tables.arrays[modality].rows
    if sure:
        planner.known[level, state] = value
    return learning + value


@kernel
def evaluate(tables: Tables, planner: Planner, belief: np.ndarray, depth: int, time: int) -> None:
    """Equation 2 for every policy of `depth` actions. Policies share the work of their prefixes."""
    load(tables, belief)
    for level in range(depth):
        planner.path[level] = 0
        for state in range(len(belief)):
            planner.known[level, state] = math.nan
    changed = policy = 0
    while changed >= 0:
        for level in range(changed, depth):
            value = _step_value(tables, planner, level, time)
            planner.totals[level + 1] = planner.totals[level] + value
        planner.values[policy] = planner.totals[depth]
        policy += 1
        changed = depth - 1
        while changed >= 0 and planner.path[changed] == len(tables.shifts) - 1:
            planner.path[changed] = 0
            changed -= 1
        if changed >= 0:
            planner.path[changed] += 1


@kernel
def marginalise(
    values: np.ndarray, habits: np.ndarray, precision: float, window: float, out: np.ndarray
) -> None:
    """ln P(first action) under Q(π) = σ(ln E - γG). `habits` is ln E.

    Policies outside Occam's window are dropped, as in SPM, except that each action keeps its best.
    No action that a person may take is then impossible.
    """
    share = len(habits) // len(out)
    for action in range(len(out)):
        out[action] = -math.inf
        for policy in range(action * share, (action + 1) * share):
            out[action] = max(out[action], precision * values[policy] + habits[policy])
    floor = largest(out) - window - TIE
    for action in range(len(out)):
        total = 0.0
        for policy in range(action * share, (action + 1) * share):
            score = precision * values[policy] + habits[policy]
            if score > floor:
                total += math.exp(score - out[action])
        out[action] += math.log(max(total, 1.0))
    normaliser = logsumexp(out)
    for action in range(len(out)):
        out[action] -= normaliser


@compiled
def choose(action_values: np.ndarray, precision: float, draw: float) -> int:
    """Samples σ(α · values), given a uniform draw."""
    chances = np.empty(len(action_values))
    softmax(action_values, precision, chances)
    return sample(chances, draw)
