"""Level 2: the order of abstract goals, or symbols, with one step for each reward."""

import collections

import numpy as np

from aigym.envs.maze.settings import MAX_SYMBOLS
from aigym_agents.clones import CloneGraph, passes

WINDOW = 10
INITIAL_COUNT = 0.075


class Schema:
    """A clone graph over symbols, and the belief about which of its states is rewarded next."""

    def __init__(self, symbols: np.ndarray, counts: np.ndarray, start: np.ndarray) -> None:
        self.symbols = symbols
        """(states,) the symbol of each."""
        self.counts = counts
        """(from, to)"""
        self.start = start
        """(states,) the weight of each as the first of a block."""
        self.restart()

    @classmethod
    def of(cls, graph: CloneGraph, start: np.ndarray) -> "Schema":
        return cls(graph.symbols, graph.counts[0], start)

    @property
    def size(self) -> int:
        return int(self.symbols[-1]) + 1

    @property
    def transitions(self) -> np.ndarray:
        """(from, to). A state that was never left has a row of zeros."""
        return self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1e-12)

    @property
    def phase(self) -> np.ndarray:
        """(symbols,) the belief about which is rewarded next."""
        phase = np.zeros(self.size)
        phase[self.options] = np.bincount(self.symbols, self._expected)[self.options]
        return phase / phase.sum()

    def restart(self) -> None:
        self._transitions = self.transitions
        self.expect(self.start)

    def advance(self, symbol: int, rng: np.random.Generator) -> None:
        belief = self._expected * (self.symbols == symbol)
        self.expect(belief @ self._transitions / belief.sum())

    def expect(self, expected: np.ndarray) -> None:
        """Sets the belief, as (states,) the weight of each as the next to be rewarded."""
        self._expected = expected
        chances = np.bincount(self.symbols, expected).tolist()
        possible = [symbol for symbol, chance in enumerate(chances) if chance > 0]
        self.options = sorted(possible, key=chances.__getitem__, reverse=True)
        """The symbols not ruled out as the next, likeliest first."""


class OnlineSchema(Schema):
    """Learns while it is used (section 4.2.3). It keeps one spare symbol, for a goal yet unmet."""

    def __init__(self, clones: int) -> None:
        self.clones = clones
        super().__init__(np.zeros(clones, np.int64), np.zeros((clones, clones)), np.ones(clones))

    def restart(self) -> None:
        # Without clones there is nothing to smooth, and each transition counts once.
        self._recent: collections.deque[int] = collections.deque(
            maxlen=WINDOW if self.clones > 1 else 2
        )
        super().restart()

    def advance(self, symbol: int, rng: np.random.Generator) -> None:
        if symbol == self.size - 1 and self.size < MAX_SYMBOLS:
            self._add_symbol(rng)
        self._recent.append(symbol)
        recent, actions = np.array(self._recent), np.zeros(len(self._recent) - 1, np.int64)
        transitions = self._transitions[None]
        bounds = np.arange(0, len(self.symbols) + 1, self.clones)
        lattice = passes.forward(transitions, bounds, recent, actions)
        last = slice(*lattice.starts[-2:])
        states, belief = lattice.states[last], lattice.weights[last].copy()
        passes.add_expected_counts(self.counts[None], transitions, actions, *lattice)
        self._transitions = self.transitions
        self.expect(belief @ self._transitions[states])

    def _add_symbol(self, rng: np.random.Generator) -> None:
        self.symbols = np.repeat(np.arange(self.size + 1), self.clones)
        self.start = (self.symbols == 0).astype(float)
        learned = np.pad(self.counts, (0, self.clones))
        self.counts = np.where(learned > 0, learned, rng.uniform(0, INITIAL_COUNT, learned.shape))
        self._transitions = self.transitions
