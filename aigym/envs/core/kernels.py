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
_CACHED_LANES = 128  # so few records stay in the fastest cache while they are sorted and stepped


def world_kernel(loop: Any) -> Any:
    """Compiles a loop over a world's dynamics. Loops that are compiled alike share their parts."""
    # NumPy's rule for dividing by zero spares every division a test.
    return compiled(loop, error_model="numpy")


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


@functools.cache
def kernels_for(dynamics: Dynamics, keys: int) -> Kernels:
    """`keys` is the number of `Discrete` keys in an observation."""
    reset, step, observe, branch = dynamics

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
        seen: np.ndarray,
    ) -> int:
        """Returns how many lanes ended. A lane that ended earlier is reset, and does not step.

        `seen` is (keys, lanes), for the `Discrete` keys, or is empty.
        """
        rules, words = shared[0], records.view(np.int64)
        lane: Any
        width = len(words) // len(records)
        invalid = False
        for lane in range(len(actions)):
            invalid |= (actions[lane] < 0) | (actions[lane] >= rules.actions)
        if invalid:
            return BAD_ACTION
        ended, order = 0, np.empty(_CACHED_LANES, np.uint32)
        for lane in range(len(records)):
            flags[0, lane] = flags[1, lane] = False
        for first in range(0, len(records), _CACHED_LANES):
            count = min(_CACHED_LANES, len(records) - first)
            if branch is not None:  # lanes that go the same way step in turn
                front, back = 0, count - 1
                for lane in range(np.uint64(first), np.uint64(first + count)):
                    order[np.uint64(front)] = order[np.uint64(back)] = lane
                    taken = bool(branch(records[lane], rules, actions[lane]))
                    front, back = front + taken, back + taken - 1
            for turn in range(count):
                lane = np.uint64(first + turn if branch is None else order[turn])
                state, reward = records[lane], 0.0
                if state.status == RUNNING:
                    # The mask shows the compiler that no index by it wraps round.
                    action = actions[lane] & 0xFFFFFFFF
                    state.steps += 1
                    reward, terminated = step(state, rules, action)
                    conclude(state, rules, action, reward, terminated)
                    if state.steps >= limit:
                        state.status |= TRUNCATED
                    if state.status != RUNNING:
                        flags[0, lane], flags[1, lane] = terminated, state.status >= TRUNCATED
                        ended += 1
                else:
                    begin(state, rules)
                    reset(state, rules)
                observe(state, rules)
                rewards[lane] = reward
                if len(seen):  # while the record is in the fastest cache
                    for key in range(keys):
                        seen[key, lane] = words[lane * np.uint64(width) + np.uint64(key)]
        return ended

    return Kernels(*map(world_kernel, (reset_lanes, observe_one, step_one, step_all)))
