"""Which factors are held jointly, and where each lies in a belief.

A group is a set of factors that some chain of A and B couples, so groups stay independent whatever
is observed. A cluster is a set of factors with one joint distribution: a whole group under exact
inference, and one factor under mean field. A belief is the clusters' distributions end to end, each
with its first factor varying fastest.
"""

import functools
import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from aigym_agents.checks import MAX_BELIEFS, MAX_STATES, refuse_above
from aigym_agents.engine.model import Key, Model

Cluster = tuple[int, ...]
USE_MEAN_FIELD = "Engine(model, mean_field=True) keeps them apart, at some cost in accuracy."


class Layout:
    def __init__(self, model: Model, mean_field: bool) -> None:
        self.model = model
        self.arrays: dict[Key, np.ndarray] = {}
        """Every A, B and D, less the axes that it ignores. The learnt ones come first."""
        self.parents: dict[Key, tuple[int, ...]] = {}
        """The factors of the axes that remain. A D counts as its own factor's."""
        keys = [(letter, n) for letter in "ABD" for n in range(len(getattr(model, letter)))]
        for key in sorted(keys, key=lambda key: key not in model.learnt):
            self.arrays[key], self.parents[key] = _without_idle_axes(model, key)
        entries = starts(array.size for array in self.arrays.values())
        self.first_entries = dict(zip(self.arrays, entries, strict=True))
        """Where each array begins, when all are laid end to end."""

        self.groups: list[list[Cluster]] = [
            [(factor,) for factor in group] if mean_field else [group] for group in self._coupled()
        ]
        self.clusters = [cluster for group in self.groups for cluster in group]
        sizes = [math.prod(model.sizes(cluster)) for cluster in self.clusters]
        for cluster, size in zip(self.clusters, sizes, strict=True):
            what = f"joint states of the coupled factors {list(cluster)}"
            refuse_above(MAX_STATES, size, what, USE_MEAN_FIELD)
        self.size = sum(sizes)
        self.bounds = [*starts(sizes), self.size]
        self.cluster_of = {f: n for n, cluster in enumerate(self.clusters) for f in cluster}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Layout":
        return self

    def part(self, store: np.ndarray, key: Key) -> np.ndarray:
        """One array's view of a flat store, such as the counts."""
        array, start = self.arrays[key], self.first_entries[key]
        return store[start : start + array.size].reshape(array.shape, order="F")

    def view(self, belief: np.ndarray, cluster: int) -> np.ndarray:
        """One cluster's part of a belief, with an axis for each of its factors."""
        part = belief[self.bounds[cluster] : self.bounds[cluster + 1]]
        return part.reshape(self.model.sizes(self.clusters[cluster]), order="F")

    def marginal(self, belief: np.ndarray, factor: int) -> np.ndarray:
        """(states,)"""
        cluster = self.cluster_of[factor]
        others = (axis for axis, other in enumerate(self.clusters[cluster]) if other != factor)
        return self.view(belief, cluster).sum(axis=tuple(others))

    def joint(self, belief: np.ndarray) -> np.ndarray:
        """With an axis for each factor."""
        count = math.prod(self.model.states)
        refuse_above(MAX_BELIEFS, count, "joint states", "Ask for one factor at a time.")
        views = (self.view(belief, cluster) for cluster in range(len(self.clusters)))
        product = functools.reduce(np.multiply.outer, views)
        return product.transpose(np.argsort(np.concatenate(self.clusters))).copy()

    def independent(self, marginals: Sequence[np.ndarray]) -> np.ndarray:
        """The belief under which the factors are independent, with these marginals."""
        joints = (
            functools.reduce(np.outer, [marginals[f] for f in c[::-1]]) for c in self.clusters
        )
        return np.concatenate([joint.ravel() for joint in joints])

    def forget(self, belief: np.ndarray, factors: Collection[int]) -> None:
        """Makes these factors uniform, in place."""
        for index, cluster in enumerate(self.clusters):
            view = self.view(belief, index)
            axes = tuple(axis for axis, factor in enumerate(cluster) if factor in factors)
            view[...] = view.mean(axis=axes, keepdims=True)

    def _coupled(self) -> list[Cluster]:
        group_of = {factor: {factor} for factor in range(len(self.model.B))}
        for (letter, index), parents in self.parents.items():
            touched = parents if letter == "A" else (index, *parents)
            group = set().union(*(group_of[factor] for factor in touched))
            group_of.update(dict.fromkeys(group, group))
        return sorted({tuple(sorted(group)) for group in group_of.values()})


def starts(sizes: Iterable[int]) -> list[int]:
    """Where each of some things begins, when they are laid end to end."""
    return [0, *itertools.accumulate(sizes)][:-1]


def _without_idle_axes(model: Model, key: Key) -> tuple[np.ndarray, tuple[int, ...]]:
    """A fixed array that is the same for every state of a parent does not couple that parent."""
    (letter, index), array = key, model.array(*key)
    if letter == "D":
        return array, (index,)
    parents = list((model.A_dependencies if letter == "A" else model.B_dependencies)[index])
    for axis in range(len(parents), 0, -1):
        own = letter == "B" and parents[axis - 1] == index
        droppable = key not in model.learnt and len(parents) > 1 and not own
        if droppable and (array == array.take([0], axis)).all():
            array = array.take(0, axis)
            del parents[axis - 1]
    return array, tuple(parents)
