"""The clone graph, and inference in it."""

import dataclasses
import math
from typing import Any

import numpy as np

from aigym.errors import UsageError
from aigym.settings import checked
from aigym_agents.checks import LARGEST, checked_weights
from aigym_agents.clones import passes
from aigym_agents.clones.walk import (
    BREAK,
    MAX_ACTIONS,
    Walk,
    are_sequences,
    as_labels,
    checked_walk,
    items_of,
    no_state_for,
)

MAX_CLONES = 256
MAX_TRANSITIONS = 2**24
"""Actions × states²: 2,048 states with four actions."""
UNSEEN = 1e-9
"""The pseudocount with which inference survives a transition that was never counted."""


def check_size(clones: np.ndarray, actions: int) -> None:
    """`clones` is (symbols,): how many states each has."""
    if clones.max() > MAX_CLONES or actions * int(clones.sum()) ** 2 > MAX_TRANSITIONS:
        raise UsageError(
            f"A graph holds at most {MAX_CLONES} clones of an observation and "
            f"{int((MAX_TRANSITIONS / actions) ** 0.5):,} states with {actions} action(s), "
            f"but this one needs {clones.max():,} and {clones.sum():,}."
        )


@dataclasses.dataclass(frozen=True, eq=False)
class CloneGraph:
    """A hidden Markov model whose states each emit one observation. It checks its arrays."""

    labels: np.ndarray
    """(symbols,) the distinct observations, sorted."""
    symbols: np.ndarray
    """(states,) the index into `labels` of what each state emits, ascending."""
    counts: np.ndarray
    """(actions, from, to)"""

    def __post_init__(self) -> None:
        labels, symbols = (
            as_labels(x, items_of(x, getattr(self, x))) for x in ("labels", "symbols")
        )
        if len(labels) == 0 or (labels[1:] <= labels[:-1]).any():
            raise UsageError("labels must be distinct and in ascending order, with at least one.")
        in_order = len(symbols) > 0 and symbols.dtype.kind == "i" and (np.diff(symbols) >= 0).all()
        if not in_order or symbols.min() < 0 or symbols.max() >= len(labels):
            raise UsageError(
                f"symbols must be whole numbers from 0 to {len(labels) - 1}, in ascending order."
            )
        if isinstance(self.counts, np.ndarray) and self.counts.size > MAX_TRANSITIONS:
            raise UsageError(f"counts may have at most {MAX_TRANSITIONS:,} entries.")
        counts = checked_weights("counts", self.counts).copy()
        if counts.shape[1:] != (len(symbols),) * 2 or len(counts) > MAX_ACTIONS:
            raise UsageError(
                f"counts has shape {counts.shape}, but the graph needs "
                f"(1 to {MAX_ACTIONS} actions, {len(symbols)}, {len(symbols)})."
            )
        check_size(np.bincount(symbols), len(counts))
        vars(self).update(labels=labels, symbols=symbols, counts=counts)

    def __len__(self) -> int:
        return len(self.symbols)

    @property
    def emissions(self) -> np.ndarray:
        """(states,) the observation that each state emits."""
        return self.labels[self.symbols]

    @property
    def bounds(self) -> np.ndarray:
        """(symbols + 1,) where each symbol's clones begin."""
        return np.searchsorted(self.symbols, np.arange(len(self.labels) + 1))

    @property
    def successors(self) -> np.ndarray:
        """(states, actions): the commonest next state, or -1 where the action was never taken."""
        return np.where(self.counts.any(axis=2), self.counts.argmax(axis=2), -1).T.copy()

    def transitions(self, pseudocount: float = UNSEEN) -> np.ndarray:
        """(actions, from, to): the probability of each next state, or zeros if nothing counts."""
        smoothed = self.counts + checked("pseudocount", pseudocount, float, (0, LARGEST))
        totals = smoothed.sum(axis=2, keepdims=True)
        smoothed /= totals if pseudocount else np.where(totals > 0, totals, 1)
        return smoothed

    def decode(self, observations: Any, actions: Any = None) -> Any:
        """(steps,) the likeliest states, or a list of them for a list of sequences."""
        given = items_of("observations", observations)
        graph = dataclasses.replace(self)  # checks arrays that may have been changed in place
        walk = graph._walk(given, actions)
        path = graph.viterbi(walk)
        return np.split(path, walk.ends[:-1]) if are_sequences(given) else path

    def log_likelihood(self, observations: Any, actions: Any = None) -> float:
        """ln P(observations | actions), with each sequence from a uniform first state."""
        graph = dataclasses.replace(self)
        return graph.log_evidence(graph._walk(observations, actions))

    def _walk(self, observations: Any, actions: Any) -> Walk:
        if actions is None and len(self.counts) > 1:
            raise UsageError("This graph was learned with actions, so it needs them here too.")
        walk, _ = checked_walk(observations, actions, self.labels)
        if (walk.actions >= len(self.counts)).any():
            raise UsageError(f"This graph knows only the actions 0 to {len(self.counts) - 1}.")
        if len(unemitted := np.setdiff1d(walk.observations, self.symbols)):
            raise no_state_for(self.labels.tolist()[unemitted[0]])
        return walk

    def log_evidence(self, walk: Walk) -> float:
        return float(np.log(passes.forward(self.transitions(), self.bounds, *walk).scales).sum())

    def viterbi(self, walk: Walk, pseudocount: float = UNSEEN, beam: float = 0.0) -> np.ndarray:
        transitions, path = self.transitions(pseudocount), np.empty_like(walk.observations)
        lattice = passes.forward(transitions, self.bounds, *walk, beam, maximise=True)
        passes.backtrack(path, transitions, walk.actions, *lattice[:3])
        return path

    def recounted(self, path: np.ndarray, actions: np.ndarray) -> "CloneGraph":
        """The graph of the states on `path`, with the transitions along it."""
        visited = np.bincount(path, minlength=len(self)) > 0
        path, size = (visited.cumsum() - 1)[path], int(visited.sum())
        shape = (len(self.counts), size, size)
        edges = ((actions * size + path[:-1]) * size + path[1:])[actions != BREAK]
        counts = np.bincount(edges, minlength=math.prod(shape)).reshape(shape)
        return CloneGraph(self.labels, self.symbols[visited], counts.astype(float))

    def merged(self, depth: int | None = None) -> "CloneGraph":
        """Joins clones that no `depth` actions tell apart, the most visited absorbing the rest.

        Each action is taken to lead to its commonest successor, and one never taken tells nothing.
        With no `depth`, this minimises a deterministic graph.
        """
        size, successors = len(self), self.successors
        differ = np.zeros((size + 1, size + 1), bool)  # the last row and column are for -1
        differ[:size, :size] = self.symbols[:, None] != self.symbols
        for _ in range(size if depth is None else depth):
            before = differ.copy()
            for ahead in successors.T:
                differ[:size, :size] |= before[ahead][:, ahead]
            if np.array_equal(differ, before):
                break
        host = np.full(size, -1)
        for state in np.argsort(-self.counts.sum(axis=(0, 2)), kind="stable"):
            if host[state] < 0:
                host[(host < 0) & ~differ[state, :size]] = state
        hosts, joined = np.unique(host, return_inverse=True)
        action, source, target = np.nonzero(self.counts)
        counts = np.zeros((len(self.counts), len(hosts), len(hosts)))
        np.add.at(counts, (action, joined[source], joined[target]), self.counts[self.counts > 0])
        return CloneGraph(self.labels, self.symbols[hosts], counts)
