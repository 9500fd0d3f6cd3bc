"""How each state variable moves, and when episodes end: tables whose parents evidence picks."""

import dataclasses
import functools
import math

import numpy as np

from aigym.jit import compiled
from aigym_agents.general.experience import Experience
from aigym_agents.general.grammar import Grammar
from aigym_agents.general.search import fits
from aigym_agents.general.variables import ACTION, REWARD, State, Variable, states_of

UNCHANGED = -1
_CONCENTRATION = 0.3
_NATS, _PER_STATE = 8.0, 1.25
"""What a parent must gain, and by what factor one that enlarges the state must cut the cost."""
_MOST_PARENTS = 5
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
        learner = _Learner(experience, grammar, states, steps, _SEARCHED)
        tables[state] = learner.table(_codings(experience.column(state), steps))
        states = states_of(*states, *tables[state].parents)


def learn_exceptions(
    experience: Experience, tables: dict[State, Table], values: dict[State, np.ndarray]
) -> np.ndarray:
    """The steps that the tables clearly mispredict, as where variables move together.

    A plan would seek out such errors, so there it uses the counts of the whole next state.

    Args:
        tables: from `learn_transitions`.
        values: those of each state variable. A state's number has their indices as its digits.

    Returns:
        (entries, 3): an index into the flat (states, actions, levels), a next state, and a count.
    """
    steps = np.flatnonzero(experience.usable & ~experience.log.endings)
    vocabulary, state, size = experience.vocabulary, np.zeros(len(experience), int), 1
    surprise = np.zeros(len(steps))
    for variable, table in tables.items():
        column, own = experience.column(variable), values[variable]
        state, size = (
            state * len(own) + indices_of(own, vocabulary.size(variable))[column],
            size * len(own),
        )
        rows = np.broadcast_to(vocabulary.joint(table.parents, experience.column), len(experience))
        ahead = _codings(column, steps)[int((table.values == UNCHANGED).any())]
        surprise += _tally(rows[steps], ahead)[-1]
    flat = state * vocabulary.actions * len(vocabulary.levels)
    flat = (flat + vocabulary.joint((ACTION, REWARD), experience.column))[steps]
    rows, ahead, counts, least = _tally(flat, state[steps + 1])
    _, entry, widths = np.unique(rows, return_inverse=True, return_counts=True)
    _, step, totals = np.unique(flat, return_inverse=True, return_counts=True)
    clear = np.bincount(step, surprise - least) > _NATS + widths * np.log(totals) / 2
    return np.stack([rows, ahead, counts], axis=1)[clear[entry]]


def _codings(column: np.ndarray, steps: np.ndarray) -> list[np.ndarray]:
    """Two ways to write a variable's next values."""
    ahead = column[steps + 1]
    return [ahead, np.where(ahead == column[steps], UNCHANGED, ahead)]


def _tally(rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct (row, value) pairs, their counts, and -ln of each step's share of its row."""
    known, row, totals = np.unique(rows, return_inverse=True, return_counts=True)
    span = int(values.max(initial=0)) + 2
    pairs, pair, counts = np.unique(
        row * span + values + 1, return_inverse=True, return_counts=True
    )
    return known[pairs // span], pairs % span - 1, counts, np.log(totals[row] / counts[pair])


def indices_of(values: np.ndarray, size: int) -> np.ndarray:
    """(size,) each possible value's index in `values`, or 0 for one that is not there."""
    indices = np.zeros(size, int)
    indices[values] = np.arange(len(values))
    return indices


class _Learner:
    def __init__(
        self,
        experience: Experience,
        grammar: Grammar,
        states: tuple[State, ...],
        steps: np.ndarray,
        searched: int | None = None,
    ) -> None:
        self._experience, self._states, self._steps = experience, states, steps
        self._candidates = [*dict.fromkeys([*states, *grammar.moves, REWARD, *grammar.signals])]
        self._stride = max(math.ceil(len(steps) / (searched or math.inf)), 1)
        sample = steps[:: self._stride]
        self._sampled = functools.cache(lambda variable: experience.column(variable)[sample])

    def table(self, codings: list[np.ndarray]) -> Table:
        """`codings` are ways to write what followed each step, of which the best is kept."""
        climbs = [self._climb(coding[:: self._stride].astype(np.int64) + 1) for coding in codings]
        best = min(range(len(codings)), key=lambda number: climbs[number][0])
        parents, experience = climbs[best][1], self._experience
        rows = experience.vocabulary.joint(parents, experience.column)
        rows = np.broadcast_to(rows, len(experience))[self._steps]
        return Table(parents, *_tally(rows, codings[best])[:3])

    def _climb(self, values: np.ndarray) -> tuple[float, tuple[Variable, ...]]:
        overall = np.bincount(values, minlength=1) / max(len(values), 1)
        slots = 2 ** (4 * len(values)).bit_length()

        @functools.cache
        def cost(parents: tuple[Variable, ...]) -> float:
            if len(parents) > _MOST_PARENTS or not fits(
                self._experience, (*self._states, *parents)
            ):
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
def _surprise(
    rows: np.ndarray, values: np.ndarray, overall: np.ndarray, slots: np.ndarray
) -> float:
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
