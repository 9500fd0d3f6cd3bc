"""The flat and text forms, beyond what the conformance suite checks on every id."""

import copy

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import aigym
from aigym.harness.job import Job
from aigym.registry import TASKS
from aigym.tasks.text import text_writer
from aigym.tasks.yardsticks import RandomAgent

NAMES = [name for name, entry in TASKS.items() if entry.env_id in gym.registry]
TEAM = "aigym/HazardTeam-v0"


@pytest.mark.parametrize("form", ["flat", "text"])
@pytest.mark.parametrize("name", NAMES)
def test_lanes_equal_single_environments_and_so_do_their_copies(name, form):
    env_id, keywords = TASKS[name].env_id, {"observation": form, "max_episode_steps": 4}
    native = gym.make_vec(env_id, 2, autoreset_mode="SameStep", **keywords)
    makers = [lambda: gym.make(env_id, **keywords)] * 2
    plain = gym.vector.SyncVectorEnv(makers, autoreset_mode="SameStep")
    assert native.observation_space == plain.observation_space
    np.testing.assert_equal(native.reset(seed=3), plain.reset(seed=3))
    for actions in np.random.default_rng(0).integers(4, size=(9, 2)):
        native = copy.deepcopy(native)
        (*ours, info), (*theirs, their_info) = native.step(actions), plain.step(actions)
        np.testing.assert_equal(ours, theirs)
        np.testing.assert_equal(
            list(info.get("final_obs", ())), list(their_info.get("final_obs", ()))
        )


@pytest.mark.parametrize("name", NAMES)
def test_text_changes_with_each_part_of_the_dict_and_with_nothing_hidden(name):
    task, rng = aigym.get_task(name), np.random.default_rng(0)
    env, write = task.make(observation="text"), text_writer(task.world())
    plain = task.make()
    env.reset(seed=0), plain.reset(seed=0)
    text, seen = env.step(1)[0], plain.step(1)[0]
    assert text == write(seen)
    for field in set(env.records.dtype.names) - set(seen):
        env.records[field] = np.zeros_like(env.records[field])
    assert env._observe() == text
    # A wall under a sign never occurs, so a map's cell changes only where there is bare floor.
    floor = np.ravel(seen.get("walls", 0) + seen.get("chargers", 0)) == 0
    floor[[seen.get("cell", 0), seen.get("goal", 0)] if len(floor) > 1 else []] = False
    for key, space in plain.observation_space.items():
        if isinstance(space, gym.spaces.Discrete):
            other = (seen[key] + 1) % (min(space.n, 3) if key in ("what", "where") else space.n)
        else:
            other = seen[key].copy()
            place = rng.choice(
                np.flatnonzero(floor) if other.size == len(floor) > 1 else other.size
            )
            other.flat[place] = 1 - other.flat[place]
        assert write(seen | {key: other}) != text, key


def test_the_team_has_both_forms():
    envs = [
        pettingzoo.make("parallel", TEAM, observation=f, battery=9)
        for f in ("dict", "flat", "text")
    ]
    observations = [env.reset(seed=1)[0] for env in envs]
    while envs[0].agents:
        for name, seen in observations[0].items():
            expected = gym.spaces.flatten(envs[0].observation_space(name), seen)
            assert np.array_equal(observations[1][name], expected)
            assert observations[1][name] in envs[1].observation_space(name)
            assert observations[2][name] in envs[2].observation_space(name)
            assert (
                f"other_cells: {' '.join(map(str, seen['other_cells']))}" in observations[2][name]
            )
        observations = [env.step(dict.fromkeys(env.agents, 1))[0] for env in envs]
    assert envs[0].np_random.random() == np.random.default_rng(1).random()


@pytest.mark.parametrize("task", ["rule", "hazard-team,battery=9", "gym:Blackjack-v1"])
@pytest.mark.parametrize("form", ["flat", "text"])
def test_an_agent_gets_its_form_in_the_briefing_in_training_and_in_play(task, form):
    class Picky(RandomAgent):
        observation = form

        def __init__(self, briefing):
            super().__init__(briefing)
            self.space = briefing.observation_space
            assert len(briefing.action_names) == self.actions
            assert briefing.instructions
            assert briefing.make_env().reset()[0] in self.space
            assert briefing.make_vector_env(2).reset()[0][1] in self.space

        def observe(self, action, observation, reward):
            assert isinstance(observation, str) == (form == "text")
            assert observation in self.space

    assert np.array_equal(Job(Picky, task).play(0).rewards, Job("random", task).play(0).rewards)


def test_an_unknown_form_is_named():
    with pytest.raises(aigym.UsageError, match=r"observation form 'flatt'\. Did you mean 'flat'"):
        gym.make("aigym/ABCD-v0", observation="flatt")
    with pytest.raises(aigym.UsageError, match="observation form 'pixels'"):
        Job(type("Seer", (RandomAgent,), {"observation": "pixels"}), "abcd")


def test_a_library_that_probes_for_a_keyword_gets_pythons_own_error():
    with pytest.raises(TypeError, match="got an unexpected keyword argument 'frameskip'"):
        gym.make("aigym/RuleLearning-v0", frameskip=1)


def test_np_random_seed_replays_an_unseeded_episode():
    for env in (
        gym.make("aigym/ABCD-v0"),
        gym.make_vec("aigym/ABCD-v0", 2),
        pettingzoo.make("parallel", TEAM),
    ):
        env.reset()
        before = env.unwrapped.records.tobytes()
        env.reset(seed=env.np_random_seed)
        assert env.unwrapped.records.tobytes() == before
