"""Training environments, which count their steps and keep clear of evaluation seeds."""

import itertools
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorWrapper

from aigym.errors import UsageError, unknown
from aigym.tasks.seeds import training_seed
from aigym.tasks.task import Task


class Training:
    """Makes one run's training environments. It guards against accidents; it is no sandbox."""

    def __init__(self, task: Task, run: int) -> None:
        self.task = task.solo()
        self.run = run
        self.steps = 0
        self.open = True
        self._lengths = self.task.world().Settings.lengths()
        # Far from typed seeds, so that unseeded environments differ from seeded ones.
        self._default_seeds = itertools.count(2**64)

    def make_env(self, **lengths: int) -> gymnasium.Env:
        return TrainingEnv(self.task.make(**self._checked(lengths)), self)

    def make_vector_env(
        self, num_envs: int, autoreset_mode: AutoresetMode | str = "NextStep", **lengths: int
    ) -> gymnasium.vector.VectorEnv:
        env = self.task.make_vector(
            num_envs, autoreset_mode=autoreset_mode, **self._checked(lengths)
        )
        return TrainingVectorEnv(env, self)

    def _checked(self, lengths: dict[str, int]) -> dict[str, int]:
        self.require_open()
        for name in lengths:
            if name not in self._lengths:
                raise unknown("length setting", name, self._lengths)
        return lengths

    def require_open(self) -> None:
        if not self.open:
            raise UsageError("Training environments work only during the agent's __init__.")

    def seed_for(self, seed: Any, seeded: bool) -> int | None:
        """An environment's first reset always gets a seed, so that training is repeatable."""
        self.require_open()
        if seed is None and seeded:
            return None
        return training_seed(self.run, next(self._default_seeds) if seed is None else seed)


class TrainingEnv(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, training: Training) -> None:
        super().__init__(env)
        self._training = training
        self._seeded = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        result = self.env.reset(seed=self._training.seed_for(seed, self._seeded), options=options)
        self._seeded = True
        return result

    def step(self, action: Any) -> Any:
        self._training.require_open()
        result = self.env.step(action)
        self._training.steps += 1
        return result


class TrainingVectorEnv(VectorWrapper):
    def __init__(self, env: gymnasium.vector.VectorEnv, training: Training) -> None:
        super().__init__(env)
        self._training = training
        self._seeded = False

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        if np.ndim(seed):
            seed = [self._training.seed_for(own, self._seeded) for own in seed]
        else:
            seed = self._training.seed_for(seed, self._seeded)
        result = self.env.reset(seed=seed, options=options)
        self._seeded = True
        return result

    def step(self, actions: Any) -> Any:
        self._training.require_open()
        result = self.env.step(actions)
        self._training.steps += self.num_envs
        return result
