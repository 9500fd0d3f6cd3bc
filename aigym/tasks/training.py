"""Training environments, which count their steps and keep clear of evaluation seeds."""

import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorWrapper

from aigym.errors import UsageError, unknown
from aigym.tasks.seeds import training_seed
from aigym.tasks.task import Task


class Training:
    """Makes one run's training environments. It guards against accidents; it is no sandbox."""

    def __init__(self, task: Task, run: int, form: str = "dict") -> None:
        self.task = task
        self.form = form
        self.run = run
        self.steps = 0
        self.open = True
        self._process: int | None = os.getpid()
        # Far from typed seeds, so that unseeded environments differ from seeded ones.
        self._default_seed = 2**64

    def make_env(self, **lengths: Any) -> gymnasium.Env:
        return TrainingEnv(self.task.make_training(**self._checked(lengths)), self)

    def make_vector_env(
        self, num_envs: int, autoreset_mode: AutoresetMode | str = "NextStep", **lengths: Any
    ) -> gymnasium.vector.VectorEnv:
        env = self.task.make_training(
            num_envs, autoreset_mode=autoreset_mode, **self._checked(lengths)
        )
        return TrainingVectorEnv(env, self)

    def _checked(self, lengths: dict[str, Any]) -> dict[str, Any]:
        self.require_open()
        for name in lengths.keys() - {"observation"}:
            if name not in self.task.length_names():
                raise unknown("length setting", name, self.task.length_names())
        return {"observation": self.form} | lengths

    def require_open(self) -> None:
        if not self.open:
            raise UsageError("Training environments work only during the agent's __init__.")

    def require_countable(self) -> None:
        self.require_open()
        if self._process is None:
            raise UsageError(
                "A training environment cannot be pickled or used in another process, where its "
                "steps would go uncounted. For many lanes, use briefing.make_vector_env."
            )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_process": None}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Training":
        """A copy of an environment goes on counting here."""
        return self

    def seed_for(self, seed: Any, seeded: bool) -> int | None:
        """An environment's first reset always gets a seed, so that training is repeatable."""
        if self._process != os.getpid():  # a fork copies without pickling
            self._process = None
        self.require_countable()
        if seed is None and seeded:
            return None
        if seed is None:
            seed, self._default_seed = self._default_seed, self._default_seed + 1
        return training_seed(self.run, seed)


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
        self._training.require_countable()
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
        self._training.require_countable()
        result = self.env.step(actions)
        self._training.steps += self.num_envs
        return result
