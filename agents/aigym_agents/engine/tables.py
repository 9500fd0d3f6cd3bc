"""A model's numbers, as flat tables for the kernels.

Every distribution, whether in A, B or D, is a column in one store. A column knows the span of its
entries that are not zero, so a sparse model costs little.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from aigym.jit import Record, compiled, inlined, jitable, specialised
from aigym_agents.engine.layout import Layout
from aigym_agents.maths import digamma_excess, entropy, normalise

NOVELTIES = ("off", "spm", "pymdp")
_SPM = NOVELTIES.index("spm")
_LEAST_COUNT = 1e-100
"""Smaller counts are no more novel than this, so that novelty stays finite."""


def records(*integers: str, **others: Any) -> np.dtype:
    """A record type. Kernels take records, as each separate array adds to the cost of a call."""
    return np.dtype([(name, np.int64) for name in integers] + list(others.items()))


_COLUMN = records("start", "rows", "low", "high", "stale")
_MEMO = records(count=float, logarithm=float, potential=float)


class Tables(NamedTuple):
    formula: int
    """Of novelty: an index into NOVELTIES."""
    columns: np.ndarray
    entropies: np.ndarray
    """(columns,)"""
    means: np.ndarray
    """(entries,)"""
    counts: np.ndarray
    """(learnt entries,) like the next two. They are the first of the entries."""
    novelties: np.ndarray
    memos: np.ndarray
    """The costly functions of each count. An observation changes only one count of a column."""


def kernel(function: Any) -> Any:
    """Compiles without reference counts, which would cost more than a sparse step's arithmetic.

    So would looking up the arguments' types. A kernel therefore cannot allocate, and its callers
    must always pass the same types, with contiguous arrays.
    """
    dispatcher, entry = compiled(function, _nrt=False, error_model="numpy"), None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry
        entry = entry or specialised(dispatcher, *arguments)
        return entry(*arguments)

    return call


def tabulate(layout: Layout, novelty: str) -> Tables:
    arrays = layout.arrays.values()
    heights = np.repeat([len(a) for a in arrays], [a.size // len(a) for a in arrays])
    columns = np.zeros(len(heights), _COLUMN)
    columns["start"], columns["rows"], columns["stale"] = heights.cumsum() - heights, heights, True
    means = np.concatenate([array.ravel("F") for array in arrays])
    learnt = sum(array.size for key, array in layout.arrays.items() if key in layout.model.learnt)
    counts, memos = means[:learnt].copy(), np.zeros(learnt, _MEMO)
    formula, entropies = NOVELTIES.index(novelty), np.zeros(len(columns))
    tables = Tables(formula, columns, entropies, means, counts, np.zeros(learnt), memos)
    refresh(tables)
    return tables


@jitable
def novelty_potential(count: float, formula: int) -> float:
    """What one more count would teach (equation 2.2) is this of the count, less this of the total.

    pymdp's is the exact divergence between the two Dirichlets, and SPM's its leading term.
    """
    if formula == _SPM:
        return 0.5 / max(count, _LEAST_COUNT)
    return digamma_excess(count) if formula else 0.0


@inlined
def _refresh_learnt(tables: Tables, column: Record) -> float:
    """Sets a column's means and novelties, and returns its entropy."""
    low, high = column.start, column.start + column.rows
    counts, means, memos = tables.counts[low:high], tables.means[low:high], tables.memos[low:high]
    novelties, total = tables.novelties[low:high], normalise(counts, means)
    log_total, ambiguity = math.log(total), 0.0
    potential = novelty_potential(total, tables.formula)
    for row in range(len(counts)):
        count, memo = counts[row], memos[row]
        novelties[row] = 0.0
        if count > 0:
            if count != memo.count:
                memo.count, memo.logarithm = count, math.log(count)
                memo.potential = novelty_potential(count, tables.formula)
            ambiguity += means[row] * (log_total - memo.logarithm)
            novelties[row] = memo.potential - potential
    return ambiguity


@kernel
def refresh(tables: Tables) -> None:
    """Works out all that follows from the counts of the stale columns (equation 4)."""
    for index in range(len(tables.columns)):
        column = tables.columns[index]
        if not column.stale:
            continue
        weights = tables.means[column.start : column.start + column.rows]
        if column.start < len(tables.counts):
            tables.entropies[index] = _refresh_learnt(tables, column)
            weights = tables.counts[column.start : column.start + column.rows]
        else:
            normalise(weights, weights)
            tables.entropies[index] = entropy(weights)
        low, high = 0, len(weights)
        while low < high and weights[low] == 0:
            low += 1
        while low < high and weights[high - 1] == 0:
            high -= 1
        column.low, column.high, column.stale = low, high, 0
