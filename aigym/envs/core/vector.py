"""The native `VectorEnv` behind every id: all lanes step in one compiled call."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from aigym.envs.core.forms import Flattener, space_in, text_writer
from aigym.envs.core.kernels import BAD_ACTION, CONTINUE, SKIP
from aigym.envs.core.lanes import (
    FRAMES_PER_SECOND,
    RENDER_MODES,
    SEED_MASK,
    Lanes,
    bad_action,
    checked_seed,
)
from aigym.envs.core.single import CompiledEnv
from aigym.envs.core.world import RUNNING, Observation, World, build_world
from aigym.errors import UsageError, unknown
from aigym.settings import checked

MAX_LANES = 2**20
MAX_BYTES = 2**31
NO_LIMIT = 2**31 - 1
_INT64, _BOOL = np.dtype(np.int64), np.dtype(bool)  # a step has no time to look them up

Seeds = int | Sequence[int | None] | None


def _copier(boxes: np.ndarray) -> Callable[[], np.ndarray]:
    """Copies (lanes, ...) `boxes`. NumPy copies many twice as fast if each is one item."""
    if len(boxes) < 64 or boxes[0].size < 2:
        return boxes.copy
    items = boxes.reshape(len(boxes), -1).view(f"V{boxes[0].nbytes}")
    return lambda: np.ndarray(boxes.shape, boxes.dtype, items.copy())


class CompiledVectorEnv(Lanes, VectorEnv):  # type: ignore[override]
    """Lane i, seeded s, equals a single environment seeded s + i, bit for bit."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": FRAMES_PER_SECOND,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }
    _STEP = "step_all"

    def __init__(
        self,
        world: str | type[World],
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        observation: str = "dict",
        display: Any = None,
        **settings: Any,
    ) -> None:
        built = build_world(world, settings)
        space = space_in(observation, built.observation_space())
        each = max(built.dtype.itemsize, 4 * spaces.flatdim(space) * (observation == "flat"))
        most = min(MAX_LANES, MAX_BYTES // each)
        self.num_envs = checked("num_envs", num_envs, int, (1, most))
        limit = NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
        self._limit = checked("max_episode_steps", limit, int, (1, NO_LIMIT))
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise unknown("autoreset mode", autoreset_mode, modes)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        Lanes.__init__(self, built, self.num_envs, render_mode, observation, display)
        self.single_observation_space = space
        self.single_action_space = spaces.Discrete(built.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._seen_shape = len(built.discretes) * (observation == "dict"), self.num_envs
        self._seeded = False
        self._blocked = True

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        options = dict(options or {})
        if seed is not None and not np.iterable(seed):
            seed = checked_seed(seed)
        seeds = self._lane_seeds(seed)
        if "reset_mask" in options:
            seeds[~self._checked_mask(options.pop("reset_mask"))] = SKIP
        self._reset_lanes(seeds, options)
        if isinstance(seed, int):
            self._seed_np_random(seed)
        self._seeded = True
        disabled = self.autoreset_mode is AutoresetMode.DISABLED
        self._blocked = disabled and bool(self.records["status"].any())
        if self._window is not None:
            self._draw(0)
        return self._observe(), {}

    def _lane_seeds(self, seed: Seeds) -> np.ndarray:
        if isinstance(seed, int):
            return (np.arange(self.num_envs) + (seed & SEED_MASK)) & SEED_MASK
        if self._seeded:
            seeds = np.full(self.num_envs, CONTINUE)
        else:
            seeds = self._lane_seeds(self.np_random_seed)
        if seed is not None:
            if len(seed) != self.num_envs:
                raise UsageError(f"{len(seed)} seeds were given for {self.num_envs} lanes.")
            for lane, own in enumerate(seed):
                if own is not None:
                    seeds[lane] = checked_seed(own) & SEED_MASK
        return seeds

    def _checked_mask(self, mask: Any) -> np.ndarray:
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise UsageError(f"reset_mask must be {self.num_envs} booleans, one a lane.")
        if not self._seeded and not mask.all():
            raise ResetNeeded("The first reset() must include every lane.")
        return mask

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if self._blocked:
            idle = np.flatnonzero(self.records["status"] != RUNNING)[0]
            raise ResetNeeded(f"No episode is running in lane {idle}. Call reset() before step().")
        try:
            actions = np.asarray(actions)
        except ValueError:
            raise UsageError("Invalid actions: expected one whole number a lane.") from None
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise UsageError(
                f"Invalid actions: expected {self.num_envs} whole numbers, one a lane, "
                f"but got shape {actions.shape} of {actions.dtype}."
            )
        rewards = np.empty(self.num_envs)
        seen: Any = np.empty(self._seen_shape, _INT64)
        flags = np.empty((2, self.num_envs), _BOOL)
        chosen = np.ascontiguousarray(actions, _INT64)
        ended = self._step(self.records, self._rules, chosen, self._limit, rewards, flags, seen)
        if ended == BAD_ACTION:
            lane = np.flatnonzero((chosen < 0) | (chosen >= self.world.actions))[0]
            raise UsageError(f"Lane {lane}: {bad_action(actions[lane].item(), self.world)}")
        info: dict[str, Any] = {}
        if ended and self.autoreset_mode is AutoresetMode.SAME_STEP:
            info, seen = self._restart(flags[0] | flags[1]), None
        elif ended and self.autoreset_mode is AutoresetMode.DISABLED:
            self._blocked = True
        if self._window is not None:
            self._draw(0)
        return self._observe(seen), rewards, flags[0], flags[1], info

    def _restart(self, ended: np.ndarray) -> dict[str, Any]:
        """Resets the lanes that ended, and returns their last observations."""
        final = np.full(self.num_envs, None)
        if self.form == "dict":
            final[ended] = self._dicts(ended)
        else:
            seen = self._observe()
            for lane in np.flatnonzero(ended).tolist():
                final[lane] = copy.copy(seen[lane])  # a view would keep all lanes alive
        self._reset_lanes(np.where(ended, CONTINUE, SKIP), None)
        return {
            "final_obs": final,
            "_final_obs": ended,
            "final_info": {},
            "_final_info": ended.copy(),
        }

    def _observer(self) -> Callable[..., Any]:
        """It may be given the (keys, lanes) rows that a step has already read."""
        if self.form == "text":
            write = text_writer(self.world, self._display)
            return lambda _=None: tuple(map(write, self._dicts(slice(None))))
        if self.form == "flat":
            flattener = Flattener(self.world.observation_space(), self.records)
            return lambda _=None: flattener.rows()
        keys, boxes = self.world.discretes, [(key, _copier(view)) for key, view in self._boxes]
        words = self._words[:, : len(keys)].T

        def as_dict(rows: Any = None) -> Observation:
            observation = dict(zip(keys, words.copy() if rows is None else rows))  # noqa: B905
            for key, copy_of in boxes:
                observation[key] = copy_of()
            return observation

        return as_dict

    def lane_env(self, lane: int) -> CompiledEnv:
        """One lane as a single environment. They share its record, so either can step it."""
        lane = range(self.num_envs)[lane]
        single = CompiledEnv.__new__(CompiledEnv)
        state = self.__getstate__() | {
            "observation_space": self.single_observation_space,
            "action_space": self.single_action_space,
            "records": self.records[lane : lane + 1],
        }
        single.__setstate__(state)
        return single

    def render(self) -> Any:
        """A frame for each lane. In `human` mode the window shows lane 0."""
        if self.render_mode in (None, "human"):
            return None
        return tuple(self._draw(lane) for lane in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self._close_window()
