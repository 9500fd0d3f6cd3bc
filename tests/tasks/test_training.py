import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

import aigym
from aigym.registry import TASKS
from aigym.tasks.seeds import training_seed
from aigym.tasks.training import Training


@pytest.fixture
def training():
    return Training(aigym.get_task("abcd"), run=1)


@pytest.mark.parametrize(
    "name", [name for name, entry in TASKS.items() if entry.env_id in gym.registry]
)
def test_seeds_are_forwarded_into_the_training_range(name):
    training = Training(aigym.get_task(name), run=1)
    single, lanes = training.make_env(), training.make_vector_env(2)
    plain = gym.make(TASKS[name].env_id)
    plain.reset(seed=training_seed(1, 7))
    single.reset(seed=7)
    expected = plain.unwrapped.state.rng
    assert single.unwrapped.state.rng == expected
    for seed in (7, [7, 8]):
        lanes.reset(seed=seed)
        assert lanes.unwrapped.records["rng"][0] == expected


def test_options_are_forwarded(training):
    for env in (training.make_env(), training.make_vector_env(2)):
        env.reset(options={"start": 17})
        assert set(env.unwrapped.records["tile"]) == {17}


def test_steps_are_counted_and_refused_ones_are_not(training):
    single, lanes = training.make_env(block_steps=9), training.make_vector_env(5)
    single.reset()
    lanes.reset()
    single.step(0)
    lanes.step(np.zeros(5, int))
    with pytest.raises(aigym.UsageError):
        single.step(9)
    assert training.steps == 6
    assert single.unwrapped.world.horizon == 9


def test_unseeded_training_is_repeatable_and_differs_by_run_and_environment():
    def streams(run):
        training = Training(aigym.get_task("abcd"), run)
        envs = [training.make_env(), training.make_env()]
        for env in envs:
            env.reset()
        return [env.unwrapped.state.rng for env in envs]

    assert streams(0) == streams(0)
    assert len({*streams(0), *streams(1)}) == 4


def test_only_lengths_may_change(training):
    with pytest.raises(aigym.UsageError, match="length setting 'layout_seed'"):
        training.make_env(layout_seed=3)


def test_nothing_works_once_training_has_closed(training):
    env = training.make_env()
    env.reset()
    training.open = False
    for attempt in (training.make_env, env.reset, lambda: env.step(0)):
        with pytest.raises(aigym.UsageError, match="only during"):
            attempt()


def test_a_copy_goes_on_counting_and_another_process_is_refused(training):
    env = training.make_env()
    env.reset()
    copy.deepcopy(env).step(0)
    assert training.steps == 1
    with pytest.raises(aigym.UsageError, match="steps would go uncounted"):
        pickle.loads(pickle.dumps(env)).step(0)
    lanes = gym.vector.AsyncVectorEnv([training.make_env] * 2)
    with (
        pytest.warns(UserWarning, match="."),
        pytest.raises(aigym.UsageError, match="make_vector_env"),
    ):
        lanes.reset()
    lanes.close(terminate=True)
