"""Stable-Baselines3's DQN and PPO, and sb3-contrib's RecurrentPPO, on encoded observations."""

from typing import Any

import numpy as np
import sb3_contrib
import stable_baselines3
import torch
from gymnasium import spaces
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecFrameStack

from aigym.errors import UsageError
from aigym_baselines.encodings import Encoding
from aigym_baselines.learners import Report, Setup
from aigym_baselines.learners.tensors import (
    as_float16,
    checked_device,
    restore_training_state,
    training_state,
)
from aigym_baselines.sb3 import NativeVecEnv
from aigym_baselines.settings import DQNSettings, PPOSettings, RolloutSettings
from aigym_baselines.storage import Arrays

REPLAY_FIELDS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")
MAX_INPUTS = 2**31
"""Steps in a replay or rollout buffer × the inputs of each."""
RANDOM_STEPS = 5000
"""DQN acts at random for this long before it learns."""


class Encoded(VecEnvWrapper):
    """One-hot observations and shaped rewards. It collects the true returns of episodes."""

    def __init__(self, env: VecEnv, encoding: Encoding, shaping: float) -> None:
        super().__init__(env, spaces.Box(0, 1, (encoding.width,), np.int8))
        self.encoding, self.shaping = encoding, shaping
        self.running = np.zeros(env.num_envs)
        self.finished: list[float] = []

    def reset(self) -> np.ndarray:
        observation: Any = self.venv.reset()
        codes = self.encoding.codes(observation)
        self.potential = self.encoding.potential(codes)
        return self.encoding.one_hot(codes)

    def step_wait(self) -> Any:
        step: Any = self.venv.step_wait()
        observation, rewards, ended, infos = step
        self.running += rewards
        codes = self.encoding.codes(observation)
        before, self.potential = self.potential, self.encoding.potential(codes)
        reached = self.potential.copy()
        for lane in np.flatnonzero(ended):
            last = self.encoding.codes_of_one(infos[lane]["terminal_observation"])
            infos[lane]["terminal_observation"] = self.encoding.one_hot(last)
            reached[lane] = self.encoding.potential(last)
            self.finished.append(float(self.running[lane]))
            self.running[lane] = 0
        shaped = rewards + self.shaping * (reached - before)
        return self.encoding.one_hot(codes), shaped, ended, infos


class StableLearner:
    def __init__(
        self, setup: Setup, settings: Any, algorithm: Any, policy: str, **arguments: Any
    ) -> None:
        self.training, self.settings = setup.training, settings
        native = NativeVecEnv(setup.training.make_vector_env(settings.lanes, "SameStep"))
        self.encoded = Encoded(native, setup.encoding, settings.shaping)
        history = getattr(settings, "history", 1)
        held = arguments.get("buffer_size") or settings.lanes * settings.rollout
        if held * history * setup.encoding.width > MAX_INPUTS:
            raise UsageError("The buffer is too large. Use less history, or hold fewer steps.")
        arguments["policy_kwargs"] |= {
            "activation_fn": torch.nn.ReLU,
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        }
        self.model = algorithm(
            policy,
            VecFrameStack(self.encoded, history) if history > 1 else self.encoded,
            learning_rate=lambda remaining: settings.learning_rate_at(1 - remaining),
            gamma=settings.discount,
            seed=setup.seed,
            device=checked_device(setup.device),
            **arguments,
        )
        self.model.set_logger(Logger(None, []))  # the default leaves a temporary folder behind

    def learn(self, report: Report) -> None:
        def on_step(*_: Any) -> bool:
            returns, self.encoded.finished = self.encoded.finished, []
            report(returns)
            return True

        self.model.num_timesteps = self.training.steps
        remaining = self.settings.steps - self.training.steps
        self.model.learn(remaining, on_step, log_interval=None, reset_num_timesteps=False)

    def state(self) -> Arrays:
        return training_state(self.model.policy, self.model.policy.optimizer)

    def restore(self, state: Arrays) -> None:
        restore_training_state(self.model.policy, self.model.policy.optimizer, state)


class DQN(StableLearner):
    def __init__(self, setup: Setup, settings: DQNSettings) -> None:
        super().__init__(
            setup,
            settings,
            stable_baselines3.DQN,
            "MlpPolicy",
            buffer_size=settings.replay,
            learning_starts=RANDOM_STEPS,
            batch_size=settings.batch,
            train_freq=settings.update_every,
            n_steps=settings.lookahead,
            target_update_interval=settings.target_every,
            exploration_fraction=settings.exploration_share,
            exploration_final_eps=settings.exploration,
            policy_kwargs={"net_arch": [settings.width] * 2},
        )

    def state(self) -> Arrays:
        replay = self.model.replay_buffer
        kept = (*REPLAY_FIELDS, "pos", "full")
        return super().state() | {name: np.asarray(getattr(replay, name)) for name in kept}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        replay = self.model.replay_buffer
        for name in REPLAY_FIELDS:
            getattr(replay, name)[:] = state[name]
        replay.pos, replay.full = int(state["pos"]), bool(state["full"])
        # New episodes start here, so n-step targets must not run on from the old ones.
        replay.timeouts[replay.pos - 1] += 1 - replay.dones[replay.pos - 1]
        replay.dones[replay.pos - 1] = 1

    def weights(self) -> Arrays:
        first, _, second, _, out = self.model.q_net.q_net
        return as_float16({"first": first, "second": second, "out": out})


def _clipped(settings: RolloutSettings) -> dict[str, Any]:
    return {
        "n_steps": settings.rollout,
        "batch_size": settings.lanes * settings.rollout // settings.minibatches,
        "n_epochs": settings.epochs,
        "gae_lambda": settings.trace,
        "clip_range": settings.clip,
        "ent_coef": settings.entropy,
        "vf_coef": settings.value_weight,
    }


class PPO(StableLearner):
    def __init__(self, setup: Setup, settings: PPOSettings) -> None:
        arguments = _clipped(settings) | {"policy_kwargs": {"net_arch": [settings.width] * 2}}
        super().__init__(setup, settings, stable_baselines3.PPO, "MlpPolicy", **arguments)

    def weights(self) -> Arrays:
        first, _, second, _ = self.model.policy.mlp_extractor.policy_net
        return as_float16({"first": first, "second": second, "out": self.model.policy.action_net})


class RecurrentPPO(StableLearner):
    def __init__(self, setup: Setup, settings: RolloutSettings) -> None:
        shape = {
            "lstm_hidden_size": settings.width,
            "net_arch": [settings.width],
            "shared_lstm": True,
            "enable_critic_lstm": False,
        }
        arguments = _clipped(settings) | {"policy_kwargs": shape}
        super().__init__(setup, settings, sb3_contrib.RecurrentPPO, "MlpLstmPolicy", **arguments)

    def weights(self) -> Arrays:
        policy = self.model.policy
        head = policy.mlp_extractor.policy_net[0]
        return as_float16({"lstm": policy.lstm_actor, "head": head, "out": policy.action_net})
