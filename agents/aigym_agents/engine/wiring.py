"""A model's structure, as records and index tables for the kernels.

A link is one use of an array: it takes weights over its `sources` to weights over its `targets`.
Most links read an array, from the belief about its parents to the belief about its rows. The rest
move one factor within a cluster's joint distribution.
"""

import collections
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from aigym_agents.engine.layout import Cluster, Layout, starts
from aigym_agents.engine.model import Key
from aigym_agents.engine.moves import Move, is_still, order_moves
from aigym_agents.engine.tables import records

_GROUP = records(
    *("first_cluster", "last_cluster"),
    *("first_sense", "last_sense"),  # the links that read an A
    *("first_learnt_move", "last_learnt_move"),  # the links that read a learnt B
    "actions",  # how many different things the model's actions do to it
)
_CLUSTER = records(
    *("start", "size"),  # within a belief
    *("first_move", "last_move"),
    *("first_prior", "last_prior"),  # the links that read a D
)
_LINK = records(
    *("index", "learnt", "rows", "first_column"),  # of its array
    "width",  # columns under each control
    "first_outcome",  # of an A, among the outcomes of all modalities
    *("sources", "targets", "first_route"),
    "stride",  # between the targets of a column's rows
    "blocks",  # if above 0, the link is that many products with one dense matrix
    *("first_part", "last_part"),
    "cluster",  # whose states are its sources as they stand, or -1
    "group",
    "same_parents",  # as the link before it, in one range
)
_PART = records("cluster", "first_route")
"""The parents of a link that lie in one cluster. Their routes' columns add up to the link's."""
_ROUTE = records(column=np.int32, target=np.int32)
"""For one source: its column, and the target of that column's first row."""


class Wiring(NamedTuple):
    """Each `first_` and `last_` pair is a range of the table that it names, `last_` excluded."""

    groups: np.ndarray
    clusters: np.ndarray
    links: np.ndarray
    """The moves come first."""
    parts: np.ndarray
    routes: np.ndarray
    own_actions: np.ndarray
    """(groups, actions): each of the model's actions, as one of the group's."""
    controls: np.ndarray
    """(factors, a group's actions)"""

    def __deepcopy__(self, memo: dict[int, Any]) -> "Wiring":
        return self


def wire(layout: Layout) -> tuple[Wiring, list[int]]:
    """The wiring, and the link that reads each modality."""
    builder = _Builder(layout)
    return builder.wiring, [builder.senses[modality] for modality in range(len(layout.model.A))]


class _Builder:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.model = layout, layout.model
        # Any refusal comes before the index tables are made.
        orders = {c: order_moves(layout, c) for c in layout.clusters if len(c) > 1}
        widths = (array.size // len(array) for array in layout.arrays.values())
        self.first_columns = dict(zip(layout.arrays, starts(widths), strict=True))
        self.first_outcomes = starts(self.model.outcomes)
        self.group_of = {f: n for n, group in enumerate(layout.groups) for c in group for f in c}
        self.links: list[dict[str, int]] = []
        self.parts: list[dict[str, int]] = []
        self.routes: list[np.ndarray] = []
        self.route_count = 0
        self.senses: dict[int, int] = {}

        moves = [self._moves(cluster, orders.get(cluster)) for cluster in layout.clusters]
        clusters = [some | self._cluster(index) for index, some in enumerate(moves)]
        self.own_actions = np.zeros((len(layout.groups), len(self.model.actions)), np.int64)
        self.controls = np.zeros(self.model.actions.shape[::-1], np.int64)
        keys = collections.defaultdict(list)
        for key in sorted(layout.arrays):
            keys[self.group_of[layout.parents[key][0]]].append(key)
        groups = [self._group(index, keys[index]) for index in range(len(layout.groups))]
        self.wiring = Wiring(
            _table(groups, _GROUP),
            _table(clusters, _CLUSTER),
            _table(self.links, _LINK),
            _table(self.parts, _PART),
            np.concatenate(self.routes).view(_ROUTE),
            self.own_actions,
            self.controls,
        )

    def _moves(self, cluster: Cluster, order: list[Move] | None) -> dict[str, int]:
        first = len(self.links)
        for move in order or []:
            self._move(move)
        if order is None and not is_still(self.layout, cluster[0]):
            self._reading(("B", cluster[0]))
        return {"first_move": first, "last_move": len(self.links)}

    def _cluster(self, index: int) -> dict[str, int]:
        start, end = self.layout.bounds[index : index + 2]
        priors = self._readings("prior", [("D", factor) for factor in self.layout.clusters[index]])
        return {"start": start, "size": end - start, **priors}

    def _group(self, index: int, keys: list[Key]) -> dict[str, int]:
        clusters = self.layout.groups[index]
        factors = [factor for cluster in clusters for factor in cluster]
        controls, own = np.unique(self.model.actions[:, factors], axis=0, return_inverse=True)
        self.own_actions[index], self.controls[factors, : len(controls)] = own.ravel(), controls.T
        first = self.layout.cluster_of[factors[0]]
        learnt_moves = [key for key in keys if key[0] == "B" and key in self.model.learnt]
        return {
            "first_cluster": first,
            "last_cluster": first + len(clusters),
            "actions": len(controls),
            **self._readings("sense", [key for key in keys if key[0] == "A"]),
            **self._readings("learnt_move", learnt_moves),
        }

    def _readings(self, name: str, keys: list[Key]) -> dict[str, int]:
        first = len(self.links)
        previous = None
        for key in keys:
            self._reading(key)
            self.links[-1]["same_parents"] = self.layout.parents[key] == previous
            previous = self.layout.parents[key]
        return {f"first_{name}": first, f"last_{name}": len(self.links)}

    def _reading(self, key: Key) -> None:
        layout, parents = self.layout, self.layout.parents[key]
        strides, first_part = _strides(self._sized(parents)), len(self.parts)
        owners = list(dict.fromkeys(layout.cluster_of[factor] for factor in parents))
        for owner in owners:
            columns = _offsets(self._sized(layout.clusters[owner]), strides)
            self.parts.append({"cluster": owner, "first_route": self._route(columns, 0)})
        link = self._link(key)
        link.update(first_part=first_part, last_part=len(self.parts), stride=1)
        link.update(sources=link["width"], targets=link["rows"], blocks=self._is_dense(key))
        link.update(first_route=self._route(np.arange(link["width"]), 0))
        link.update(cluster=owners[0] if layout.clusters[owners[0]] == parents else -1)
        if key[0] == "A":
            link.update(first_outcome=self.first_outcomes[key[1]])
            self.senses[key[1]] = len(self.links) - 1

    def _move(self, move: Move) -> None:
        key, old, new = ("B", move.factor), (move.factor, False), (move.factor, True)
        parents = self._sized(self.layout.parents[key])
        columns = _offsets(move.before, {(f, False): n for f, n in _strides(parents).items()})
        link, strides = self._link(key), _strides(move.after)
        link.update(sources=len(columns), targets=math.prod(move.after.values()))
        link.update(first_route=self._route(columns, _offsets(move.before, strides)))
        link.update(stride=strides[new], cluster=self.layout.cluster_of[move.factor])
        alone = list(parents) == [move.factor] and move.before.keys() - move.after.keys() == {old}
        if alone and self._is_dense(key):
            link.update(blocks=link["sources"] // (link["stride"] * link["rows"]))

    def _link(self, key: Key) -> dict[str, int]:
        parents = self.layout.parents[key]
        link = {
            "index": key[1],
            "learnt": key in self.model.learnt,
            "rows": len(self.layout.arrays[key]),
            "first_column": self.first_columns[key],
            "width": math.prod(self.model.sizes(parents)),
            "group": self.group_of[parents[0]],
        }
        self.links.append(link)
        return link

    def _route(self, columns: np.ndarray, targets: np.ndarray | int) -> int:
        pairs = np.empty((len(columns), 2), np.int32)
        pairs[:, 0], pairs[:, 1] = columns, targets
        self.routes.append(pairs.ravel())
        self.route_count += len(pairs)
        return self.route_count - len(pairs)

    def _is_dense(self, key: Key) -> bool:
        """Whether a matrix product beats visiting the entries that are not zero."""
        array = self.layout.arrays[key]
        entries = np.count_nonzero(array)
        return bool(8 * entries > array.size and entries > array.size // len(array))

    def _sized(self, factors: tuple[int, ...]) -> dict[int, int]:
        return dict(zip(factors, self.model.sizes(factors), strict=True))


def _strides(lengths: Mapping[Any, int]) -> dict[Any, int]:
    """The step along each axis, where the first varies fastest."""
    return {axis: math.prod(list(lengths.values())[:n]) for n, axis in enumerate(lengths)}


def _offsets(lengths: Mapping[Any, int], strides: Mapping[Any, int]) -> np.ndarray:
    """For each index over the axes of `lengths`, the matching index into an array of `strides`."""
    offsets = np.zeros(1, int)
    for axis, length in lengths.items():
        offsets = np.add.outer(np.arange(length) * strides.get(axis, 0), offsets).ravel()
    return offsets


def _table(rows: list[dict[str, int]], kind: np.dtype) -> np.ndarray:
    return np.array([tuple(row.get(name, 0) for name in kind.names or ()) for row in rows], kind)
