"""Stable-Baselines3 on aigym: a native `VecEnv`, and trained models as agents."""

import time
from collections.abc import Sequence
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from aigym.envs.core.vector import CompiledVectorEnv
from aigym.errors import UsageError, require_extra
from aigym.tasks.briefing import Briefing

require_extra("rl", "aigym_baselines.sb3")

import torch  # noqa: E402
from stable_baselines3.common import env_util  # noqa: E402
from stable_baselines3.common.base_class import BaseAlgorithm  # noqa: E402
from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm  # noqa: E402
from stable_baselines3.common.vec_env import VecEnv, VecNormalize  # noqa: E402

from aigym_baselines.batched import BatchedPolicy  # noqa: E402

_ONE_OBJECT_A_LANE = (
    *("monitor_dir", "wrapper_class", "vec_env_cls"),
    *("vec_env_kwargs", "monitor_kwargs", "wrapper_kwargs"),
)


def make_vec_env(
    env_id: Any,
    n_envs: int = 1,
    seed: int | None = None,
    start_index: int = 0,
    *,
    env_kwargs: dict[str, Any] | None = None,
    **keywords: Any,
) -> VecEnv:
    """Stable-Baselines3's function of this name, on one native vector environment.

    Settings may be plain keywords too. Those of its keywords that need an object for each lane,
    such as `wrapper_class` or `monitor_dir`, get its own much slower environments.
    """
    theirs = {name: keywords.pop(name, None) for name in _ONE_OBJECT_A_LANE}
    settings = {"render_mode": "rgb_array", **(env_kwargs or {}), **keywords}
    if isinstance(env_id, str) and not any(theirs.values()):
        lanes = gymnasium.make_vec(env_id, 1).unwrapped
        if isinstance(lanes, CompiledVectorEnv):
            mode = AutoresetMode.SAME_STEP
            env = NativeVecEnv(gymnasium.make_vec(env_id, n_envs, autoreset_mode=mode, **settings))
            env.seed(seed if seed is None else seed + start_index)
            return env
    settings = {**(env_kwargs or {}), **keywords}
    return env_util.make_vec_env(env_id, n_envs, seed, start_index, env_kwargs=settings, **theirs)


class NativeVecEnv(VecEnv):
    """A vector environment that resets in the same step, as a `VecEnv` of monitored ones."""

    def __init__(self, env: gymnasium.vector.VectorEnv) -> None:
        if env.metadata.get("autoreset_mode") is not AutoresetMode.SAME_STEP:
            raise UsageError('NativeVecEnv needs an environment with autoreset_mode="SameStep".')
        self.env, self._created = env, time.time()
        self._lanes: dict[int, Any] = {}
        # Built for one lane, as it would otherwise make an object of each to ask its render mode.
        super().__init__(1, env.single_observation_space, env.single_action_space)
        self.num_envs = env.num_envs
        self.reset_infos = [{} for _ in range(self.num_envs)]
        self._reset_seeds()
        self._reset_options()

    def reset(self) -> Any:
        seeds: Any = self._seeds if self._seeds[0] is not None else None
        if not any(self._options):
            observation, _ = self.env.reset(seed=seeds)
        else:
            self.env.reset(seed=seeds)
            for lane, options in enumerate(self._options):
                mask = np.arange(self.num_envs) == lane
                observation, _ = self.env.reset(seed=seeds, options={**options, "reset_mask": mask})
        self._returns, self._steps, self._starts = np.zeros(self.num_envs), 0, [0] * self.num_envs
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observation, rewards, terminated, truncated, info = self.env.step(self._actions)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        self._returns += rewards
        self._steps += 1
        if "final_obs" not in info:
            return observation, rewards.astype(np.float32), terminated, infos
        ended, seconds = terminated | truncated, round(time.time() - self._created, 6)
        for lane in np.flatnonzero(ended).tolist():
            earned, length = round(self._returns.item(lane), 6), self._steps - self._starts[lane]
            infos[lane] = {
                "TimeLimit.truncated": not terminated[lane],
                "terminal_observation": info["final_obs"][lane],
                "episode": {"r": earned, "l": length, "t": seconds},
            }
            self._returns[lane], self._starts[lane] = 0, self._steps
        return observation, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        frames: Any = self.env.render()
        return list(frames or ())

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(lane, attr_name) for lane in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        for lane in self._chosen(indices):
            setattr(lane, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        return [getattr(lane, method_name)(*args, **kwargs) for lane in self._chosen(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _chosen(self, indices: Any) -> list[Any]:
        """Each lane as a single environment, made when it is first asked for."""
        vector: Any = self.env.unwrapped
        for lane in set(self._get_indices(indices)) - set(self._lanes):
            own = isinstance(vector, CompiledVectorEnv)
            self._lanes[lane] = vector.lane_env(lane) if own else vector.envs[lane].unwrapped
        return [self._lanes[lane] for lane in self._get_indices(indices)]


class SB3Agent(BatchedPolicy):
    """Wraps a trained model, recurrent or not, for `aigym.evaluate`.

    Args:
        model: trained on the task's own observations, or on their flat form.
        deterministic: take the likeliest action. Otherwise it samples, as training did.
        training_steps: by default, the model's own count.
        normaliser: the `VecNormalize` that it was trained under, where the model has lost it by
            being saved. False says that observations were not normalised.
    """

    def __init__(
        self,
        model: Any,
        *,
        deterministic: bool = False,
        training_steps: int | None = None,
        normaliser: VecNormalize | bool | None = None,
    ) -> None:
        if not isinstance(model, BaseAlgorithm):
            raise UsageError(f"SB3Agent takes a Stable-Baselines3 model, not {model!r}.")
        steps = model.num_timesteps if training_steps is None else training_steps
        super().__init__(type(model).__name__, deterministic, steps)
        self.model: Any = model
        self.normaliser: Any = model.get_vec_normalize_env() if normaliser is None else normaliser
        if self.normaliser is None and _was_normalised(model):
            raise UsageError(
                "This model was trained under VecNormalize, which saving it leaves out. Pass "
                "normaliser=VecNormalize.load(path, env), or False if only rewards were normalised."
            )
        space = model.observation_space
        is_flat = isinstance(space, gymnasium.spaces.Box) and len(space.shape) == 1
        self.observation = "flat" if is_flat else "dict"

    def __call__(self, briefing: Briefing) -> Self:
        seen, trained_on = briefing.observation_space, self.model.observation_space
        # A flat space may have had another dtype, or a normaliser's bounds.
        same = seen.shape == trained_on.shape if self.observation == "flat" else seen == trained_on
        if not same or briefing.action_space != self.model.action_space:
            raise UsageError(
                f"The model was trained on {trained_on} and {self.model.action_space}, but the "
                f"task has {seen} and {briefing.action_space}."
            )
        return super().__call__(briefing)

    def decide(self, observations: Any, memory: Any) -> tuple[torch.Tensor, Any]:
        policy, lanes = self.model.policy, len(self.rngs)
        policy.set_training_mode(False)
        seen = self.normaliser.normalize_obs(observations) if self.normaliser else observations
        if not hasattr(policy, "get_distribution"):  # it acts on values, ε-greedily
            best = torch.as_tensor(policy.predict(seen, deterministic=True)[0])
            rate = 0 if self.settings["deterministic"] else self.model.exploration_rate
            greedy = torch.nn.functional.one_hot(best, self.actions)
            return ((1 - rate) * greedy + rate / self.actions).log(), None
        inputs = policy.obs_to_tensor(seen)[0]
        if not hasattr(policy, "lstm_actor"):
            return policy.get_distribution(inputs).distribution.logits, None
        if memory is None:
            layers, _, width = policy.lstm_hidden_state_shape
            memory = tuple(torch.zeros(2, layers, lanes, width, device=policy.device))
        starts = torch.zeros(lanes, device=policy.device)
        found, memory = policy.get_distribution(inputs, memory, starts)
        return found.distribution.logits, memory


def _was_normalised(model: Any) -> bool:
    """A saved model keeps its last observation, and under a normaliser the original too."""
    if not isinstance(model, OffPolicyAlgorithm):
        return model._last_original_obs is not None
    if model._last_obs is None:
        return False
    # These models always keep an original, so only a value out of bounds can tell.
    space: Any = model.observation_space
    parts: Any = space.spaces if isinstance(space, gymnasium.spaces.Dict) else {None: space}
    last: Any = model._last_obs if None not in parts else {None: model._last_obs}
    boxes = ((box, last[key]) for key, box in parts.items() if hasattr(box, "low"))
    return any(((seen < box.low) | (seen > box.high)).any() for box, seen in boxes)
