"""The exact belief about a maze's loop and goals, given the wells that the agent has entered.

Symbols are numbered in order of first use, so all loops that survive a block's rewards bind the
same wells to the same symbols. They differ only in which symbol comes next.
"""

import numpy as np

from aigym.envs.maze.settings import MazeSettings
from aigym.tasks.bayes import Tables


class Loops(Tables):
    """The loops that an episode can have."""

    def __init__(self, settings: MazeSettings) -> None:
        loops = settings.loops
        self.wells = settings.wells
        self.prior = np.full(len(loops), 1 / len(loops))
        self._lengths = np.array([len(loop) for loop in loops])
        self._starts = np.cumsum(self._lengths) - self._lengths
        self._symbols = np.concatenate(loops)

    def symbols_after(self, rewards: int) -> np.ndarray:
        """(loops,) the symbol that each wants once a block has paid this many times."""
        return self._symbols[self._starts + rewards % self._lengths]


class GoalBelief:
    """A value that never changes, so that hypotheses about place can share one."""

    def __init__(
        self,
        loops: Loops,
        weights: np.ndarray,
        rewards: int = 0,
        bound: tuple[int, ...] = (),
        tried: tuple[int, ...] = (),
    ) -> None:
        """`weights` is (loops,). `bound` has the well of each symbol met in this block, and
        `tried` the wells that have not paid since the last reward."""
        self.loops, self.weights = loops, weights
        self.rewards, self.bound, self.tried = rewards, bound, tried
        self.symbols = loops.symbols_after(rewards)
        by_symbol = np.bincount(self.symbols, weights, len(bound) + 1).tolist()
        self.free = [well for well in range(loops.wells) if well not in bound + tried]
        chances = dict(zip(bound, by_symbol, strict=False))
        chances |= {well: by_symbol[len(bound)] / len(self.free) for well in self.free}
        self.chances = {well: chance for well, chance in chances.items() if chance > 0}
        """The chance that each well is the current goal. Wells with none are left out."""

    def after(self, well: int, paid: bool) -> tuple["GoalBelief", float]:
        """The belief once a step has ended on `well`, and the chance of its outcome."""
        if well not in self.chances:
            return self, float(not paid)
        bound = self.bound
        if well in bound:
            pays = 1.0 * (self.symbols == bound.index(well))
        else:
            pays = (self.symbols == len(bound)) / len(self.free)
        weights = self.weights * (pays if paid else 1 - pays)
        chance = float(weights.sum())
        if chance == 0:
            return self, 0.0
        weights /= chance
        if not paid:
            return GoalBelief(self.loops, weights, self.rewards, bound, (*self.tried, well)), chance
        bound = bound if well in bound else (*bound, well)
        return GoalBelief(self.loops, weights, self.rewards + 1, bound), chance
