"""The exact belief about which cells are the episode's concepts."""

import numpy as np

from aigym.envs.rooms.settings import CELLS, KINDS, START, RoomsSettings
from aigym.tasks.bayes import Tables, normalised, subsets

_POSSIBLE = np.delete(np.arange(CELLS), START)


class ConceptSets(Tables):
    """Every set of concepts that an episode can have."""

    def __init__(self, settings: RoomsSettings) -> None:
        counts = range(settings.fewest_concepts, settings.most_concepts + 1)
        by_count = [_POSSIBLE[subsets(len(_POSSIBLE), count)] for count in counts]
        self.members = np.vstack([np.eye(CELLS)[sets].sum(axis=1) for sets in by_count])
        """(sets, cells): 1 where the set has the cell."""
        self.shares = self.members / self.members.sum(axis=1, keepdims=True)
        """(sets, cells): the chance that a kind of room pays there."""
        self.prior = np.concatenate([np.full(len(s), 1 / len(s) / len(counts)) for s in by_count])


class ConceptBelief:
    """Given the set, kinds of room are independent, so each adds one factor to its likelihood."""

    def __init__(self, sets: ConceptSets) -> None:
        self.sets = sets
        self.candidates = np.zeros((KINDS, CELLS))
        """(kinds, cells): 1 where the kind may yet pay."""
        self.candidates[:, _POSSIBLE] = 1
        self.factors = np.ones((KINDS, len(sets.prior)))

    def learn(self, kind: int, cell: int, paid: bool) -> None:
        """Takes in a move that ended on `cell`."""
        candidates = self.candidates[kind]
        if paid:
            candidates[:] = 0
        candidates[cell] = paid
        self.factors[kind] = self.sets.shares @ candidates

    def posterior(self) -> np.ndarray:
        """(sets,)"""
        return normalised(self.sets.prior * self.factors.prod(axis=0), self.sets.prior)

    def reward_cell(self, kind: int) -> np.ndarray:
        """(cells,) the chance that each is the one that pays in this kind of room."""
        others = self.sets.prior * np.delete(self.factors, kind, axis=0).prod(axis=0)
        candidates = self.candidates[kind]
        apart = candidates / max(candidates.sum(), 1)
        return normalised(others @ self.sets.shares * candidates, apart)
