"""Finds states that a model cannot tell apart, and so can never learn different things about."""

import warnings

import numpy as np

from aigym_agents.engine.model import Model

_DIGITS = 12
_ROUNDS = 32
"""A model whose states are still parting after this many is taken to have no twins."""


class SymmetryWarning(UserWarning):
    """Some states will stay equally probable whatever happens, and will gain the same counts."""


def warn_of_symmetry(model: Model) -> None:
    """Names the first factor whose twin states a learnt A was meant to tell apart."""
    learnt = [m for m in range(len(model.A)) if ("A", m) in model.learnt]
    for factor, modality in {f: m for m in learnt[::-1] for f in model.A_dependencies[m]}.items():
        kinds = _kinds(model, factor)
        twins = np.flatnonzero(kinds == np.bincount(kinds).argmax()).tolist()
        if len(twins) > 1:
            some = "All states" if len(twins) == len(kinds) else f"States {twins[:8]}"
            warnings.warn(
                f"{some} of factor {factor} are symmetric: A, B and D treat them alike, so "
                f"A[{modality}] can never learn to tell them apart. To break the symmetry, add a "
                f"little noise to its counts, or give D[{factor}] a known first state.",
                SymmetryWarning,
                stacklevel=3,
            )
            return


def _kinds(model: Model, factor: int) -> np.ndarray:
    """(states,): a number that twins share.

    States start apart if D or any array that they are a parent of differs. They then part if they
    lead to, or are reached from, different kinds, until no more do.
    """
    rng = np.random.default_rng(0)

    def summary(array: np.ndarray, axis: int) -> np.ndarray:
        """One number for each slice, which differs if the slices do."""
        slices = np.moveaxis(array / array.max(), axis, 0).reshape(array.shape[axis], -1)
        return (slices @ rng.random(slices.shape[1]) / slices.shape[1]).round(_DIGITS)

    others = [f for f in range(len(model.B)) if f != factor]
    arrays = list(zip(model.A, model.A_dependencies, strict=True))
    arrays += [(model.B[f], model.B_dependencies[f]) for f in others]
    marks = [summary(a, 1 + parents.index(factor)) for a, parents in arrays if factor in parents]
    moves, parents = model.B[factor], model.B_dependencies[factor]
    kinds = _numbered([summary(model.D[factor], 0), *marks])
    for _ in range(_ROUNDS if kinds.max() + 1 < len(kinds) else 0):
        if factor in parents:
            own = np.moveaxis(moves, 1 + parents.index(factor), 1)
            weights = rng.uniform(1, 2, len(kinds))[kinds]
            marks = [summary(np.tensordot(weights, own, (0, axis)), 0) for axis in (0, 1)]
        else:
            marks = [summary(moves, 0)]
        coarser, kinds = kinds, _numbered([kinds, *marks])
        if kinds.max() == coarser.max():
            return kinds
    return np.arange(len(kinds))


def _numbered(marks: list[np.ndarray]) -> np.ndarray:
    return np.unique(np.column_stack(marks), axis=0, return_inverse=True)[1].ravel()
