"""Torch policies as agents, played on many episodes at once."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from aigym.errors import UsageError, require_extra
from aigym.settings import checked
from aigym.tasks.briefing import Briefing
from aigym_baselines.sampling import Draws, gumbel

require_extra("torch", "aigym_baselines.batched")

import torch  # noqa: E402


class BatchedPolicy:
    """A frozen policy with a memory, and its own factory. A subclass says how it `decide`s.

    Each lane samples with its own generator, so an episode does not depend on its batch.
    """

    batched = True
    observation = "flat"

    def __init__(self, name: str, deterministic: bool, training_steps: int | None) -> None:
        self.__name__ = name
        self.settings = {"deterministic": checked("deterministic", deterministic, bool)}
        if training_steps is not None:
            self.training_steps = checked("training_steps", training_steps, int, (0, 10**15))

    def decide(self, observations: Any, memory: Any) -> tuple[torch.Tensor, Any]:
        """(lanes, actions) logits, and the next memory. The first memory is None."""
        raise NotImplementedError

    def __call__(self, briefing: Briefing) -> Self:
        self.actions = int(briefing.action_space.n)
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)

    def reset(self, observations: Any, rngs: Sequence[np.random.Generator]) -> None:
        self.seen, self.rngs, self.memory = observations, rngs, None
        self._draws = Draws(rngs, self.actions)

    def observe(self, actions: np.ndarray, observations: Any, rewards: np.ndarray) -> None:
        self.seen = observations

    @torch.inference_mode()
    def act(self) -> np.ndarray:
        logits, self.memory = self.decide(self.seen, self.memory)
        if tuple(logits.shape) != (shape := (len(self.rngs), self.actions)):
            raise UsageError(f"The policy must give logits of {shape}, not {tuple(logits.shape)}.")
        if logits.isnan().any():
            raise UsageError("The policy gave NaN.")
        if self.settings["deterministic"]:
            return logits.argmax(1).numpy(force=True)
        return (logits.float().numpy(force=True) + gumbel(self._draws.take())).argmax(1)


class TorchAgent(BatchedPolicy):
    """Ranks a trained network: `aigym.evaluate(TorchAgent(policy), "abcd")`.

    Args:
        policy: takes (lanes, inputs) float32 `flat` observations and its memory, which is None at
            an episode's start. Returns (lanes, actions) logits and its next memory. A module is
            put in evaluation mode, and its inputs go to the device of its parameters.
        deterministic: take the likeliest action, instead of sampling.
        training_steps: the environment steps behind it, for the tables.
    """

    def __init__(
        self,
        policy: Callable[[torch.Tensor, Any], tuple[torch.Tensor, Any]],
        *,
        deterministic: bool = False,
        training_steps: int | None = None,
    ) -> None:
        name = getattr(policy, "__name__", type(policy).__name__)
        super().__init__(name, deterministic, training_steps)
        self.policy, self.device = policy, torch.device("cpu")
        if isinstance(policy, torch.nn.Module):
            self.device = next(policy.eval().parameters(), torch.empty(0)).device

    def decide(self, observations: Any, memory: Any) -> tuple[torch.Tensor, Any]:
        decided = self.policy(torch.from_numpy(observations).to(self.device), memory)
        if not isinstance(decided, tuple):
            raise UsageError("The policy must return (logits, memory). The memory may be None.")
        return decided
