"""The `spec` of our environments, which end their own episodes and need no `TimeLimit`."""

import inspect
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec


class HorizonSpec(EnvSpec):
    """`max_episode_steps` is the most steps that an episode can take, as wrappers expect.

    To make an environment, Gymnasium reads the same field as a limit to impose. That would cut
    short a copy made with longer settings, so it and JSON see only a limit that was asked for.
    """

    _horizon: int
    _limit: int | None

    @classmethod
    def of(cls, spec: EnvSpec, horizon: int) -> "HorizonSpec":
        own = cls.__new__(cls)
        vars(own).update(vars(spec), _horizon=horizon)
        own._limit = vars(own).pop("max_episode_steps", vars(spec).get("_limit"))
        if spec.kwargs.get("max_episode_steps") not in (None, -1):  # as `make_vec` passes it
            own._limit = spec.kwargs["max_episode_steps"]
        return own

    @property
    def max_episode_steps(self) -> int | None:
        here: Any = inspect.currentframe()
        if here.f_back.f_globals.get("__name__") == gymnasium.make.__module__:
            return self._limit
        steps = (self._limit, getattr(self, "_horizon", None))
        return min(filter(None, steps), default=None)

    @max_episode_steps.setter
    def max_episode_steps(self, limit: int | None) -> None:
        self._limit = limit

    def to_json(self) -> str:
        plain = EnvSpec(self.id)
        vars(plain).update(vars(self), max_episode_steps=self._limit)
        return plain.to_json()
