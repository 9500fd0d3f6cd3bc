"""What sets `aif`, `aif-pl`, `aif-bmr` and `aif-bma` apart, in every task."""

import dataclasses
import math
import warnings
from typing import Any

from aigym.settings import Settings, setting
from aigym_agents.engine import Engine, Model, Reduction, SymmetryWarning
from aigym_agents.engine.tables import NOVELTIES


@dataclasses.dataclass(frozen=True)
class LearningSettings(Settings):
    learning_rate: float = setting(1.0, "η. At 0 the agent only infers", limits=(0, 10**9))
    novelty: str = setting("spm", "The formula for information about counts", choices=NOVELTIES)
    salience: bool = setting(True, "Whether to seek information about states")
    action_precision: float = setting(512.0, "α", limits=(0, 10**9))

    def engine(self, model: Model, **planning: Any) -> Engine:
        shared = {f.name: getattr(self, f.name) for f in dataclasses.fields(LearningSettings)}
        # The thesis' models have twin states on purpose: its hypotheses are about them.
        with warnings.catch_warnings(action="ignore", category=SymmetryWarning):
            # A pruned model that meets the impossible should still know where it is.
            return Engine(model, **shared, **planning, recover=False)


@dataclasses.dataclass(frozen=True)
class StructureSettings(LearningSettings):
    structure: str = setting(
        "none",
        "What to do with the hypotheses after a trial",
        choices=("none", "reduce", "average"),
    )
    threshold: float = setting(3.0, "Evidence over the full model", limits=(-math.inf, math.inf))
    margin: float = setting(1.0, "Evidence over the runner-up", limits=(0, math.inf))

    def revise(self, reduction: Reduction) -> None:
        if self.structure == "reduce":
            reduction.select(self.threshold, self.margin)
        elif self.structure == "average":
            reduction.average()
