"""Stable-Baselines3 on aigym: a native `VecEnv`, and trained models as agents."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from aigym.envs.core.world import Observation
from aigym.errors import UsageError, require_extra
from aigym.settings import checked
from aigym.tasks.briefing import Briefing

require_extra("rl", "aigym_baselines.sb3")

import torch  # noqa: E402
from stable_baselines3.common.base_class import BaseAlgorithm  # noqa: E402
from stable_baselines3.common.vec_env import VecEnv  # noqa: E402


def make_vec_env(env_id: str, lanes: int, **settings: Any) -> "NativeVecEnv":
    """In place of Stable-Baselines3's function of this name."""
    mode = AutoresetMode.SAME_STEP
    return NativeVecEnv(gymnasium.make_vec(env_id, lanes, autoreset_mode=mode, **settings))


class NativeVecEnv(VecEnv):
    """A Gymnasium vector environment that resets in the same step, as a `VecEnv`."""

    def __init__(self, env: gymnasium.vector.VectorEnv) -> None:
        if env.metadata.get("autoreset_mode") is not AutoresetMode.SAME_STEP:
            raise UsageError('NativeVecEnv needs an environment with autoreset_mode="SameStep".')
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        seeds: Any = self._seeds if self._seeds[0] is not None else None
        if not any(self._options):
            observation, _ = self.env.reset(seed=seeds)
        else:
            self.env.reset(seed=seeds)
            for lane, options in enumerate(self._options):
                mask = np.arange(self.num_envs) == lane
                observation, _ = self.env.reset(seed=seeds, options={**options, "reset_mask": mask})
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observation, rewards, terminated, truncated, info = self.env.step(self._actions)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        ended = terminated | truncated
        if "final_obs" in info:
            for lane in np.flatnonzero(ended):
                infos[lane]["TimeLimit.truncated"] = not terminated[lane]
                infos[lane]["terminal_observation"] = info["final_obs"][lane]
        return observation, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        frames: Any = self.env.render()
        return list(frames or ())

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """The lanes share one object, so each gives the same value."""
        return [getattr(self.env.unwrapped, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._require_all_lanes(indices)
        setattr(self.env.unwrapped, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        self._require_all_lanes(indices)
        return [getattr(self.env, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _require_all_lanes(self, indices: Any) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise UsageError("The lanes share one object, so none can be changed alone.")


class SB3Agent:
    """Wraps a trained model, recurrent or not, for `aigym.evaluate`.

    It samples from the policy, as training did, unless `deterministic`. It declares the model's
    own step count unless given `training_steps`. A `VecNormalize` on the model is applied.
    """

    def __init__(
        self, model: Any, *, deterministic: bool = False, training_steps: int | None = None
    ) -> None:
        if not isinstance(model, BaseAlgorithm):
            raise UsageError(f"SB3Agent takes a Stable-Baselines3 model, not {model!r}.")
        self.__name__ = type(model).__name__
        self.model: Any = model
        self.settings = {"deterministic": checked("deterministic", deterministic, bool)}
        steps = model.num_timesteps if training_steps is None else training_steps
        self.training_steps = checked("training_steps", steps, int, (0, 10**15))

    def __call__(self, briefing: Briefing) -> "SB3Agent":
        model = self.model
        for ours, theirs in (
            (briefing.observation_space, model.observation_space),
            (briefing.action_space, model.action_space),
        ):
            if ours != theirs:
                raise UsageError(f"The model was trained on {theirs}, but the task has {ours}.")
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "SB3Agent":
        return copy.copy(self)

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.observation, self.rng, self.state = observation, rng, None

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.observation = observation

    def act(self) -> int:
        normaliser = self.model.get_vec_normalize_env()
        seen = normaliser.normalize_obs(self.observation) if normaliser else self.observation
        deterministic, device = self.settings["deterministic"], self.model.device
        # The model would draw from the global streams, and results would depend on their past.
        with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
            torch.manual_seed(int(self.rng.integers(2**63)))
            action, self.state = self.model.policy.predict(seen, self.state, None, deterministic)
        if not deterministic and self.rng.random() < getattr(self.model, "exploration_rate", 0):
            return int(self.rng.integers(self.model.action_space.n))
        return int(action)
