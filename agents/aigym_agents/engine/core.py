"""A model bound to the kernels, with the working space that they need."""

import numpy as np

from aigym_agents.engine import batches, inference, planning, prediction
from aigym_agents.engine.layout import Layout
from aigym_agents.engine.outcomes import MISSING
from aigym_agents.engine.tables import tabulate
from aigym_agents.engine.wiring import wire


class Core:
    """Each method takes (n, belief) beliefs. Nothing here checks its arguments."""

    def __init__(self, layout: Layout, novelty: str, depth: int, many_roots: bool) -> None:
        """Room for plans of `depth` actions, from one belief or from many."""
        self.layout, self.actions = layout, len(layout.model.actions)
        self.wiring, self._senses = wire(layout)
        columns = sum(array.size // len(array) for array in layout.arrays.values())
        leaves = int(self.wiring.groups["actions"].max()) ** depth
        lanes = batches.MAX_LANES if many_roots else leaves
        self.work = batches.workspace(self.wiring, columns, depth, lanes)
        self.roots = max(1, self.work.lanes // self.actions**depth) if many_roots else 1
        """How many beliefs `values` takes at once."""
        self._tree = planning.tree(self.wiring, self.work, self.roots, depth)
        self.tables = tabulate(layout, novelty)
        self.nearness = np.zeros(layout.size)
        """(belief,): minus each state's inductive cost."""
        self.utilities = np.zeros((1, sum(layout.model.outcomes)))
        """(time, the outcomes of every modality in turn)"""

    def infer(
        self,
        before: np.ndarray,
        events: np.ndarray,
        vectors: np.ndarray,
        after: np.ndarray,
        first: int = 0,
    ) -> float:
        """See `inference.infer`."""
        return inference.infer(
            self.wiring, self.tables, self.work, before, events, vectors, after, first
        )

    def updated(
        self, beliefs: np.ndarray, actions: np.ndarray | int, outcomes: np.ndarray | int = MISSING
    ) -> np.ndarray:
        """The beliefs after (n,) actions and (n, modalities) outcomes."""
        events = np.empty((len(beliefs), 1 + len(self._senses)), np.int64)
        events[:, 0], events[:, 1:] = actions, outcomes
        after = np.empty(beliefs.shape)
        self.infer(beliefs, events, np.empty((len(beliefs), 0)), after)
        return after

    def forecast(self, beliefs: np.ndarray, modality: int) -> np.ndarray:
        """(n, outcome): Q(outcome)"""
        out = np.empty((len(beliefs), self.layout.model.outcomes[modality]))
        prediction.forecast(
            self.wiring, self.tables, self.work, self._senses[modality], beliefs, out
        )
        return out

    def values(self, beliefs: np.ndarray, depth: int, time: int, terms: int) -> np.ndarray:
        """(n × policies,): the sum of these terms of -G, for beliefs held at `time`."""
        values = np.zeros(len(beliefs) * self.actions**depth)
        planning.evaluate(
            self.wiring,
            self.tables,
            self.work,
            self._tree,
            beliefs,
            depth,
            time,
            terms,
            self.utilities,
            self.nearness,
            values,
        )
        return values
