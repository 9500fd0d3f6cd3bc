"""Training speed: `rl2` beside RecurrentPPO, and the `VecEnv` adapter beside `DummyVecEnv`."""

import functools
import itertools
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from aigym.registry import TASKS
from aigym.tasks.lookup import get_task
from aigym_baselines.catalogue import tuned_settings
from aigym_baselines.sb3 import make_vec_env
from aigym_baselines.trainer import Trainer
from benchmarks.timing import Call, Comparison, compare

WIDTHS = (64, 128)
"""Those of `rl2` and `rl2-large`."""


def seconds_per_step(task: str, agent: str, width: int, **changes: Any) -> float:
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(task, agent, folder, changes={"width": width, **changes})
        started = time.process_time()
        trainer.train()
        return (time.process_time() - started) / trainer.steps


def learners(task: str, width: int) -> Iterator[Comparison]:
    """Beside RecurrentPPO as shipped, then with updates as few and large as `rl2`'s."""
    timed = functools.partial(seconds_per_step, task, width=width)
    timed("rl2", steps=8, lanes=2, minibatches=1)  # compiles
    timed("recurrent-ppo", steps=1, lanes=2, rollout=4, minibatches=1)
    subject, ours = f"rl2 of width {width} on {task}, a step", timed("rl2", steps=300_000)
    shipped = timed("recurrent-ppo", steps=8000)
    yield Comparison(subject, ours, "RecurrentPPO, as shipped", shipped, target_ratio=5)
    settings: Any = tuned_settings("rl2", task, {})
    alike = {name: getattr(settings, name) for name in ("lanes", "epochs", "minibatches")}
    matched = timed("recurrent-ppo", steps=1, rollout=get_task(task).world().horizon, **alike)
    yield Comparison(subject, ours, "RecurrentPPO, rl2's batches", matched)


def stepper(env: VecEnv) -> Call:
    env.seed(0)
    env.reset()
    drawn = np.random.default_rng(0).integers(env.action_space.n, size=(1000, env.num_envs))
    actions = itertools.cycle(drawn)
    return lambda: env.step(next(actions))


def adapter(env_id: str, lanes: int) -> Comparison:
    peer = DummyVecEnv([lambda: gymnasium.make("CartPole-v1")] * lanes)
    ours = stepper(make_vec_env(env_id, lanes))
    return compare(f"{env_id} VecEnv, {lanes} lanes", ours, "DummyVecEnv CartPole", stepper(peer))


def comparisons() -> Iterator[Comparison]:
    for task, width in itertools.product(("abcd", "rule"), WIDTHS):
        yield from learners(task, width)
    for entry in TASKS.values():
        if entry.env_id in gymnasium.registry:
            yield from (adapter(entry.env_id, lanes) for lanes in (4, 256))
