"""The mixture of grounding likelihoods (MoGL), which remembers the tasks of earlier blocks."""

import numpy as np

from aigym.envs.maze.settings import MAX_SYMBOLS
from aigym_agents.maths import softmax
from aigym_agents.schemas.grounding import PRIOR_COUNT, Grounding

MAX_COMPONENTS = 75


class Mixture:
    """Equations 11 to 13, with z fixed within a block.

    A component scores the log posterior predictive of the block's outcomes. Equation 13's
    expected log likelihood would refute every component, as ψ(0.001) is about -1,000.
    """

    def __init__(self, places: int, threshold: float) -> None:
        self.threshold = threshold
        self.hits = np.zeros((0, MAX_SYMBOLS, places))
        """(components, symbols, places)"""
        self.log_likelihoods = np.zeros(0)

    @property
    def component(self) -> int:
        """The likeliest. One past the last stands for a new one, which scores the threshold."""
        return int(np.append(self.log_likelihoods, self.threshold).argmax())

    @property
    def posterior(self) -> np.ndarray:
        """(components + 1,) Q(z)."""
        scores = np.append(self.log_likelihoods, self.threshold)
        softmax(scores, 1.0, scores)
        return scores

    def weigh(self, symbol: int, place: int, rewarded: bool) -> None:
        if not len(self.hits):
            return
        hits = self.hits[:, symbol]
        totals = hits.sum(axis=1)
        chances = (PRIOR_COUNT + hits[:, place]) / (PRIOR_COUNT * hits.shape[1] + totals)
        # A component that never met this goal has no opinion about it.
        self.log_likelihoods += np.log(chances if rewarded else 1 - chances) * (totals > 0)

    def suggestion(self, symbol: int) -> int | None:
        """Where the likeliest component puts the symbol, if anywhere."""
        hits = self.hits[self.component :, symbol][:1]
        return int(hits.argmax()) if hits.any() else None

    def votes(self, symbol: int) -> np.ndarray:
        """(places,) how many of the components still in play put the symbol there."""
        return (self.hits[self.log_likelihoods > self.threshold, symbol] > 0).sum(axis=0)

    def keep(self, grounding: Grounding) -> None:
        """Ends a block. Its grounding is kept if some goal came round again, closing the loop."""
        if self.component < len(self.hits):
            self.hits[self.component] += grounding.hits
        elif grounding.hits.max() > 1 and len(self.hits) < MAX_COMPONENTS:
            self.hits = np.concatenate([self.hits, grounding.hits[None]])
        self.log_likelihoods = np.zeros(len(self.hits))
