"""What an informed agent knows of the rule task."""

import dataclasses

from aigym.envs.rule.world import RuleLearning
from aigym.tasks.arrays import Arrays, OffersArrays
from aigym.tasks.rule.arrays import rule_arrays


@dataclasses.dataclass(frozen=True)
class RuleModel(OffersArrays):
    """The settings, less the rule."""

    trials: int
    blocks: int
    reveals: int
    coupling: float
    process: str
    draw_cue: bool
    independent_images: bool
    change: float
    noise: float
    is_open: bool

    @classmethod
    def of(cls, world: RuleLearning) -> "RuleModel":
        return cls(*(getattr(world.settings, field.name) for field in dataclasses.fields(cls)))

    def _build_arrays(self) -> Arrays:
        return rule_arrays(self.reveals)
