"""The learners, which `aigym_baselines.trainer` drives through one protocol."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Protocol

from aigym.tasks.training import Training
from aigym_baselines.encodings import Encoding
from aigym_baselines.storage import Arrays

Report = Callable[[Sequence[float]], None]
"""Takes the returns of the episodes that ended since the last call. It may save a checkpoint."""


@dataclasses.dataclass(frozen=True)
class Setup:
    training: Training
    encoding: Encoding
    seed: int
    """Seeds both the environments and the learner. A resumed run has a new one."""
    device: str


class Learner(Protocol):
    """Built from a `Setup` and its settings."""

    def learn(self, report: Report) -> None:
        """Trains until `training.steps` reaches the budget."""

    def state(self) -> Arrays:
        """All that a checkpoint needs."""

    def restore(self, state: Arrays) -> None: ...

    def weights(self) -> Arrays:
        """What the matching policy in `aigym_baselines.policies` plays."""
