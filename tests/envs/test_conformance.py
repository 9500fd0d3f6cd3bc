"""Sweeps every registered id for the faults that users of other suites report."""

import copy
import dataclasses
import itertools
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from aigym import UsageError
from aigym.registry import TASKS

IDS = [entry.env_id for entry in TASKS.values() if entry.world]
pytestmark = pytest.mark.parametrize("env_id", IDS)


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


@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_it(env_id):
    env = gym.make(f"aigym:{env_id}")
    check_env(env.unwrapped)
    assert gym.envs.registration.EnvSpec.from_json(env.spec.to_json()).make().spec.id == env_id


def test_observations_are_flat_and_describe_the_last_step(env_id):
    env = gym.make(env_id)
    assert "type" not in env.observation_space.spaces
    for space in env.observation_space.values():
        if isinstance(space, gym.spaces.Box):
            assert space.shape
            assert not (space.dtype == np.uint8 and space.high.max() == 255)
        else:
            assert isinstance(space, gym.spaces.Discrete)
            assert space.start == 0
    observation, info = env.reset(seed=1)
    assert (observation["last_action"], observation["rewarded"]) == (env.action_space.n, 0)
    for action in random_actions(env, 600):
        observation, reward, terminated, truncated, info = env.step(action)
        assert observation in env.observation_space
        assert (observation["last_action"], observation["rewarded"]) == (action, reward > 0)
        assert (type(reward), type(terminated), type(truncated), info) == (float, bool, bool, {})
        if terminated or truncated:
            env.reset()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_continues_identically(env_id, clone):
    env = started(env_id)
    rollout(env, random_actions(env, 20))
    twin, actions = clone(env), random_actions(env, 700, seed=1)
    assert_same(rollout(env, actions), rollout(twin, actions))

    lanes = gym.make_vec(env_id, 3)
    lanes.reset(seed=0)
    lanes.step([0, 1, 2])
    twin = clone(lanes)
    for action in actions[:50]:
        assert_same(lanes.step([action] * 3), twin.step([action] * 3))


def test_a_seed_decides_the_episode_whatever_came_before(env_id):
    used = started(env_id, seed=5)
    actions = random_actions(used, 300)
    rollout(used, actions)
    fresh = gym.make(env_id)
    assert_same(used.reset(seed=np.array(9)), fresh.reset(seed=np.int32(9)))
    assert_same(rollout(used, actions), rollout(fresh, actions))
    assert used.np_random.random() == np.random.default_rng(9).random()


def test_unseeded_environments_differ(env_id):
    first, second = started(env_id, seed=None), started(env_id, seed=None)
    assert first.unwrapped.state.rng != second.unwrapped.state.rng


def test_outputs_share_memory_with_nothing(env_id):
    single, lanes = gym.make(env_id), gym.make_vec(env_id, 2)
    outputs = [single.reset(seed=0), single.step(0), lanes.reset(seed=0)]
    outputs += [lanes.step([0, 1]), lanes.step([1, 0])]
    values = [value for observation, *rest in outputs for value in (*observation.values(), *rest)]
    arrays = [value for value in values if isinstance(value, np.ndarray)]
    arrays += [single.unwrapped.records, lanes.records]
    assert not any(np.shares_memory(*pair) for pair in itertools.combinations(arrays, 2))


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_native_vector_equals_sync_vector(env_id, mode):
    horizon = gym.make(env_id).unwrapped.world.horizon
    limit = None if horizon <= 500 else 70
    native = gym.make_vec(env_id, 3, autoreset_mode=mode, max_episode_steps=limit)
    plain = gym.vector.SyncVectorEnv(
        [lambda: gym.make(env_id, max_episode_steps=limit)] * 3, autoreset_mode=mode
    )
    assert type(native) is not type(plain)
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == plain.observation_space
    assert native.action_space == plain.action_space

    def both(method, *arguments, **keywords):
        ours = getattr(native, method)(*arguments, **copy.deepcopy(keywords))
        assert_same(ours, getattr(plain, method)(*arguments, **keywords))
        return ours

    both("reset", seed=[4, 2, 2**70])
    both("reset", seed=11)
    native.action_space.seed(0)
    endings = 0
    for step in range(560):
        _, _, terminated, truncated, _ = both("step", native.action_space.sample())
        ended = terminated | truncated
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            both("reset", options={"reset_mask": ended})
        if step in (7, 30):
            mask = np.array([step == 7, True, False])
            both("reset", seed=None if step == 7 else 3, options={"reset_mask": mask})
    assert endings >= 3


def test_max_episode_steps_truncates_every_lane(env_id):
    lanes = gym.make_vec(env_id, 2, max_episode_steps=2, autoreset_mode="Disabled")
    lanes.reset(seed=0)
    assert [lanes.step([0, 0])[3].tolist() for _ in range(2)] == [[False] * 2, [True] * 2]
    with pytest.raises(ResetNeeded, match="lane 0"):
        lanes.step([0, 0])


def test_an_episode_ends_by_its_horizon_with_one_flag(env_id):
    env = gym.make(env_id)
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset(seed=0)
    horizon = env.unwrapped.world.horizon
    for steps, action in enumerate(random_actions(env, horizon), 1):
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            assert terminated != truncated
            assert terminated or steps == horizon
            break
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("action", [99, -1, 1.7, "up", None, [0, 1], 2**80])
def test_a_refused_action_changes_nothing(env_id, action):
    single, lanes = started(env_id), gym.make_vec(env_id, 2)
    lanes.reset(seed=0)
    for env, given in ((single, action), (lanes, [0, action])):
        before = env.unwrapped.records.tobytes()
        with pytest.raises(UsageError, match="Invalid action"):
            env.step(given)
        assert env.unwrapped.records.tobytes() == before


def test_numpy_actions_are_accepted(env_id):
    expected = started(env_id).step(1)
    for action in (np.int64(1), np.uint8(1), np.array(1)):
        assert_same(started(env_id).step(action), expected)


def test_a_refused_reset_changes_nothing(env_id):
    env = started(env_id)
    before = env.unwrapped.records.tobytes()
    attempts = [{"seed": -1}, {"seed": 1.5}, {"options": {"no_such_option": 1}}]
    attempts += [{"seed": 3, "options": {name: "nonsense"}} for name in env.unwrapped.world.options]
    for attempt in attempts:
        with pytest.raises(UsageError):
            env.reset(**attempt)
        assert env.unwrapped.records.tobytes() == before


def test_a_misspelt_setting_gets_the_nearest_match(env_id):
    name = max(vars(gym.make(env_id).unwrapped.world.settings), key=len)
    with pytest.raises(UsageError, match=f"Did you mean '{name}'"):
        gym.make(env_id, **{name[:-1]: 1})


def test_rendering_needs_no_display_and_shows_change(env_id):
    for mode in ("rgb_array", "ansi"):
        env = started(env_id, render_mode=mode)
        before, frame = env.unwrapped.records.tobytes(), env.render()
        assert env.unwrapped.records.tobytes() == before
        lanes = gym.make_vec(env_id, 2, render_mode=mode)
        lanes.reset(seed=0)
        assert np.array_equal(lanes.render()[0], frame)
        rollout(env, random_actions(env, 9))
        assert np.shape(env.render()) == np.shape(frame)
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
