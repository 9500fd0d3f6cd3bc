"""Our worlds as pure functions, for JAX loops: they work under `jit`, `scan` and `vmap`.

They call the same compiled dynamics on the host, once for all of a `vmap`'s lanes. On a GPU, each
step therefore waits for a copy of the state to the host and back.
"""

import functools
import threading
from typing import Any, NamedTuple

import numpy as np

from aigym.envs.core.forms import space_in
from aigym.envs.core.lanes import SEED_MASK
from aigym.envs.core.world import World
from aigym.errors import UsageError, require_extra
from aigym.tasks.lookup import get_task
from aigym.tasks.task import Task

require_extra("jax", "aigym.jax")

import jax  # noqa: E402


class Step(NamedTuple):
    """After an ending, `state` and `observation` are already those of the next episode."""

    state: Any
    observation: Any
    reward: Any
    terminated: Any
    truncated: Any


class FunctionalEnv:
    """A task's environment as `reset(key)` and `step(state, action)`.

    A state is a uint32 vector that holds the whole record, its random stream included.

    Args:
        task: one player's, on one of our worlds, in any spelling.
        observation: `flat` or `dict`.
    """

    def __init__(self, task: str | Task, observation: str = "flat") -> None:
        self.task, self.form = get_task(task), observation
        world = self.task.world()
        if self.task.game or not isinstance(world, World) or observation == "text":
            raise UsageError("JAX loops take one player on one of our worlds, as flat or dict.")
        self.observation_space = space = space_in(observation, world.observation_space())
        self.actions, self.horizon = world.actions, world.horizon
        seen = _like(space) if observation == "flat" else {k: _like(s) for k, s in space.items()}
        state = jax.ShapeDtypeStruct((world.dtype.itemsize // 4,), np.uint32)
        scalars = (jax.ShapeDtypeStruct((), kind) for kind in (np.float32, np.bool_, np.bool_))
        self._shapes = Step(state, seen, *scalars)
        self._lanes = functools.lru_cache(4)(self._new_lanes)
        self._lock = threading.Lock()

    def reset(self, key: Any) -> tuple[Any, Any]:
        """From a JAX key: the state, and the first observation."""
        bits = jax.random.bits(key, (2,), np.uint32)
        return _on_host(self._reset, self._shapes[:2], bits)

    def step(self, state: Any, action: Any) -> Step:
        """The same state and action always give the same `Step`."""
        return _on_host(self._step, self._shapes, state, action)

    def _new_lanes(self, count: int) -> Any:
        lanes = self.task.make_vector(count, observation=self.form, autoreset_mode="SameStep")
        lanes.reset(seed=0)
        return lanes

    def _reset(self, bits: Any) -> Any:
        seeds = np.ascontiguousarray(bits).view(np.int64)[..., 0] & SEED_MASK
        with self._lock:
            lanes = self._lanes(seeds.size)
            observation, _ = lanes.reset(seed=seeds.ravel().tolist())
            found = lanes.records.view(np.uint32).copy(), observation
        return _shaped(found, self._shapes[:2], seeds.shape)

    def _step(self, state: Any, action: Any) -> Step:
        action = np.asarray(action)
        with self._lock:
            lanes = self._lanes(action.size)
            words = lanes.records.view(np.uint32)
            if np.shape(state) != (*action.shape, *self._shapes.state.shape):
                raise UsageError("step takes one state and one action. For many, use jax.vmap.")
            words[:] = np.asarray(state).ravel()
            outcome = lanes.step(action.ravel())[:4]
            found = Step(words.copy(), *outcome)
        return _shaped(found, self._shapes, action.shape)


def _on_host(function: Any, shapes: Any, *arguments: Any) -> Any:
    return jax.pure_callback(function, shapes, *arguments, vmap_method="broadcast_all")


def _like(space: Any) -> Any:
    return jax.ShapeDtypeStruct(space.shape, jax.dtypes.canonicalize_dtype(space.dtype))


def _shaped(arrays: Any, shapes: Any, lanes: tuple[int, ...]) -> Any:
    def shaped(array: np.ndarray, like: Any) -> np.ndarray:
        return array.astype(like.dtype, copy=False).reshape((*lanes, *like.shape))

    return jax.tree.map(shaped, arrays, shapes)
