"""Two engines on two time scales: each step of the upper one is a whole trial of the lower."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aigym.errors import UsageError
from aigym_agents.checks import LARGEST, checked_index, listed
from aigym_agents.engine.engine import Engine
from aigym_agents.engine.outcomes import Likelihood, Outcomes


class TwoLevels:
    """An outcome of the upper level is the state in which a factor of the lower one starts.

    Call `descend`, play a trial on `lower` as usual, then call `ascend`. With one link, both
    levels' beliefs are those of the single model that they make together. With several, each
    link's messages pass on their own, as in SPM.

    Args:
        upper, lower: the engines. Each learns only when its own `learn` is called.
        links: from a modality of `upper` to the factor of `lower` whose states are its outcomes.
    """

    def __init__(self, upper: Engine, lower: Engine, links: Mapping[int, int]) -> None:
        if not isinstance(links, Mapping) or not links or upper is lower:
            raise UsageError("Give two engines, and a dict from upper modalities to lower factors.")
        self.upper, self.lower, self.links = upper, lower, dict(links)
        for modality, factor in self.links.items():
            checked_index("A modality in links", modality, len(upper.model.A))
            checked_index("A factor in links", factor, len(lower.model.B))
            outcomes, states = upper.model.outcomes[modality], lower.model.states[factor]
            if outcomes != states:
                raise UsageError(
                    f"The upper A[{modality}] has {outcomes} outcomes, "
                    f"but the lower factor {factor} has {states} states."
                )
        if len(set(self.links.values())) < len(self.links):
            raise UsageError(f"links names a lower factor twice: {self.links}.")
        self._action: int | None = None
        self._priors: dict[int, np.ndarray] = {}

    def descend(self, action: int | None = None, outcomes: Outcomes | None = None) -> None:
        """Starts a lower trial, from what the upper level predicts.

        Args:
            action: the upper level's. None begins an upper trial.
            outcomes: the lower level's first.
        """
        predicted = self.upper.expected_outcomes(action)
        priors = {factor: predicted[modality] for modality, factor in self.links.items()}
        self.lower.start(outcomes, priors)
        self._action, self._priors = action, priors

    def ascend(self, outcomes: Outcomes | None = None) -> None:
        """Gives the upper level the lower trial's evidence, and `outcomes` of its other modalities.

        `upper.log_evidence` then covers the whole lower trial.
        """
        if not self._priors:
            raise UsageError("Call descend() before each ascend().")
        given: Any = list(outcomes) if isinstance(outcomes, np.ndarray) else outcomes
        seen = listed("outcomes", given, self.upper.model.A)
        for modality, factor in self.links.items():
            if seen[modality] is not None:
                raise UsageError(f"Modality {modality} is linked, so its outcome must be None.")
            # Dividing out the prior leaves P(trial | first state) / P(trial): nothing counts twice.
            prior = self._priors[factor].clip(2 / LARGEST)
            seen[modality] = Likelihood(self.lower.smoothed(factor)[0] / prior)
        if self._action is None:
            self.upper.start(seen)
        else:
            self.upper.observe(self._action, seen)
        self.upper.log_evidence += self.lower.trial_log_evidence
        self.upper.trial_log_evidence += self.lower.trial_log_evidence
        self._priors = {}
