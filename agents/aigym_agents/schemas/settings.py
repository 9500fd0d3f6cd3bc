"""The settings from which every S-HAI variant is built."""

import dataclasses

from aigym.errors import UsageError
from aigym.settings import Settings, setting
from aigym_agents.clones.walk import MAX_STEPS


@dataclasses.dataclass(frozen=True)
class SchemaSettings(Settings):
    schema: str = setting(
        "offline",
        "Learned from the training walk, learned while acting, or absent: goals are then random",
        choices=("offline", "online", "none"),
    )
    clones: int = setting(1, "Schema states for each goal", limits=(1, 16))
    target: str = setting(
        "argmax",
        "How a tile is picked for a goal: by the largest grounding count, by a softmax of the "
        "counts, or by elimination under a learned prior",
        choices=("argmax", "softmax", "elimination"),
    )
    mixture: bool = setting(False, "Keeps the groundings of earlier blocks (MoGL)")
    threshold: float = setting(
        -5.0, "The log likelihood at which a kept grounding loses to a new one", limits=(-7, -1)
    )
    precision: float = setting(16.0, "γ, on the values of actions", limits=(0, 1000))
    epistemic: bool = setting(True, "Whether it seeks its place while lost, or moves at random")
    walk_steps: int = setting(
        50_000, "The random walk that teaches map and schema", limits=(100, MAX_STEPS - 1)
    )
    practice_blocks: int = setting(
        0, "Blocks of 500 steps that teach which tiles hold goals", limits=(0, 10_000)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.schema == "none" and (self.mixture or self.target != "argmax"):
            raise UsageError("mixture and target need a schema, but schema is 'none'.")
        if self.practice_blocks and self.target != "elimination":
            raise UsageError("practice_blocks teach a prior that only target='elimination' uses.")
