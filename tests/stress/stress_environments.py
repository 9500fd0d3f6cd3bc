"""Long runs, odd settings and crowded caches. `make stress` runs them with bounds checked."""

import dataclasses
import os
import resource
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from aigym import UsageError
from aigym.registry import TASKS
from aigym.suites import CORE, OPEN

IDS = [entry.env_id for entry in TASKS.values() if entry.env_id in gym.registry]
ONE_ID_A_WORLD = [TASKS[name].env_id for name in (*CORE.tasks[1:], *OPEN.tasks)]


def drive(env, steps):
    """Steps at random, checking what must hold in every world. Returns the episodes that ended."""
    rng, world = np.random.default_rng(0), env.unwrapped.world
    restarting, ages, episodes = np.zeros(env.num_envs, bool), np.zeros(env.num_envs, int), 0
    for _ in range(steps):
        actions = rng.integers(world.actions, size=env.num_envs)
        observation, rewards, terminated, truncated, _ = env.step(actions)
        for key, space in world.observed.items():
            low, high = (space.low, space.high) if space.shape else (0, space.n - 1)
            assert (low <= observation[key].min(axis=0)).all(), key
            assert (observation[key].max(axis=0) <= high).all(), key
        ages = np.where(restarting, 0, ages + 1)
        assert np.isfinite(rewards).all()
        assert not rewards[restarting].any()
        assert (observation["rewarded"] == (rewards > 0)).all()
        assert (observation["last_action"] == np.where(restarting, world.actions, actions)).all()
        assert (truncated == ((ages == world.horizon) & ~terminated)).all()
        restarting = terminated | truncated
        episodes += restarting.sum()
    return episodes


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


@pytest.mark.parametrize("env_id", IDS)
def test_100_million_steps_in_flat_memory(env_id):
    env = gym.make_vec(env_id, 4000)
    env.reset(seed=0)
    drive(env, 500)
    env.reset()
    warm = peak_megabytes()
    assert drive(env, 25_000) >= 4000
    assert peak_megabytes() - warm < 5


@pytest.mark.parametrize("form", ["flat", "text"])
@pytest.mark.parametrize("env_id", IDS)
def test_a_form_stays_in_its_space_and_follows_the_same_episodes(env_id, form):
    lanes = 256 if form == "flat" else 4
    plain, formed = gym.make_vec(env_id, lanes), gym.make_vec(env_id, lanes, observation=form)
    for env in (plain, formed):
        env.reset(seed=0)
    for actions in np.random.default_rng(0).integers(plain.world.actions, size=(2000, lanes)):
        expected, (seen, *rest) = plain.step(actions), formed.step(actions)
        assert np.array_equal(rest[:3], expected[1:4])
        assert seen[actions[0] % lanes] in formed.single_observation_space


def values_of(field):
    if field.metadata.get("choices"):
        return st.sampled_from(field.metadata["choices"])
    if field.type is bool:
        return st.booleans()
    if not field.metadata.get("limits"):
        return st.just(field.default)
    low, high = field.metadata["limits"]
    if field.type in (float, float | None):
        return st.floats(low, high)
    return st.integers(low, min(high, low + 24))


@pytest.mark.parametrize("env_id", ONE_ID_A_WORLD)
@settings(max_examples=30)
@given(data=st.data())
def test_settings_are_refused_or_run_soundly(env_id, data):
    fields = dataclasses.fields(gym.make(env_id).unwrapped.world.settings)
    chosen = data.draw(st.lists(st.sampled_from(fields), min_size=1, max_size=4, unique=True))
    values = {field.name: data.draw(values_of(field), label=field.name) for field in chosen}
    try:
        env = gym.make_vec(env_id, 16, render_mode="ansi", **values)
        env.reset(seed=0)
    except UsageError:
        assume(False)
    drive(env, 300)
    assert env.render()[0]
    assert env.unwrapped.world.picture(env.unwrapped.lane(0)).ndim == 3


LIMITS = """
import dataclasses, resource, time, gymnasium as gym, aigym
fields = dataclasses.fields(gym.make({env_id!r}).unwrapped.world.settings)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
for name in ["num_envs", *(field.name for field in fields if field.metadata.get("limits"))]:
    try:
        gym.make_vec({env_id!r}, **{{name: 10**19}})
    except aigym.UsageError as error:
        assert name in str(error)
    else:
        raise SystemExit(name)
"""


@pytest.mark.parametrize("env_id", ONE_ID_A_WORLD)
def test_sizes_past_their_limits_are_refused_under_a_memory_cap(env_id):
    command = [sys.executable, "-c", LIMITS.format(env_id=env_id)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr


EPISODE = """
import gymnasium as gym, sys
env = gym.make("aigym:" + sys.argv[1], render_mode="ansi")
env.reset(seed=0)
print([env.step(step % 4) for step in range(30)], env.render())
"""


def test_many_processes_share_one_cold_cache(tmp_path):
    ids = ["aigym/ABCD-v0", "aigym/ABCDRepeat-v0"] * 6  # two record types of the same functions

    def outputs():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        commands = [[sys.executable, "-c", EPISODE, env_id] for env_id in ids]
        running = [subprocess.Popen(c, env=environment, stdout=subprocess.PIPE) for c in commands]
        printed = [process.communicate()[0] for process in running]
        assert {process.returncode for process in running} == {0}
        return printed

    cold = outputs()
    assert cold == cold[:2] * 6 == outputs()
