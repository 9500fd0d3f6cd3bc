"""Sweeps every registered id: `check_task`'s promises, and those that only our own make."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence

import aigym
from aigym import UsageError
from aigym.registry import TASKS
from aigym.testing.conformance import ENVIRONMENT_CHECKS

NAMES = {entry.env_id: name for name, entry in TASKS.items() if entry.env_id in gym.registry}
pytestmark = pytest.mark.parametrize("env_id", NAMES)


def random_actions(env, steps, seed=0):
    return np.random.default_rng(seed).integers(env.action_space.n, size=steps).tolist()


def rollout(env, actions):
    steps = []
    for action in actions:
        steps.append(env.step(action))
        if steps[-1][2] or steps[-1][3]:
            steps.append(env.reset())
    return steps


def started(env_id, seed=0, **settings):
    env = gym.make(env_id, **settings)
    env.reset(seed=seed)
    return env


def assert_same(first, second):
    assert data_equivalence(first, second, exact=True)


@pytest.mark.parametrize("check", ENVIRONMENT_CHECKS)
def test_it_keeps_each_promise(env_id, check):
    assert check(aigym.get_task(NAMES[env_id])) is None  # a broken promise raises


def test_the_id_makes_its_tasks_environment_and_so_does_its_json(env_id):
    env, own = gym.make(f"aigym:{env_id}"), aigym.get_task(NAMES[env_id]).make()
    again = gym.envs.registration.EnvSpec.from_json(env.spec.to_json()).make()
    assert env.spec.id == again.spec.id == own.spec.id == env_id
    assert env.world.settings == again.world.settings == own.world.settings
    assert type(gym.make_vec(env_id, 2)) is not gym.vector.SyncVectorEnv


def test_a_seed_also_seeds_np_random(env_id):
    assert started(env_id, seed=9).np_random.random() == np.random.default_rng(9).random()


def test_unseeded_environments_differ(env_id):
    first, second = started(env_id, seed=None), started(env_id, seed=None)
    assert first.unwrapped.state.rng != second.unwrapped.state.rng


def test_max_episode_steps_truncates_every_lane(env_id):
    lanes = gym.make_vec(env_id, 2, max_episode_steps=2, autoreset_mode="Disabled")
    lanes.reset(seed=0)
    assert [lanes.step([0, 0])[3].tolist() for _ in range(2)] == [[False] * 2, [True] * 2]
    with pytest.raises(ResetNeeded, match="lane 0"):
        lanes.step([0, 0])


def test_numpy_actions_are_accepted(env_id):
    expected = started(env_id).step(1)
    for action in (np.int64(1), np.uint8(1), np.array(1)):
        assert_same(started(env_id).step(action), expected)


def test_a_misspelt_setting_gets_the_nearest_match(env_id):
    name = max(vars(gym.make(env_id).unwrapped.world.settings), key=len)
    with pytest.raises(UsageError, match=f"Did you mean '{name}'"):
        gym.make(env_id, **{name[:-1]: 1})


@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_rendering_shows_change(env_id, mode):
    env = started(env_id, render_mode=mode)
    frame = env.render()
    rollout(env, random_actions(env, 9))
    assert not np.array_equal(env.render(), frame)


def test_every_number_has_a_limit_past_which_it_is_refused(env_id):
    settings = gym.make(env_id).unwrapped.world.settings
    for field in dataclasses.fields(settings):
        if field.type in (int, float, int | None, float | None):
            low, high = field.metadata["limits"]
            for value in (low - 1, 2 * high + 1, float("nan")):
                with pytest.raises(UsageError, match=field.name):
                    gym.make(env_id, **{field.name: value})


def test_wrappers_find_the_horizon(env_id):
    env = gym.wrappers.TimeAwareObservation(gym.make(env_id), normalize_time=True)
    assert env.spec.max_episode_steps == env.unwrapped.world.horizon
    assert env.reset(seed=0)[0] in env.observation_space


def test_a_spec_shows_the_steps_that_an_episode_takes_and_never_cuts_a_longer_one(env_id):
    env = gym.make(env_id)
    horizon, length = env.world.horizon, env.world.Settings.lengths()[0]
    for limit, shown in ((None, horizon), (4 * horizon, horizon), (3, 3)):
        for made in (gym.make(env_id, limit), gym.make_vec(env_id, 2, max_episode_steps=limit)):
            assert made.spec.max_episode_steps == shown
    longer = {length: 4 * (getattr(env.world.settings, length) or horizon)}
    saved = gym.envs.registration.EnvSpec.from_json(env.spec.to_json())  # as Minari keeps it
    for spec in (env.spec, saved):
        again, lanes = gym.make(spec, **longer), gym.make_vec(spec, 2, **longer)
        assert again is again.unwrapped
        assert again.spec.max_episode_steps == lanes.spec.max_episode_steps == 4 * horizon
    assert gym.make(gym.make(env_id, 3).spec, **longer).spec.max_episode_steps == 3
