"""Every environment through each interface, with random actions and resets included."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import minigrid  # noqa: F401
import numpy as np
import popgym  # noqa: F401

from aigym.registry import TASKS
from aigym.suites import CORE, OPEN
from benchmarks.timing import Call, Comparison, compare

BATCH = 1000
FROZEN_LAKE, MINIGRID = "FrozenLake-v1", "MiniGrid-FourRooms-v0"
POPGYM = "popgym-RepeatPreviousEasy-v0"
UNUSUAL = {
    "abcd": {"wells": 100, "sequence": "ABCDEBF", "blocks": 3},
    "geocaching": {"radius": 5, "slip": 0.2},
    "rooms": {"visits": 1000},
    "rule": {"trials": 320, "blocks": 3, "reveals": 5},
    "hazard": {"size": 48},
}


def stepper(env_id: str, **settings: Any) -> Call:
    """BATCH steps a call."""
    env = gym.make(env_id, **settings)
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=BATCH).tolist()

    def run() -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return run


def lane_stepper(env_id: str, lanes: int, steps: int, **settings: Any) -> Call:
    env = gym.make_vec(env_id, lanes, vectorization_mode="vector_entry_point", **settings)
    env.reset(seed=0)
    batches = np.random.default_rng(0).integers(env.single_action_space.n, size=(61, lanes))
    actions = itertools.cycle(list(batches))

    def run() -> None:
        for batch in itertools.islice(actions, steps):
            env.step(batch)

    return run


def resetter(env_id: str) -> Call:
    return functools.partial(gym.make(env_id).reset, seed=1)


def renderer(env_id: str) -> Call:
    env = gym.make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    return env.render


def single_step(
    label: str, env_id: str, peer: str, target: float | None, **settings: Any
) -> Comparison:
    ours, theirs = stepper(env_id, **settings), stepper(peer)
    return compare(f"{label}: step", ours, peer, theirs, target).per(BATCH)


def vector_step(
    label: str, env_id: str, lanes: int, target: float | None, **settings: Any
) -> Comparison:
    steps = 100  # long enough for every round to hold its share of resets
    ours = lane_stepper(env_id, lanes, steps, **settings)
    theirs = lane_stepper("CartPole-v1", lanes, steps)
    subject = f"{label}: step, {lanes:,} lane{'s' * (lanes > 1)}"
    return compare(subject, ours, "vector CartPole-v1", theirs, target).per(steps)


def comparisons() -> Iterator[Comparison]:
    for name, entry in TASKS.items():
        if entry.env_id not in gym.registry:
            continue
        env_id = entry.env_id
        # A world that is generated, and observed as maps, has MiniGrid as its like-for-like peer.
        generated = "walls" in gym.make(env_id).observation_space.spaces
        peer, target = (MINIGRID, 6) if generated else (FROZEN_LAKE, 3)
        yield single_step(name, env_id, peer, target)
        if name in OPEN.tasks:
            yield vector_step(name, env_id, 1024, 0.1 if generated else 4)
        if name not in CORE.tasks:
            continue
        yield single_step(name, env_id, POPGYM, 2)
        for lanes in (1, 64, 1024, 16384):
            targets = {1024: 0.6} if generated else {1: 2, 64: 2, 1024: 5, 16384: 2}
            yield vector_step(name, env_id, lanes, targets.get(lanes))
        flat = f"{name}, flat", env_id
        yield single_step(*flat, FROZEN_LAKE, 3, observation="flat")
        yield vector_step(*flat, 1024, 0.4 if generated else 3, observation="flat")
        yield single_step(f"{name}, text", env_id, peer, None, observation="text")
        yield compare(f"{name}: seeded reset", resetter(env_id), peer, resetter(peer))
        yield compare(f"{name}: render", renderer(env_id), peer, renderer(peer))
        if name in UNUSUAL:
            label = f"{name}, {' '.join(f'{k}={v}' for k, v in UNUSUAL[name].items())}"
            yield single_step(label, env_id, peer, 2, **UNUSUAL[name])
            yield vector_step(label, env_id, 1024, None if generated else 2, **UNUSUAL[name])
