"""Any Gymnasium environment with discrete actions, as a task."""

import contextlib
import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from aigym.envs.core.forms import space_in
from aigym.envs.core.single import checked_action
from aigym.errors import UsageError, import_users, load
from aigym.tasks.seeds import TRAINING
from aigym.tasks.task import Task
from aigym.tasks.text import converter

PREFIX = "gym:"
MOST_STEPS = 100_000
"""In an episode of an environment that has no time limit."""


@contextlib.contextmanager
def _blamed_on(env_id: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = " ".join(str(error).partition(" was raised from")[0].split())
        raise UsageError(f"Gymnasium's {env_id} raised {type(error).__name__}: {cause}") from error


class ForeignWorld:
    """What the harness asks of a `World`, read off a Gymnasium environment."""

    def __init__(self, env: Any, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.horizon = env.spec.max_episode_steps or MOST_STEPS
        self.actions = int(env.action_space.n)
        self.action_names = tuple(f"action {number}" for number in range(self.actions))
        self._space = env.observation_space

    def observation_space(self) -> spaces.Space:
        return self._space


class ForeignEnv(gymnasium.Wrapper):
    """Holds an environment to our terms: actions count from 0 and are checked, and episodes end.

    Observations pass unchanged, unless another `form` is asked for.
    """

    def __init__(self, env: Any, settings: dict[str, Any], form: str, display: Any) -> None:
        super().__init__(env)
        self.world: Any = ForeignWorld(env, settings)
        self.observation_space = space_in(form, env.observation_space)
        self._convert = converter(form, self.world, env.observation_space, display)
        self._first_action = int(env.action_space.start)
        self.action_space = spaces.Discrete(self.world.actions)
        self._steps, self._id = 0, env.spec.id

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._steps = 0
        with _blamed_on(self._id):
            try:
                self.unconverted, info = self.env.reset(seed=seed, options=options)
            except (ValueError, OverflowError):
                if seed is None or seed < 2**32:
                    raise
                # Some take only 32 bits. The top one still keeps training and evaluation apart.
                short = seed % 2**31 + 2**31 * (seed in TRAINING)
                self.unconverted, info = self.env.reset(seed=short, options=options)
        return self._convert(self.unconverted), info

    def step(self, action: Any) -> Any:
        action = self._first_action + checked_action(action, self.world)
        self.unconverted, paid, terminated, truncated, info = self.env.step(action)
        reward, name = float(paid), self._id
        if not math.isfinite(reward):
            raise UsageError(f"{name} paid a reward of {reward}.")
        self._steps += 1
        if self._steps >= self.world.horizon and not (terminated or truncated):
            raise UsageError(
                f"An episode of {name} did not end within {self._steps:,} steps. "
                "Give the task a limit, such as ,max_episode_steps=500."
            )
        return self._convert(self.unconverted), reward, bool(terminated), bool(truncated), info

    @property
    def spec(self) -> Any:  # type: ignore[override]
        """Without this wrapper, so that a recording's environment needs only Gymnasium."""
        return self.env.spec


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GymnasiumTask(Task):
    """Its settings are keywords of `gymnasium.make`. It has no oracle, and so no score."""

    spec: Any = None
    """Its own copy, so that a worker need not have registered the id."""

    @classmethod
    def of(cls, env_id: str) -> "GymnasiumTask":
        """`env_id` may start with the module that registers it, as in `popgym:popgym-...`."""
        module, _, name = env_id.rpartition(":")
        if module:
            import_users(module)
        with _blamed_on(name):
            spec = gymnasium.spec(name)
            if str(spec.entry_point).startswith("__main__:"):  # which a worker could not import
                spec = dataclasses.replace(spec, entry_point=load(str(spec.entry_point)))
        return cls(summary=f"Gymnasium's {name}", name=PREFIX + name, env_id=name, spec=spec)

    def length_names(self) -> list[str]:
        return ["max_episode_steps"]

    def _check_names(self, names: list[str]) -> None:
        """Only the environment knows its keywords."""
        if "observation" in names:
            raise UsageError("observation is no setting of a task: each agent names its own form.")

    def _rivals(self) -> dict[str, str]:
        return {}

    def _text_names(self) -> list[str]:
        return []

    def _default_values(self) -> dict[str, Any]:
        return {**self.spec.kwargs, "max_episode_steps": self.spec.max_episode_steps}

    def _values(self, world: Any) -> dict[str, Any]:
        return self._default_values() | world.settings

    def _build_world(self, settings: dict[str, Any]) -> ForeignWorld:
        with self._make(settings) as env:
            if env.spec.max_episode_steps is None:  # random actions must end an episode
                rng = np.random.default_rng(0)
                actions = itertools.cycle(rng.integers(env.world.actions, size=MOST_STEPS).tolist())
                env.reset(seed=0)
                while not any(env.step(next(actions))[2:4]):
                    pass
            return env.world

    def _make(self, keywords: dict[str, Any]) -> Any:
        name, form = self.env_id, keywords.get("observation", "dict")
        keywords = {key: value for key, value in keywords.items() if key != "observation"}
        with _blamed_on(name):
            # Gymnasium's checker does not survive a refused first seed.
            env = gymnasium.make(self.spec, **{"disable_env_checker": True} | keywords)
        if not isinstance(env.action_space, spaces.Discrete):
            kind = type(env.action_space).__name__
            raise UsageError(f"{name} takes {kind} actions, but a task needs Discrete ones.")
        return ForeignEnv(env, keywords, form, self.display)

    def _make_vector(self, num_envs: int, keywords: dict[str, Any]) -> Any:
        mode = keywords.pop("autoreset_mode", "NextStep")
        make = functools.partial(self._make, keywords)
        return gymnasium.vector.SyncVectorEnv([make] * num_envs, autoreset_mode=mode)
