"""The clone graph, and inference in it."""

import dataclasses
import math
from typing import Any

import numpy as np

from aigym.errors import UsageError
from aigym_agents.clones import passes
from aigym_agents.clones.walk import Walk, checked_walk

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
    labels: np.ndarray
    """(symbols,) the distinct observations, sorted."""
    symbols: np.ndarray
    """(states,) the index into `labels` of what each state emits, ascending."""
    counts: np.ndarray
    """(actions, from, to)"""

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
        """(actions, from, to): the probability of each next state."""
        smoothed = self.counts + pseudocount
        smoothed /= smoothed.sum(axis=2, keepdims=True)
        return smoothed

    def decode(self, observations: Any, actions: Any = None) -> np.ndarray:
        """(steps,) the likeliest sequence of states."""
        return self.viterbi(self._walk(observations, actions))

    def log_likelihood(self, observations: Any, actions: Any = None) -> float:
        """ln P(observations | actions), from a uniform first state."""
        return self.log_evidence(self._walk(observations, actions))

    def _walk(self, observations: Any, actions: Any) -> Walk:
        if actions is None and len(self.counts) > 1:
            raise UsageError("This graph was learned with actions, so it needs them here too.")
        walk, _ = checked_walk(observations, actions, self.labels)
        if (walk.actions >= len(self.counts)).any():
            raise UsageError(f"This graph knows only the actions 0 to {len(self.counts) - 1}.")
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
        edges = np.ravel_multi_index((actions, path[:-1], path[1:]), shape)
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
