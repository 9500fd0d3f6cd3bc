"""The general agent's settings, which are the same for every task."""

import dataclasses

from aigym.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class GeneralSettings(Settings):
    steps: int = setting(100_000, "Training steps", limits=(100, 500_000))
    preference: float = setting(3.0, "Nats that the range of rewards is worth", limits=(0.01, 1000))
    discount: float = setting(0.99, "What the next step counts for", limits=(0, 0.999))
    novelty: bool = setting(True, "Whether plans value what they would teach")
    latches: bool = setting(True, "Whether it may remember past values")
    places: bool = setting(True, "Whether it may learn a map behind an aliased key")
    counts: bool = setting(True, "Whether it may learn within an episode")
