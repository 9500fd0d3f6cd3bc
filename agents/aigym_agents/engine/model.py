"""A generative model, checked once. Axes are in pymdp's order."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aigym.errors import UsageError, unknown
from aigym.settings import checked

MAX_STATES = 2**20
MAX_POLICIES = 2**20
_TOLERANCE = 1e-5  # admits arrays that were normalised in single precision


@dataclasses.dataclass(frozen=True)
class Dirichlet:
    """Prior counts, in place of an array of probabilities that is to be learnt."""

    counts: ArrayLike


Array = ArrayLike | Dirichlet


class Model:
    """Hidden states are the product of several factors, and emit an outcome in each modality.

    A[m] is (outcome, *parent factors). `A_dependencies[m]` lists the parents; by default, all.
    B[f] is (next, previous, control), or (next, previous) for a factor that no action moves.
    C[m] is (outcome,) or (time, outcome): utilities, whose last row holds from then on.
    D[f] is (state,): the prior at the start of a trial.
    E is (policy,): habits, with policies in the order of `itertools.product`.
    `actions` is (action, factor): the controls that each action applies; by default, every mix.

    None stands for a flat C[m], D[f] or E.
    """

    def __init__(
        self,
        A: Sequence[Array],
        B: Sequence[Array],
        C: Sequence[ArrayLike | None] | None = None,
        D: Sequence[Array | None] | None = None,
        E: ArrayLike | None = None,
        *,
        A_dependencies: Sequence[Sequence[int]] | None = None,
        actions: ArrayLike | None = None,
    ) -> None:
        self.learnt: set[tuple[str, int]] = set()
        self.B = [np.atleast_3d(array) for array in self._distributions("B", _listed("B", B))]
        self.states = tuple(len(array) for array in self.B)
        for factor, array in enumerate(self.B):
            require_shape(f"B[{factor}]", array, (len(array), len(array), array.shape[-1]))
        refuse_above(MAX_STATES, math.prod(self.states), "joint states")

        self.A = self._distributions("A", _listed("A", A))
        self.outcomes = tuple(len(array) for array in self.A)
        self.A_dependencies = [
            self._parents(modality, parents)
            for modality, parents in enumerate(_listed("A_dependencies", A_dependencies, self.A))
        ]

        priors = zip(_listed("D", D, self.B), self.states, strict=True)
        self.D = self._distributions("D", [np.ones(n) / n if d is None else d for d, n in priors])
        for factor, array in enumerate(self.D):
            require_shape(f"D[{factor}]", array, (self.states[factor],))
        self.C = [self.checked_utilities(*pair) for pair in enumerate(_listed("C", C, self.A))]
        self.E = None if E is None else checked_probabilities("E", E)
        self.actions = self._actions(actions)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Model":
        return self

    def array(self, letter: str, index: int) -> np.ndarray:
        arrays = {"A": self.A, "B": self.B, "D": self.D}
        if letter not in arrays:
            raise unknown("array", letter, arrays)
        last = len(arrays[letter]) - 1
        return arrays[letter][checked(f"The index into {letter}", index, int, (0, last))]

    def prior_counts(self, letter: str, index: int) -> np.ndarray:
        array = self.array(letter, index)
        if (letter, index) not in self.learnt:
            raise UsageError(f"{letter}[{index}] has no counts: give it as Dirichlet(counts).")
        return array

    def checked_utilities(self, modality: int, utilities: ArrayLike | None) -> np.ndarray:
        """(time, outcome)"""
        outcomes = len(self.array("A", modality))
        array = _numbers(f"C[{modality}]", np.zeros(outcomes) if utilities is None else utilities)
        require_shape(f"C[{modality}]", array, (*array.shape[:-1][:1], outcomes))
        return np.atleast_2d(array)

    def _distributions(self, letter: str, arrays: list[Any]) -> list[np.ndarray]:
        result = []
        for index, array in enumerate(arrays):
            if isinstance(array, Dirichlet):
                self.learnt.add((letter, index))
                result.append(checked_counts(f"{letter}[{index}]", array.counts))
            else:
                result.append(checked_probabilities(f"{letter}[{index}]", array))
        return result

    def _parents(self, modality: int, given: Sequence[int] | None) -> tuple[int, ...]:
        name, factors = f"A_dependencies[{modality}]", range(len(self.B))
        parents = tuple(
            checked(f"A factor in {name}", factor, int, (0, factors[-1]))
            for factor in (factors if given is None else _listed(name, given))
        )
        if len(set(parents)) < len(parents):
            raise UsageError(f"{name} names a factor twice: {list(parents)}.")
        shape = (self.outcomes[modality], *(self.states[factor] for factor in parents))
        require_shape(f"A[{modality}]", self.A[modality], shape)
        return parents

    def _actions(self, given: ArrayLike | None) -> np.ndarray:
        controls = [array.shape[2] for array in self.B]
        if given is None:
            refuse_above(MAX_POLICIES, math.prod(controls), "actions")
            return np.array(list(itertools.product(*map(range, controls))))
        table = _numbers("actions", given)
        require_shape("actions", table, (len(table), len(controls)))
        wrong = (table < 0) | (table >= controls) | (table % 1 != 0)
        _refuse("actions", table, wrong, "which is no control of that factor's B")
        return table.astype(int)


def refuse_above(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise UsageError(f"{count:,} {what} are too many. The limit is {limit:,}.")


def require_shape(name: str, array: np.ndarray, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise UsageError(f"{name} has shape {array.shape}, but the model needs {shape}.")


def checked_weights(name: str, values: Any) -> np.ndarray:
    array = _numbers(name, values)
    _refuse(name, array, array < 0, "but cannot be negative")
    return array


def checked_counts(name: str, values: ArrayLike) -> np.ndarray:
    array = checked_weights(name, values)
    totals = array.sum(axis=0)
    _refuse(name, totals, totals == 0, "but needs a count above zero", columns=True)
    return array


def checked_probabilities(name: str, values: ArrayLike) -> np.ndarray:
    array = checked_weights(name, values)
    totals = array.sum(axis=0)
    _refuse(name, totals, abs(totals - 1) > _TOLERANCE, "not to 1", columns=True)
    return array


def _numbers(name: str, values: Any) -> np.ndarray:
    try:
        array = np.array(values, float)
    except (TypeError, ValueError):
        raise UsageError(f"{name} must be a rectangular array of numbers.") from None
    if array.ndim == 0 or array.size == 0:
        raise UsageError(f"{name} must be an array of numbers, not {values!r}.")
    _refuse(name, array, ~np.isfinite(array), "but must be finite")
    array.flags.writeable = False
    return array


def _refuse(
    name: str, values: np.ndarray, wrong: np.ndarray, why: str, columns: bool = False
) -> None:
    """Names the first entry, or column total, that is `wrong`."""
    if wrong.any():
        index = tuple(np.argwhere(wrong)[0])
        place = ", ".join([":"] * columns + list(map(str, index)))
        verb = "sums to" if columns else "is"
        raise UsageError(f"{name}[{place}] {verb} {values[index]:.6g}, {why}.")


def _listed(name: str, given: Any, like: list[np.ndarray] | None = None) -> list[Any]:
    if given is None and like is not None:
        return [None] * len(like)
    object_array = isinstance(given, np.ndarray) and given.dtype == object  # as in pymdp.legacy
    if not (isinstance(given, list | tuple | range) or object_array) or len(given) == 0:
        raise UsageError(f"{name} must be a list, even if it has only one item.")
    if like is not None and len(given) != len(like):
        raise UsageError(f"{name} has {len(given)} items, but the model needs {len(like)}.")
    return list(given)
