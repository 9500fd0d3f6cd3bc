"""The mixture over schemas: the loops met so far, and room for one that was never met.

Goals are numbered in order of first reward, so a block's rewards spell out the start of its loop.
"""

import collections

import numpy as np

from aigym.envs.maze.settings import MAX_PHASES, MAX_SYMBOLS

Loop = tuple[int, ...]

_CONCENTRATION, _DISCOUNT = 1.0, 0.5
"""Of the Pitman-Yor process: the more schemas there are, the likelier is another."""
_CLOSING = 0.25
"""The chance that a new schema closes its loop at each goal."""
_TWICE_RUNNING = 0.01
_CHANGE = 0.01
"""The chance that a goal departs from the order that the episode has shown."""
_SURE = 0.9


def _any_next(symbols: list[int]) -> np.ndarray:
    """(MAX_SYMBOLS,): under no schema, any goal so far but the last may follow, or a new one."""
    weights = (np.arange(MAX_SYMBOLS) <= max(symbols, default=-1) + 1).astype(float)
    weights[symbols[-1:]] *= _TWICE_RUNNING
    return weights / weights.sum()


class SchemaMixture:
    """The belief about which schema holds, given the longest run of goals that it has shown.

    Attributes:
        library: how often each schema has been met.
        block: the symbols rewarded in this block.
    """

    def __init__(self, library: collections.Counter[Loop]) -> None:
        self.library = library.copy()
        self.block: list[int] = []
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._run: list[int] = []
        self._weights = {loop: count - _DISCOUNT for loop, count in self.library.items()}
        self._open = _CONCENTRATION + _DISCOUNT * len(self.library)
        """The weight of the new schemas that are longer than the run."""

    def restart(self) -> None:
        self.block = []

    def phase(self) -> np.ndarray:
        """(MAX_SYMBOLS,) the chance that each is rewarded next."""
        done, anything = len(self.block), _any_next(self.block[:MAX_PHASES] + self.block[-1:])
        if done < len(self._run):
            expected = np.arange(MAX_SYMBOLS) == self._run[done]
        else:
            expected = self._open * anything
            for loop, weight in self._weights.items():
                expected[loop[done % len(loop)]] += weight
        return (1 - _CHANGE) * expected / expected.sum() + _CHANGE * anything

    def advance(self, symbol: int) -> None:
        done = len(self.block)
        self.block.append(symbol)
        if done == len(self._run):
            self._extend(symbol)
        elif symbol != self._run[done]:
            self.consolidate()
            self._start_afresh()
            for each in self.block:
                self._extend(each)

    def _extend(self, symbol: int) -> None:
        run, done = self._run, len(self._run)
        weights = {loop: w for loop, w in self._weights.items() if loop[done % len(loop)] == symbol}
        self._open *= _any_next(run[:MAX_PHASES] + run[-1:])[symbol]
        run.append(symbol)
        if len(run) <= MAX_PHASES and not any(len(run) % len(loop) == 0 for loop in weights):
            closing = _CLOSING * (_TWICE_RUNNING if symbol == run[0] else 1)
            weights[tuple(run)] = self._open * closing
            self._open *= 1 - closing
        total = self._open + sum(weights.values())
        self._weights = {loop: weight / total for loop, weight in weights.items()}
        self._open = max(self._open / total, np.finfo(float).tiny)

    def settled(self) -> Loop | None:
        """The schema in force, once it is nearly certain and its loop has been seen to close."""
        best = max(self._weights, key=self._weights.__getitem__, default=None)
        sure = best and len(self._run) > len(best) and self._weights[best] > _SURE
        return best if sure else None

    def consolidate(self) -> None:
        """Counts the settled schema: Piaget's assimilation if it is known, or accommodation."""
        if loop := self.settled():
            self.library[loop] += 1
