"""The `gymnasium.Env` behind every id."""

import operator
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from aigym.envs.core.forms import Flattener, space_in, text_writer
from aigym.envs.core.kernels import CONTINUE, NEEDS_RESET
from aigym.envs.core.lanes import (
    FRAMES_PER_SECOND,
    RENDER_MODES,
    SEED_MASK,
    Lanes,
    bad_action,
    checked_seed,
)
from aigym.envs.core.world import TERMINATED, TRUNCATED, Observation, World, build_world
from aigym.jit import Record


def checked_action(action: Any, world: World) -> int:
    try:
        number = operator.index(action)
    except TypeError:
        raise bad_action(action, world) from None
    if not 0 <= number < world.actions:
        raise bad_action(action, world)
    return number


class CompiledEnv(Lanes, gymnasium.Env):  # type: ignore[override]
    """One lane of a `World`. `state` is its record, and `world` holds its settings."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012
    _STEP = "step_one"

    def __init__(
        self,
        world: str | type[World],
        render_mode: str | None = None,
        observation: str = "dict",
        display: Any = None,
        **settings: Any,
    ) -> None:
        Lanes.__init__(self, build_world(world, settings), 1, render_mode, observation, display)
        self.observation_space = space_in(observation, self.world.observation_space())
        self.action_space = gymnasium.spaces.Discrete(self.world.actions)
        self._seeded = False

    def _observer(self) -> Callable[[], Any]:
        if self.form == "flat":
            return Flattener(self.world.observation_space(), self.records).row
        keys, values = self.world.discretes, self._words[0, : len(self.world.discretes)]
        boxes = [(key, view[0, ...]) for key, view in self._boxes]

        def as_dict() -> Observation:
            observation = dict(zip(keys, values.tolist()))  # noqa: B905
            for key, box in boxes:
                observation[key] = box.copy()
            return observation

        if self.form == "dict":
            return as_dict
        write = text_writer(self.world, self._display)
        return lambda: write(as_dict())

    @property
    def state(self) -> Record:
        return self.lane(0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            seed = checked_seed(seed)
            stream = seed & SEED_MASK
        else:
            stream = CONTINUE if self._seeded else self.np_random_seed & SEED_MASK
        self._reset_lanes(np.array([stream]), options)
        if seed is not None:
            self._seed_np_random(seed)
        self._seeded = True
        if self._window is not None:
            self._draw(0)
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if type(action) is not int or not 0 <= action < self.world.actions:
            action = checked_action(action, self.world)
        reward, status = self._step(self.records, self._rules, action)
        if status == NEEDS_RESET:
            raise ResetNeeded("No episode is running. Call reset() before step().")
        if self._window is not None:
            self._draw(0)
        return self._observe(), reward, status == TERMINATED, status == TRUNCATED, {}

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("render() needs a render_mode, given to gym.make.")
            return None
        return self._draw(0)

    def close(self) -> None:
        self._close_window()
