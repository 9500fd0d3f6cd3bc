"""Each learner's settings. The values tuned for each task are in `tuned/<agent>.toml`."""

import dataclasses

from aigym.errors import UsageError
from aigym.settings import Settings, setting

FRACTION = (0, 1)


@dataclasses.dataclass(frozen=True)
class LearnerSettings(Settings):
    steps: int = setting(1_000_000, "The budget of environment steps", limits=(1, 10**12))
    lanes: int = setting(32, "Environments stepped together", limits=(1, 8192))
    learning_rate: float = setting(1e-3, "At the start. It falls tenfold", limits=(1e-7, 1))
    discount: float = setting(0.97, "γ", limits=FRACTION)
    shaping: float = setting(0.0, "Training reward for each unit of potential", limits=(0, 100))
    inputs: str = setting(
        "raw",
        "The observation as it comes, or features made by hand for one task",
        choices=("raw", "geocaching", "hazard"),
    )
    bins: int = setting(8, "Levels for each element of a raw `Box`", limits=(2, 256))

    @property
    def informed(self) -> bool:
        return False

    @property
    def tailored(self) -> bool:
        """Whether anything but a number was chosen for the task."""
        return self.inputs != "raw"  # raw inputs have no potential, and so no shaping

    def learning_rate_at(self, progress: float) -> float:
        return self.learning_rate * tenfold_fall(progress)


def tenfold_fall(progress: float) -> float:
    return 1 - 0.9 * min(progress, 1)


@dataclasses.dataclass(frozen=True)
class GreedySettings(LearnerSettings):
    history: int = setting(4, "Recent observations that make a state", limits=(1, 64))
    exploration: float = setting(0.05, "The final ε, which evaluation keeps", limits=FRACTION)
    exploration_share: float = setting(
        0.3, "The share of the budget over which ε falls from 1", limits=(1e-6, 1)
    )


@dataclasses.dataclass(frozen=True)
class TabularSettings(GreedySettings):
    fields: str = setting("", "The fields of the encoding that a state holds. Empty: all")
    trace: float = setting(0.8, "λ of the multi-step target", limits=FRACTION)
    rows: int = setting(10_000, "The most visited states, which are kept", limits=(1, 10**8))

    @property
    def tailored(self) -> bool:
        return super().tailored or bool(self.fields)


@dataclasses.dataclass(frozen=True)
class DQNSettings(GreedySettings):
    width: int = setting(64, "Units in each of two hidden layers", limits=(1, 2048))
    batch: int = setting(256, "Transitions in an update", limits=(1, 65_536))
    update_every: int = setting(1, "Steps of all lanes between updates", limits=(1, 1024))
    replay: int = setting(100_000, "Transitions kept", limits=(10_000, 2_000_000))
    target_every: int = setting(4000, "Steps between target copies", limits=(1, 10**9))
    lookahead: int = setting(3, "The n of n-step targets", limits=(1, 64))


@dataclasses.dataclass(frozen=True)
class ClippedSettings(LearnerSettings):
    width: int = setting(64, "Units in each hidden layer", limits=(2, 2048))
    epochs: int = setting(4, "Passes over each rollout", limits=(1, 100))
    minibatches: int = setting(4, "Updates in a pass", limits=(1, 1024))
    trace: float = setting(0.9, "λ of generalised advantage estimation", limits=FRACTION)
    clip: float = setting(0.2, "The clip range of the probability ratio", limits=(1e-3, 10))
    entropy: float = setting(0.01, "The weight of the entropy bonus", limits=(0, 10))
    value_weight: float = setting(0.5, "The weight of the value loss", limits=(0, 100))


@dataclasses.dataclass(frozen=True)
class RolloutSettings(ClippedSettings):
    rollout: int = setting(128, "Steps of each lane between updates", limits=(2, 4096))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lanes * self.rollout < 2 * self.minibatches:
            raise UsageError("lanes × rollout must give each of the minibatches two steps.")


@dataclasses.dataclass(frozen=True)
class PPOSettings(RolloutSettings):
    history: int = setting(4, "Recent observations in the input", limits=(1, 64))


@dataclasses.dataclass(frozen=True)
class RL2Settings(ClippedSettings):
    """The entropy bonus falls tenfold, like the learning rate."""

    embedding: int = setting(64, "Units between the input and the GRU", limits=(1, 2048))
    reward_scale: float = setting(1.0, "Multiplies rewards in training", limits=(1e-6, 1e6))
    prediction_weight: float = setting(
        0.0, "The weight of a loss for predicting the next input", limits=(0, 100)
    )
    hazard_map: bool = setting(False, "Keep a Bayesian map of hazards. The agent is then informed")
    clock: str = setting("", "Discount only steps after which this key is not 0. Empty: all")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lanes % self.minibatches:
            raise UsageError(
                f"lanes ({self.lanes}) must be a multiple of minibatches ({self.minibatches})."
            )
        if self.hazard_map and self.inputs != "hazard":
            raise UsageError("hazard_map is a setting for the hazard grid alone: inputs=hazard.")

    @property
    def informed(self) -> bool:
        return self.hazard_map

    @property
    def tailored(self) -> bool:
        return super().tailored or bool(self.clock)
