"""Unrolls a factored model over all its states, into the flat arrays that planning reads."""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from aigym_agents.general.beliefs import Process, appraise_all
from aigym_agents.general.model import Model
from aigym_agents.general.settings import GeneralSettings
from aigym_agents.general.transitions import UNCHANGED, Table, indices_of
from aigym_agents.general.variables import (
    ACTION,
    LAST_REWARD,
    REWARD,
    Latch,
    Signal,
    State,
    Variable,
)

MAX_EDGES = 2**21
"""Beyond this, each variable keeps only its likeliest next values."""
_NEGLIGIBLE = 1e-3
"""A reward less likely than this at the start of an episode is taken to move nothing."""
_TOLERANCE, _MOST_WORK = 1e-4, 10**9


class Unrolled(NamedTuple):
    process: Process
    offsets: list[list[int]]
    """For each state variable and value, what it adds to the number of the state."""
    visits: np.ndarray
    """The steps of training behind each of `process.rows`."""


class _Grid:
    """Gives any variable's values, in a shape that broadcasts to (states, actions, levels)."""

    def __init__(self, model: Model) -> None:
        self.model, vocabulary = model, model.vocabulary
        self.sizes = [len(values) for values in model.values.values()]
        self.shape = (math.prod(self.sizes), vocabulary.actions, len(vocabulary.levels))
        codes = np.indices(self.sizes).reshape(len(self.sizes), self.shape[0], 1, 1)
        self.codes = dict(zip(model.values, codes, strict=True))

    def __call__(self, variable: Variable) -> np.ndarray:
        if variable in (ACTION, REWARD):
            return np.indices(self.shape, sparse=True)[1 if variable == ACTION else 2]
        if isinstance(variable, Signal | Latch):
            return self.model.values[variable][self.codes[variable]]
        return self.model.vocabulary.derive(variable, self)

    def joint(self, variables: tuple[Variable, ...]) -> np.ndarray:
        return self.model.vocabulary.joint(variables, self) + np.zeros((1, 1, 1), int)

    def rows(self, variables: tuple[Variable, ...], known: np.ndarray) -> np.ndarray:
        """(states, actions, levels) indices into `known`, or its length for an unseen value."""
        joint = self.joint(variables)
        found = known.searchsorted(joint)
        found[np.append(known, -1)[found] != joint] = len(known)
        return np.broadcast_to(found, self.shape)

    def code_of(self, state: State) -> np.ndarray:
        """By value. One that training never showed counts as the commonest."""
        return indices_of(self.model.values[state], self.model.vocabulary.size(state))


def unroll(model: Model, settings: GeneralSettings) -> Unrolled:
    grid, priors, reward = _Grid(model), model.priors, model.reward
    joint = np.broadcast_to(grid.joint(reward.parents), (*grid.shape[:2], 1))
    _, first, cell = np.unique(joint.ravel(), return_index=True, return_inverse=True)
    cell = cell.reshape(grid.shape[:2])

    def by_cell(variables: tuple[Variable, ...]) -> np.ndarray:
        values = np.broadcast_to(grid.joint(variables), joint.shape).ravel()[first]
        return np.unique(values, return_inverse=True)[1]

    group = grid.rows(reward.grouped_by, priors.groups)[..., 0]
    chances = priors.means[group, 0]
    fan, edges = _fans(grid, chances >= _NEGLIGIBLE)
    rows, visits = _rows(grid, group, chances.argmax(axis=2))
    levels, cleared_by = model.vocabulary.levels, reward.cleared_by
    process = Process(
        cell=cell,
        pool=by_cell(reward.pooled_by),
        context=by_cell(reward.context),
        means=priors.means[group.ravel()[first]],
        concentrations=priors.concentrations[group.ravel()[first]],
        pooling=float(reward.pooling),
        rivals=reward.rivals,
        clearing=cleared_by.value if cleared_by and cleared_by.signal == LAST_REWARD else -1,
        utility=settings.preference * levels / (np.ptp(levels) or abs(levels[0]) or 1),
        curiosity=float(settings.novelty),
        discount=settings.discount,
        fan=fan,
        weight=settings.discount * (1 - _ending(grid)),
        starts=edges.indptr.astype(np.int64),
        targets=edges.indices.astype(np.int64),
        chances=edges.data,
        values=np.zeros(len(cell)),
        fan_values=np.zeros(edges.shape[0]),
        rows=rows,
    )
    # Kernels take their arguments' layout on trust.
    process = Process._make(np.ascontiguousarray(own) if np.ndim(own) else own for own in process)
    _solve(process, edges, chances)
    offsets = [
        (grid.code_of(state) * math.prod(grid.sizes[number + 1 :])).tolist()
        for number, state in enumerate(model.values)
    ]
    return Unrolled(process, offsets, visits)


def _totals(table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct rows, the index of each entry's, and their counts, with a 0 for the unseen."""
    known, own = np.unique(table.rows, return_inverse=True)
    return known, own, np.bincount(own, table.counts, len(known) + 1)


def _ending(grid: _Grid) -> np.ndarray:
    table = grid.model.ending
    known, own, totals = _totals(table)
    ended = np.bincount(own, table.counts * table.values, len(totals))
    return (ended / np.maximum(totals, 1))[grid.rows(table.parents, known)]


def _rows(grid: _Grid, group: np.ndarray, likeliest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row of each table that a step would most likely add to, and every row's count."""
    rows, visits = [group], [grid.model.priors.visits]
    for table in grid.model.transitions.values():
        known, _, totals = _totals(table)
        own = np.take_along_axis(grid.rows(table.parents, known), likeliest[..., None], 2)[..., 0]
        # Unseen rows must each have a count, or a visit to one would use up the novelty of all.
        joint = np.broadcast_to(grid.joint(table.parents), grid.shape)
        joint = np.take_along_axis(joint, likeliest[..., None], 2)[..., 0]
        _, first, distinct = np.unique(joint.ravel(), return_index=True, return_inverse=True)
        rows.append(sum(map(len, visits)) + distinct.reshape(group.shape))
        visits.append(totals[own.ravel()[first]])
    return np.stack(rows, axis=2), np.concatenate(visits).astype(float)


def _next_values(
    grid: _Grid, state: State, live: np.ndarray
) -> tuple[np.ndarray, sparse.csr_array]:
    """A matrix of distributions over the variable's next code, and the row that each step uses."""
    table, size = grid.model.transitions[state], len(grid.model.values[state])
    known, own, totals = _totals(table)
    moved = table.values != UNCHANGED
    entries = (
        (table.counts / totals[own])[moved],
        (own[moved], grid.code_of(state)[table.values[moved]]),
    )
    moves = sparse.csr_array(entries, shape=(len(totals), size))
    stays = np.append(np.bincount(own, table.counts * ~moved, len(known)) / totals[:-1], 1.0)
    row = np.where(live, grid.rows(table.parents, known), len(known))
    pairs, used = np.unique(
        (row * size + grid.codes[state] * (stays[row] > 0)).ravel(), return_inverse=True
    )
    row, code = np.divmod(pairs, size)
    kept = sparse.csr_array((stays[row], (np.arange(len(row)), code)), shape=(len(row), size))
    matrix = moves[row] + kept
    matrix.eliminate_zeros()
    # Rows that are sure of the same value are one distribution.
    same = np.where(np.diff(matrix.indptr) == 1, matrix.indices[matrix.indptr[:-1]], size + pairs)
    _, first, merged = np.unique(same, return_index=True, return_inverse=True)
    return merged[used], matrix[first]


def _fans(grid: _Grid, live: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    """The distinct distributions over the next state, and the one that each step uses."""
    parts = [_next_values(grid, state, live) for state in grid.model.values]
    fan, first = np.zeros(math.prod(grid.shape), int), np.zeros(1, int)
    for used, matrix in parts:
        _, first, fan = np.unique(fan * matrix.shape[0] + used, True, True)
    widths = np.array([np.diff(matrix.indptr)[used[first]] for used, matrix in parts], int)
    widest = int(widths.max(initial=1))
    while widest > 1 and np.minimum(widths, widest).prod(axis=0).sum() > MAX_EDGES:
        widest //= 2
    factors = [_likeliest(matrix, widest)[used[first]] for used, matrix in parts]
    edges = functools.reduce(_row_products, factors, sparse.csr_array(np.ones((len(first), 1))))
    step, ahead, counts = grid.model.exceptions.T
    steps, own = np.unique(step, return_inverse=True)
    chances = counts / np.bincount(own, counts)[own]
    excepted = sparse.csr_array((chances, (own, ahead)), shape=(len(steps), edges.shape[1]))
    fan[steps] = edges.shape[0] + np.arange(len(steps))
    return fan.reshape(grid.shape), sparse.vstack([edges, excepted], "csr")


def _likeliest(matrix: sparse.csr_array, width: int) -> sparse.csr_array:
    """Keeps the `width` largest entries of each row, and normalises them."""
    row = matrix.tocoo().row
    order = np.lexsort((-matrix.data, row))
    kept = order[np.arange(len(row)) - matrix.indptr[row] < width]
    row, chances = row[kept], matrix.data[kept]
    chances = chances / np.bincount(row, chances)[row]
    return sparse.csr_array((chances, (row, matrix.indices[kept])), shape=matrix.shape)


def _row_products(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """The Kronecker product of each row with its fellow."""
    outer = left.tocoo()
    inner = right[outer.row].tocoo()
    columns = outer.col[inner.row].astype(np.int64) * right.shape[1] + inner.col
    entries = outer.data[inner.row] * inner.data, (outer.row[inner.row], columns)
    return sparse.csr_array(entries, shape=(left.shape[0], left.shape[1] * right.shape[1]))


def _solve(process: Process, edges: sparse.csr_array, chances: np.ndarray) -> None:
    """Fills in the values of an agent that has counted nothing, by value iteration."""
    states, actions, levels = chances.shape
    gains = appraise_all(process)[1][process.cell].T
    choice = np.repeat(np.arange(actions * states).reshape(actions, states).T, levels)
    entries = (chances * process.weight).ravel(), (choice, process.fan.ravel())
    leads = sparse.csr_array(entries, shape=(actions * states, edges.shape[0]))
    for _ in range(min(_MOST_WORK // (leads.nnz + edges.nnz), 20_000)):
        process.fan_values[:] = edges @ process.values
        values = (gains + (leads @ process.fan_values).reshape(gains.shape)).max(axis=0)
        change = np.abs(values - process.values).max()
        process.values[:] = values
        if change < _TOLERANCE:
            break
