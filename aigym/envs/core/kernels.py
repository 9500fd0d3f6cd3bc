"""Compiles a world's dynamics into the loops that the single and vector drivers call."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from aigym.envs.core.stream import mix
from aigym.envs.core.world import RUNNING, TERMINATED, TRUNCATED, Dynamics
from aigym.jit import Record, compiled, jitable

BAD_ACTION, NEEDS_RESET = -1, -2
"""What a step returns when it refuses, having changed nothing."""
CONTINUE, SKIP = -1, -2
"""In place of a lane's seed: reset it on its current stream, or leave it alone."""
_CACHED_LANES = 64  # so few records stay in the fastest cache while each key is read


class Kernels(NamedTuple):
    reset: Callable[..., None]
    observe: Callable[..., None]
    step_one: Callable[..., tuple[float, int]]
    step_all: Callable[..., int]


@jitable
def begin(state: Record, rules: Record) -> None:
    """The bookkeeping before a world's `reset`."""
    state.steps = 0
    state.status = RUNNING
    state.rewarded = 0
    state.last_action = rules.actions


@jitable
def conclude(state: Record, rules: Record, action: int, reward: float, terminated: bool) -> None:
    """The bookkeeping after a world's `step`."""
    state.rewarded = reward > 0
    state.last_action = action
    if terminated:
        state.status = TERMINATED
    elif state.steps >= rules.horizon:
        state.status = TRUNCATED


@compiled
def gather(words: np.ndarray, out: np.ndarray) -> None:
    """Copies the leading int64 fields of each record into one contiguous row a field."""
    keys, lanes = out.shape
    for first in range(0, lanes, _CACHED_LANES):
        for key in range(keys):
            # Unsigned indices need no test for wrapping round.
            for lane in range(np.uint64(first), np.uint64(min(first + _CACHED_LANES, lanes))):
                out[key, lane] = words[lane, key]


@functools.cache
def kernels_for(dynamics: Dynamics) -> Kernels:
    reset, step, observe = dynamics

    def reset_lanes(records: np.ndarray, shared: np.ndarray, seeds: np.ndarray) -> None:
        for lane in range(len(records)):
            state, rules = records[lane], shared[0]
            if seeds[lane] >= 0:
                state.rng = mix(np.uint64(seeds[lane]))
            if seeds[lane] != SKIP:
                begin(state, rules)
                reset(state, rules)
                observe(state, rules)

    def observe_one(records: np.ndarray, shared: np.ndarray, lane: int) -> None:
        observe(records[lane], shared[0])

    def step_one(records: np.ndarray, shared: np.ndarray, action: int) -> tuple[float, int]:
        state, rules = records[0], shared[0]
        if state.status != RUNNING:
            return 0.0, NEEDS_RESET
        state.steps += 1
        reward, terminated = step(state, rules, action)
        conclude(state, rules, action, reward, terminated)
        observe(state, rules)
        return reward, state.status

    def step_all(
        records: np.ndarray,
        shared: np.ndarray,
        actions: np.ndarray,
        limit: int,
        rewards: np.ndarray,
        flags: np.ndarray,
    ) -> int:
        """Returns how many lanes ended. A lane that ended earlier is reset, and does not step."""
        rules = shared[0]
        invalid = False
        for lane in range(len(actions)):
            invalid |= (actions[lane] < 0) | (actions[lane] >= rules.actions)
        if invalid:
            return BAD_ACTION
        ended = 0
        for lane in range(len(records)):
            state = records[lane]
            reward, terminated, truncated = 0.0, False, False
            if state.status == RUNNING:
                # The mask shows the compiler that no index by it wraps round.
                action = actions[lane] & 0xFFFFFFFF
                state.steps += 1
                reward, terminated = step(state, rules, action)
                conclude(state, rules, action, reward, terminated)
                if state.steps >= limit:
                    state.status |= TRUNCATED
                truncated = state.status >= TRUNCATED
                ended += state.status != RUNNING
            else:
                begin(state, rules)
                reset(state, rules)
            observe(state, rules)
            rewards[lane] = reward
            flags[0, lane] = terminated
            flags[1, lane] = truncated
        return ended

    loops: tuple[Any, ...] = (reset_lanes, observe_one, step_one, step_all)
    # NumPy's rule for dividing by zero spares every division a test.
    return Kernels(*(compiled(loop, error_model="numpy") for loop in loops))
