"""The grounding likelihood, which ties each symbol to a place for the length of a block."""

import numpy as np

from aigym.envs.maze.settings import MAX_SYMBOLS

PRIOR_COUNT = 0.001
MISS_RATE = 0.05


class Grounding:
    """Dirichlet counts over places for each symbol, kept as tallies so that a step is O(1)."""

    def __init__(self, places: int) -> None:
        self.places = places
        self.clear()

    def clear(self) -> None:
        self.hits = np.zeros((MAX_SYMBOLS, self.places))
        self.misses = np.zeros((MAX_SYMBOLS, self.places))
        self.bound: dict[int, int] = {}
        """The place where each symbol was rewarded."""

    def learn(self, symbol: int, place: int, rewarded: bool) -> None:
        if rewarded:
            self.hits[symbol, place] += 1
            self.bound[symbol] = place
        else:
            self.misses[symbol, place] += 1

    def forget(self, symbol: int) -> None:
        self.hits[symbol] = self.misses[symbol] = 0
        self.bound.pop(symbol, None)

    def counts(self, symbols: int | slice) -> np.ndarray:
        """Equations 8 to 10: a reward adds 1 to its place, a miss spreads η over all the others."""
        misses = self.misses[symbols]
        elsewhere = misses.sum(axis=-1, keepdims=True) - misses
        return PRIOR_COUNT + self.hits[symbols] + MISS_RATE / (self.places - 1) * elsewhere

    def likelihood(self, symbols: int) -> np.ndarray:
        """(symbols, places): equation 7, at the mean of the counts."""
        counts = self.counts(slice(symbols))
        return counts / counts.sum(axis=1, keepdims=True)

    def identify(self, place: int | None, options: list[int]) -> int | None:
        """Which option a reward was for: the one bound to its place, or the likeliest free one."""
        for symbol in options:
            if self.bound.get(symbol, -1) == place:
                return symbol
        return next((symbol for symbol in options if symbol not in self.bound), None)


class IdentityGrounding(Grounding):
    """HAI's: each symbol is one place for good, so its schema must learn every task apart."""

    def __init__(self, places: int, place_of_symbol: list[int]) -> None:
        self.place_of_symbol = place_of_symbol
        super().__init__(places)

    def clear(self) -> None:
        super().clear()
        for symbol, place in enumerate(self.place_of_symbol):
            self.learn(symbol, place, rewarded=True)
