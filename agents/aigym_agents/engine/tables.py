"""A model as flat tables for the kernels.

Every distribution, whether in A, B or D, is a column in one store. A column knows the span of its
entries that are not zero, and so does a belief, so a sparse model costs little.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from aigym.jit import compiled, jitable
from aigym_agents.engine.model import Model, refuse_above
from aigym_agents.maths import digamma, entropy, normalise

MAX_BELIEFS = 2**27
NOVELTIES = ("off", "spm", "pymdp")
_SPM = NOVELTIES.index("spm")

_ARRAY = np.dtype(
    [(name, np.int64) for name in ("rows", "first_column", "stride", "learnt", "novelty")]
)
_COLUMN = np.dtype(
    [(name, np.int64) for name in ("array", "start", "low", "high", "stale")] + [("entropy", float)]
)


class Tables(NamedTuple):
    modalities: int
    arrays: np.ndarray
    """A record for each A, then each B, then each D."""
    columns: np.ndarray
    counts: np.ndarray
    """(entries,) like the next two. A fixed array's counts are its probabilities."""
    means: np.ndarray
    novelties: np.ndarray
    column_of: np.ndarray
    """(each A and B, joint states). In a B, the column under control 0."""
    moving: np.ndarray
    """The B that can change a belief, as indices into `arrays`."""
    shifts: np.ndarray
    """(actions, moving): how many columns past control 0 an action's control lies."""
    beliefs: np.ndarray
    """(rows, joint states): working space, zero outside `spans`."""
    spans: np.ndarray
    sums: np.ndarray
    """(2, most rows of any array): working space, zero between uses."""


def kernel(function: Any) -> Any:
    """Compiles without reference counts, which would cost more than a sparse step's arithmetic.

    Such a kernel cannot allocate.
    """
    return compiled(function, _nrt=False, error_model="numpy")


def keys(model: Model) -> list[tuple[str, int]]:
    """The order of `Tables.arrays`."""
    lengths = {"A": len(model.A), "B": len(model.B), "D": len(model.D)}
    return [(letter, index) for letter, length in lengths.items() for index in range(length)]


def tabulate(model: Model, depth: int, novelty: str) -> Tables:
    modalities, states = len(model.A), math.prod(model.states)
    moving = [factor for factor in range(len(model.B)) if _moves(model, factor)]
    rows = 1 + depth * len(moving)
    refuse_above(MAX_BELIEFS, rows * states, "beliefs (joint states × depth × moving factors)")

    sources = [model.array(*key) for key in keys(model)]
    widths = [source.size // len(source) for source in sources]
    arrays = np.zeros(len(sources), _ARRAY)
    arrays["rows"] = [len(source) for source in sources]
    arrays["first_column"] = np.cumsum(widths) - widths
    arrays["learnt"] = [key in model.learnt for key in keys(model)]
    arrays["novelty"] = arrays["learnt"] * NOVELTIES.index(novelty)
    arrays["stride"][modalities:] = np.tile(states // np.cumprod(model.states), 2)

    columns = np.zeros(sum(widths), _COLUMN)
    columns["array"] = np.repeat(np.arange(len(sources)), widths)
    heights = np.repeat(arrays["rows"], widths)
    columns["start"] = np.cumsum(heights) - heights
    columns["stale"] = True

    levels = np.indices(model.states, sparse=True)
    column_of = np.empty((modalities + len(levels), *model.states), np.int32)
    for index, parents in enumerate([*model.A_dependencies, *((f,) for f in range(len(levels)))]):
        sizes = [model.states[factor] for factor in parents]
        offsets = np.ravel_multi_index([levels[factor] for factor in parents], sizes, order="F")
        column_of[index] = arrays["first_column"][index] + offsets

    counts = np.concatenate([source.ravel("F") for source in sources])
    tables = Tables(
        modalities,
        arrays,
        columns,
        counts,
        means=np.zeros_like(counts),
        novelties=np.zeros_like(counts),
        column_of=column_of.reshape(-1, states),
        moving=modalities + np.array(moving, int),
        shifts=np.ascontiguousarray((model.actions * model.states)[:, moving]),
        beliefs=np.zeros((rows, states)),
        spans=np.zeros((rows, 2), int),
        sums=np.zeros((2, heights.max())),
    )
    refresh(tables)
    return tables


def _moves(model: Model, factor: int) -> bool:
    array = model.B[factor]
    return ("B", factor) in model.learnt or not (array == np.eye(len(array))[..., None]).all()


@jitable
def novelty_weight(count: float, total: float, formula: int) -> float:
    """What one more count would teach: the novelty of equation 2.2.

    pymdp's is the exact divergence between the two Dirichlets, and SPM's its leading term.
    """
    if formula == _SPM:
        return (1 / count - 1 / total) / 2
    return math.log(total / count) + digamma(count + 1) - digamma(total + 1)


@kernel
def refresh(tables: Tables) -> None:
    """Works out all that follows from the counts of the stale columns (equation 4)."""
    for index in range(len(tables.columns)):
        column = tables.columns[index]
        if not column.stale:
            continue
        array, start = tables.arrays[column.array], column.start
        means = tables.means[start : start + array.rows]
        total = normalise(tables.counts[start : start + array.rows], means)
        column.stale, column.entropy = 0, entropy(means)
        column.low, column.high = array.rows, 0
        for row in range(array.rows):
            count, weight = tables.counts[start + row], 0.0
            if count > 0:
                column.low, column.high = min(column.low, row), row + 1
                if array.novelty:
                    weight = novelty_weight(count, total, array.novelty)
            tables.novelties[start + row] = weight
