"""What was observed, and its likelihood under a column of A.

An event is a row of whole numbers: the action that led to a step, then each modality's outcome.
Where an outcome is a vector, the event says of which kind, and the vector lies in a second row.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aigym.errors import UsageError
from aigym.jit import Record, jitable
from aigym_agents.checks import (
    checked_counts,
    checked_index,
    checked_probabilities,
    require_shape,
)
from aigym_agents.engine.tables import Tables

START, STAY = -1, -2
"""In place of the action: begin from D, or from the belief as it stands."""
MISSING, SOFT, WEIGHED = -1, -2, -3
"""In place of an outcome: none, a vector of probabilities, or a `Likelihood`."""

FLOOR = float(np.finfo(float).eps)
"""Stands for a zero of A wherever its logarithm is averaged. It is pymdp's."""

_LISTS = (list, tuple)


@dataclasses.dataclass(frozen=True)
class Likelihood:
    """In place of an outcome that was seen only indirectly: (outcome,), P(what was seen | each)."""

    weights: ArrayLike


Outcomes = Sequence[int | ArrayLike | Likelihood | None]
"""One for each modality: an index, probabilities, a `Likelihood`, or None if nothing was seen."""


def encode(
    action: int, outcomes: Any, sizes: tuple[int, ...]
) -> tuple[list[int], np.ndarray | None]:
    """The event, and (all outcomes,) its vectors if it has any."""
    is_list = isinstance(outcomes, _LISTS) or np.ndim(outcomes) > 0
    if not is_list or len(outcomes) != len(sizes):
        raise UsageError(f"Give a list of {len(sizes)} outcomes, not {outcomes!r}.")
    event, vectors = [action], None
    for modality, outcome in enumerate(outcomes):
        if outcome is None:
            outcome = MISSING
        elif type(outcome) is not int or not 0 <= outcome < sizes[modality]:
            size = sizes[modality]
            outcome, vector = checked_outcome(modality, outcome, size)
            if vector is not None:
                vectors = np.zeros(sum(sizes)) if vectors is None else vectors
                vectors[sum(sizes[:modality]) :][:size] = vector
        event.append(outcome)
    return event, vectors


def checked_outcome(modality: int, outcome: Any, size: int) -> tuple[int, np.ndarray | None]:
    """Its code in an event, and its vector if it needs one."""
    if isinstance(outcome, Likelihood):
        name = f"The likelihood in modality {modality}"
        kind, vector = WEIGHED, checked_counts(name, outcome.weights)
    elif isinstance(outcome, _LISTS) or getattr(outcome, "ndim", 0) > 0:
        name = f"The soft outcome in modality {modality}"
        kind, vector = SOFT, checked_probabilities(name, outcome)
    else:
        return checked_index(f"The outcome in modality {modality}", outcome, size), None
    require_shape(name, vector, (size,))
    if kind == SOFT and np.count_nonzero(vector) == 1:
        return int(vector.argmax()), None
    return kind, vector


@jitable
def vector_likelihood(means: np.ndarray, column: Record, outcome: int, vector: np.ndarray) -> float:
    """Of probabilities q, exp Σ q ln A, as in pymdp. Of a `Likelihood` L, Σ L A."""
    total = 0.0
    for row in range(column.rows):
        if vector[row] > 0:
            mean = means[column.start + row]
            total += vector[row] * (math.log(max(mean, FLOOR)) if outcome == SOFT else mean)
    return math.exp(total) if outcome == SOFT else total


@jitable
def weigh_columns(
    tables: Tables, link: Record, outcome: int, vectors: np.ndarray, out: np.ndarray
) -> None:
    """The likelihood of an outcome under each column of a link's A."""
    columns, vector = tables.columns[link.first_column :], vectors[link.first_outcome :]
    for index in range(len(out)):
        if outcome >= 0:
            out[index] = tables.means[np.uint64(columns[index].start + outcome)]
        else:
            out[index] = vector_likelihood(tables.means, columns[index], outcome, vector)
