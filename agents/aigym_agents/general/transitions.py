"""How each state variable moves, and when episodes end: tables whose parents evidence picks."""

import dataclasses
import functools
import math

import numpy as np

from aigym.jit import compiled
from aigym_agents.general.experience import Experience
from aigym_agents.general.grammar import Grammar
from aigym_agents.general.search import MAX_PARENTS, fits
from aigym_agents.general.variables import REWARD, Latch, State, Variable, states_of

UNCHANGED = -1
_CONCENTRATION = 0.3
_NATS, _PER_STATE = 8.0, 1.25
"""What a parent must gain, and the factor by which one that enlarges the state must cut the cost."""
_SEARCHED = 30_000
"""The most steps on which a state variable's parents are compared."""


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """Counts of what followed each joint value of the parents, sorted by that value."""

    parents: tuple[Variable, ...]
    rows: np.ndarray
    """(entries,) joint values."""
    values: np.ndarray
    """(entries,) what followed, or UNCHANGED."""
    counts: np.ndarray


def learn_transitions(
    experience: Experience, grammar: Grammar, needed: tuple[State, ...]
) -> tuple[dict[State, Table], Table]:
    """Tables for `needed`, for their parents in turn while those fit, and for the ending."""
    tables: dict[State, Table] = {}
    _add_tables(tables, experience, grammar, needed)
    steps = np.flatnonzero(experience.usable)
    learner = _Learner(experience, grammar, tuple(tables), steps)
    ending = learner.table([experience.log.endings[steps]])
    _add_tables(tables, experience, grammar, states_of(*ending.parents))
    return tables, ending


def _add_tables(
    tables: dict[State, Table], experience: Experience, grammar: Grammar, needed: tuple[State, ...]
) -> None:
    steps = np.flatnonzero(experience.usable & ~experience.log.endings)
    states = states_of(*tables, *needed)
    while len(tables) < len(states):
        state = states[len(tables)]
        column = experience.column(state)
        ahead = column[steps + 1]
        codings = [ahead, np.where(ahead == column[steps], UNCHANGED, ahead)]
        # A latch that looks back is filled from the one that looks back less.
        looks_back = isinstance(state, Latch) and state.back
        extra = [dataclasses.replace(state, back=state.back - 1)] if looks_back else []
        learner = _Learner(experience, grammar, states, steps, *extra, searched=_SEARCHED)
        tables[state] = learner.table(codings)
        states = states_of(*states, *tables[state].parents)


class _Learner:
    def __init__(
        self,
        experience: Experience,
        grammar: Grammar,
        states: tuple[State, ...],
        steps: np.ndarray,
        *extra: Variable,
        searched: int | None = None,
    ) -> None:
        self._experience, self._states, self._steps = experience, states, steps
        self._candidates = [*dict.fromkeys([*states, *grammar.moves, REWARD, *grammar.signals, *extra])]
        self._stride = max(math.ceil(len(steps) / (searched or math.inf)), 1)
        sample = steps[:: self._stride]
        self._sampled = functools.cache(lambda variable: experience.column(variable)[sample])

    def table(self, codings: list[np.ndarray]) -> Table:
        """`codings` are ways to write what followed each step, of which the best is kept."""
        climbs = [self._climb(coding[:: self._stride].astype(np.int64) + 1) for coding in codings]
        best = min(range(len(codings)), key=lambda number: climbs[number][0])
        parents, experience = climbs[best][1], self._experience
        rows = experience.vocabulary.joint(parents, experience.column)
        rows, own = np.unique(np.broadcast_to(rows, len(experience))[self._steps], return_inverse=True)
        span = int(codings[best].max(initial=0)) + 2
        pairs, counts = np.unique(own * span + codings[best] + 1, return_counts=True)
        return Table(parents, rows[pairs // span], pairs % span - 1, counts)

    def _climb(self, values: np.ndarray) -> tuple[float, tuple[Variable, ...]]:
        overall = np.bincount(values, minlength=1) / max(len(values), 1)
        slots = 2 ** (4 * len(values)).bit_length()

        @functools.cache
        def cost(parents: tuple[Variable, ...]) -> float:
            if len(parents) > MAX_PARENTS or not fits(self._experience, (*self._states, *parents)):
                return math.inf
            rows = self._experience.vocabulary.joint(parents, self._sampled) + np.zeros_like(values)
            surprise = _surprise(rows, values, overall, np.zeros((slots, 2), np.int64))
            added = len(set(states_of(*parents)) - set(self._states))
            return (surprise + _NATS * len(parents)) * _PER_STATE**added

        best: tuple[Variable, ...] = ()
        while True:
            others = [each for each in self._candidates if each not in best]
            better = min([best, *((*best, each) for each in others)], key=cost)
            smaller = (tuple(each for each in better if each != dropped) for dropped in best)
            better = min([better, *smaller], key=cost)
            if better == best:
                return cost(best), best
            best = better


@compiled
def _surprise(rows: np.ndarray, values: np.ndarray, overall: np.ndarray, slots: np.ndarray) -> float:
    """-ln P(values | rows) under a Dirichlet for each row, with `overall` as its mean.

    The counts are in a hash table: `slots` is (a power of 2, 2), for a key and its count.
    """
    surprise, product, last = 0.0, 1.0, len(slots) - 1
    for step in range(len(rows)):
        for value in (values[step], len(overall)):  # the second counts the whole row
            key = rows[step] * (len(overall) + 1) + value + 1
            slot = (key * 0x2545F4914F6CDD1D >> 32) & last
            while slots[slot, 0] != key and slots[slot, 1] > 0:
                slot = (slot + 1) & last
            if value < len(overall):
                product *= slots[slot, 1] + _CONCENTRATION * overall[value]
            else:
                product /= slots[slot, 1] + _CONCENTRATION
            slots[slot, 0] = key
            slots[slot, 1] += 1
        if product < 1e-200:
            surprise -= math.log(product)
            product = 1.0
    return surprise - math.log(product)
