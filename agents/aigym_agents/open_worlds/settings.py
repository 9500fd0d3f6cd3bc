"""What `aif-open` has in common from world to world."""

import dataclasses
from typing import Any

from aigym.settings import Settings, setting
from aigym_agents.engine import Engine, Model


@dataclasses.dataclass(frozen=True)
class OpenSettings(Settings):
    epistemic: bool = setting(True, "Whether expected free energy has salience and novelty")
    structure: bool = setting(True, "Whether hypotheses are weighed. If not, none of them holds")
    action_precision: float = setting(512.0, "α", limits=(0, 10**9))

    def engine(self, model: Model, **planning: Any) -> Engine:
        # pymdp's novelty is the exact information gain, which SPM's overstates for small counts.
        novelty = "pymdp" if self.epistemic else "off"
        return Engine(
            model,
            salience=self.epistemic,
            novelty=novelty,
            action_precision=self.action_precision,
            **planning,
        )
