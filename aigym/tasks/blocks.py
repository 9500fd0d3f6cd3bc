"""What a subject did, in the terms that an agent replays."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from aigym.envs.core.world import Observation

if TYPE_CHECKING:
    from aigym.tasks.task import Task


class Step(NamedTuple):
    action: int
    observation: Observation
    reward: float

    @classmethod
    def showing(cls, action: int, reward: float, **seen: object) -> "Step":
        """A step whose observation is `seen`, with the two parts that every world adds."""
        return cls(action, seen | {"rewarded": int(reward > 0), "last_action": action}, reward)


@dataclasses.dataclass(frozen=True, eq=False)
class Block:
    """A stretch with one hidden problem, which an agent replays from fresh beliefs.

    Attributes:
        first: the observation before the first step.
        allowed: (steps, actions) what the subject chose among, or None for every action. A step
            with one action is no choice, as when a trial was missed.
        legal_only: whether its table could hold only the moves that `Trials.legal` gives.
        times: for each step, the times that its row held.
    """

    label: str
    task: "Task"
    first: Observation
    steps: list[Step]
    allowed: np.ndarray | None = None
    legal_only: bool = False
    times: Sequence[Mapping[str, float | str]] = ()

    @functools.cached_property
    def trial_ends(self) -> list[int]:
        """The steps, from 0, that end a trial."""
        return self.task.trials.ends([step.observation for step in self.steps])

    @property
    def correct(self) -> list[bool]:
        """Whether the last step of each trial paid."""
        return [self.steps[end].reward > 0 for end in self.trial_ends]

    @property
    def trial_rewards(self) -> np.ndarray:
        """(trials,)"""
        earned = np.cumsum([step.reward for step in self.steps])
        return np.diff(earned[self.trial_ends], prepend=0)

    @functools.cached_property
    def options(self) -> np.ndarray:
        """`allowed`, as an array in every case."""
        shape = len(self.steps), self.task.world().actions
        return np.ones(shape, bool) if self.allowed is None else self.allowed
