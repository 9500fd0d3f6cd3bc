"""Sophisticated inference: plans in which each action answers the outcomes before it.

After Friston et al., "Sophisticated Inference". An action's value is that of its own step, plus the
mean, over the outcomes that it may bring, of the value of acting on the belief that they leave.
"""

import math

import numpy as np

from aigym_agents.checks import MAX_BELIEFS, refuse_above
from aigym_agents.engine.core import Core
from aigym_agents.engine.outcomes import MISSING, STAY
from aigym_agents.maths import TIE

MAX_NODES = 2**22
_LEAST_CHANCE = 1e-290
"""Keeps the product over very many modalities from reaching zero."""
_ADVICE = "Lower depth or occam_window."


class Search:
    """One search. Its values have a leading axis for the sets of `terms`; the first guides it.

    Two kinds of branch are pruned. Past the first step, an action is dropped if its own step is
    `window` below the best, in log probability. An outcome is dropped if its probability is below
    exp(-window) and it is not the likeliest; those that remain share its weight.
    """

    def __init__(
        self, core: Core, terms: list[int], log_habits: np.ndarray, precision: float, window: float
    ) -> None:
        self.core, self.terms, self.log_habits = core, terms, log_habits
        self.precision, self.window = precision, window
        self._nodes = 0

    def action_values(self, belief: np.ndarray, depth: int, time: int) -> np.ndarray:
        """(1, belief) -> (sets of terms, actions): -G of each first action."""
        return self._expand(belief, depth, time, math.inf)[0][:, 0]

    def _expand(
        self, beliefs: np.ndarray, depth: int, time: int, window: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """(sets of terms, n, actions) values, and (n, actions) which of them were followed up."""
        steps = [self.core.values(beliefs, 1, time, terms) for terms in self.terms]
        values = np.array(steps).reshape(len(steps), len(beliefs), -1)
        if depth == 1:
            return values, np.ones(values.shape[1:], bool)
        scores = self.precision * values[0] + self.log_habits
        followed = scores >= scores.max(axis=1, keepdims=True) - window - TIE
        nodes, actions = followed.nonzero()
        self._count(len(nodes))
        origins, chances, posteriors = self._branch(self.core.updated(beliefs[nodes], actions))
        weights = chances / np.bincount(origins, chances)[origins]
        for own, later in zip(values, self._worth(posteriors, depth - 1, time + 1), strict=True):
            own[followed] += np.bincount(origins, weights * later)
        return values, followed

    def _worth(self, beliefs: np.ndarray, depth: int, time: int) -> np.ndarray:
        """(sets of terms, n): the mean value of a belief's actions, under σ(ln E - γG)."""
        as_bytes = beliefs.view(f"V{beliefs[0].nbytes}").ravel()
        _, distinct, twins = np.unique(as_bytes, return_index=True, return_inverse=True)
        means = []
        for first in range(0, len(distinct), self.core.roots):
            some = beliefs[distinct[first : first + self.core.roots]]
            values, followed = self._expand(some, depth, time, self.window)
            scores = np.where(followed, self.precision * values[0] + self.log_habits, -np.inf)
            weights = np.exp(scores - scores.max(axis=1, keepdims=True))
            means.append((weights * values).sum(axis=2) / weights.sum(axis=1))
        return np.concatenate(means, axis=1)[:, twins]

    def _branch(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each outcome that is kept: its row of `predicted`, its probability, its posterior.

        Exact beliefs take in one modality before they predict the next, which is the chain rule.
        Mean-field ones predict the modalities apart, and take them in together, as pymdp's do.
        """
        core, layout = self.core, self.core.layout
        modalities, exact = len(layout.model.A), len(layout.clusters) == len(layout.groups)
        origins, chances, beliefs = np.arange(len(predicted)), np.ones(len(predicted)), predicted
        outcomes = np.full((len(predicted), modalities), MISSING)
        for modality in range(modalities):
            joint = chances[:, None] * core.forecast(beliefs, modality)
            rows, seen = self._likely(joint, origins).nonzero()
            self._count(len(rows))
            origins, chances = origins[rows], joint[rows, seen].clip(_LEAST_CHANCE)
            beliefs, outcomes = beliefs[rows], outcomes[rows]
            outcomes[:, modality] = seen
            if exact or modality == modalities - 1:
                beliefs = core.updated(beliefs, STAY, outcomes)
                outcomes[:] = MISSING
        return origins, chances, beliefs

    def _likely(self, joint: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """(branches, outcome): which are kept. Every origin keeps at least one."""
        kept = joint > math.exp(-self.window)
        bare = np.bincount(origins, kept.any(axis=1))[origins] == 0
        if bare.any():
            rows = np.flatnonzero(bare)
            rows = rows[np.argsort(-joint[rows].max(axis=1), kind="stable")]
            best = rows[np.unique(origins[rows], return_index=True)[1]]
            kept[best, joint[best].argmax(axis=1)] = True
        return kept

    def _count(self, beliefs: int) -> None:
        self._nodes += beliefs
        layout = self.core.layout
        size = beliefs * max(layout.size, *layout.model.outcomes)
        refuse_above(MAX_NODES, self._nodes, "future beliefs", _ADVICE)
        refuse_above(MAX_BELIEFS // 8, size, "probabilities of future beliefs", _ADVICE)
