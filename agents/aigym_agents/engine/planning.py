"""Expected free energy over the tree of policies, and the choice of an action."""

import math
from typing import NamedTuple

import numpy as np

from aigym.envs.core.stream import mix
from aigym.jit import compiled, jitable
from aigym_agents.engine.inference import advance, load
from aigym_agents.engine.tables import Tables, kernel
from aigym_agents.maths import TIE, largest, logsumexp, sample, softmax

_SLOTS = 251
_MEETING = np.dtype([("fingerprint", np.uint64), ("policy", np.int64), ("total", float)])
"""The first policy to reach a belief, or -1, and the value that it had gathered on the way."""


class Planner(NamedTuple):
    utilities: np.ndarray
    """(time, the outcomes of every modality in turn)"""
    values: np.ndarray
    """(policies,): the negative expected free energy of each."""
    path: np.ndarray
    """(depth,): the policy in hand."""
    totals: np.ndarray
    """(depth,): the value gathered before each of its actions."""
    met: np.ndarray
    """(depth, slots): a record of beliefs that policies have reached, by fingerprint."""
    salience: bool

    @classmethod
    def of(cls, utilities: np.ndarray, actions: int, depth: int, salience: bool) -> "Planner":
        values, met = np.zeros(actions**depth), np.zeros((depth, _SLOTS), _MEETING)
        return cls(utilities, values, np.zeros(depth, int), np.zeros(depth), met, salience)


@jitable
def _fingerprint(tables: Tables, row: int) -> np.uint64:
    """A 64-bit hash of a working row's belief."""
    bits, result = tables.beliefs[row].view(np.uint64), np.uint64(0)
    for state in range(tables.spans[row, 0], tables.spans[row, 1]):
        if bits[state]:
            result += mix(bits[state] ^ mix(np.uint64(state)))
    return result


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
def _transition_novelty(tables: Tables, row: int, action: int) -> float:
    value = 0.0
    for turn in range(len(tables.moving)):
        index, shift = tables.moving[turn], tables.shifts[action, turn]
        if tables.arrays[index].novelty:
            value += _expect(tables, index, shift, row, tables.sums[0, :0], False)
    return value


@jitable
def _outcome_value(tables: Tables, row: int, utilities: np.ndarray, salience: bool) -> float:
    value, offset = 0.0, 0
    for modality in range(tables.modalities):
        value += _expect(tables, modality, 0, row, utilities[offset:], salience)
        offset += tables.arrays[modality].rows
    return value


@kernel
def evaluate(tables: Tables, planner: Planner, belief: np.ndarray, depth: int, time: int) -> None:
    """Equation 2 for every policy of `depth` actions, in one walk of their tree.

    Prefixes that lead to the same belief have the same future, which is worked out once.
    """
    values, path, totals = planner.values, planner.path, planner.totals
    actions = len(tables.shifts)
    load(tables, belief)
    for level in range(depth):
        for slot in range(_SLOTS):
            planner.met[level, slot].policy = -1
    level = policy = path[0] = 0
    while level >= 0:
        row = level * len(tables.moving)
        total = totals[level] + _transition_novelty(tables, row, path[level])
        row = advance(tables, row, path[level])
        fingerprint = _fingerprint(tables, row)
        met = planner.met[level, fingerprint % np.uint64(_SLOTS)]
        if met.policy >= 0 and met.fingerprint == fingerprint:
            for twin in range(met.policy, met.policy + actions ** (depth - 1 - level)):
                values[policy] = values[twin] + (total - met.total)
                policy += 1
        else:
            met.fingerprint, met.policy, met.total = fingerprint, policy, total
            utilities = planner.utilities[min(time + level + 1, len(planner.utilities) - 1)]
            total += _outcome_value(tables, row, utilities, planner.salience)
            if level + 1 < depth:
                level += 1
                path[level], totals[level] = 0, total
                continue
            values[policy] = total
            policy += 1
        while level >= 0 and path[level] == actions - 1:
            level -= 1
        if level >= 0:
            path[level] += 1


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
