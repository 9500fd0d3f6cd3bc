"""A task as one value, in every spelling."""

import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pytest

import aigym
from aigym import UsageError, get_task
from aigym.harness import storage
from aigym.harness.job import Job
from aigym.registry import TASKS
from aigym.tasks.yardsticks import RandomAgent
from aigym_leaderboard.bench import bench

MAZE = "aigym.envs.maze.world:Maze", "aigym.tasks.maze.task:MAZE"


class Endless(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, action, False, False, {}


@pytest.fixture(autouse=True)
def registries():
    """Forgets what a test registers."""
    before = [(registry, set(registry)) for registry in (TASKS, gym.registry)]
    gym.register("Endless-v0", Endless)
    yield
    for registry, names in before:
        for name in set(registry) - names:
            del registry[name]


@pytest.mark.parametrize(
    ("spelling", "label"),
    [
        ("abcd,wells=16,sequence=ABC", "abcd,sequence=ABC,wells=16"),
        (" abcd , wells = 9, test.sequence=ABCD,", "abcd"),
        ("abcd,test.block-steps=1,000,sequence=1231", "abcd,sequence=1231,test.block_steps=1000"),
        ("abcb,sequence=ABCB,signal_blocks=FALSE", "abcb,signal_blocks=false"),
        ("abcd,layout_seed=9223372036854775807", "abcd,layout_seed=9223372036854775807"),
        ("rule,blocks=2,rule=LCR,RLC", "rule,blocks=2,rule=LCR,RLC"),
        ("maze-transfer,blocks=1", "maze-transfer,test.blocks=1"),
        ("gym:FrozenLake-v1,map_name=4x4", "gym:FrozenLake-v1"),
        ("gym:gymnasium:FrozenLake-v1,is_slippery=false", "gym:FrozenLake-v1,is_slippery=false"),
    ],
)
def test_a_label_holds_what_departs_and_spells_the_same_task(spelling, label):
    task = get_task(spelling)
    assert task.label == get_task(label).label == pickle.loads(pickle.dumps(task)).label == label


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("abdc,wells=16", "Did you mean 'abc"),
        ("abcd,wels=16", "Did you mean 'wells'"),
        ("abcd,test.wels=16", "Did you mean 'wells'"),
        ("abcd,wells", "NAME=VALUE"),
        ("abcd,wells=many", "wells must be a whole number"),
        ("abcd,max_episode_steps=50", "Unknown setting 'max_episode_steps'"),
        ("abcd,world=os:system", "Unknown setting 'world'"),
        ("rule,test.reveals=5", "test.reveals would change the spaces of rule"),
        ("nowhere:TASK", "No module 'nowhere'"),
        ("bandit.py", "must read module:name"),
        ("json:loads", "is not a Task"),
        ("aigym.tasks.rooms.task:ROOM", "Did you mean 'ROOMS'"),
        ("aigym.tasks.maze.task:MAZE", "serves abcd, twin"),
        ("gym:FrozenLak-v1", "Did you mean: `FrozenLake`"),
        ("gym:FrozenLake-v1,slipery=true", "unexpected keyword argument 'slipery'"),
        ("gym:FrozenLake-v1,test.map_name=8x8", "would change the spaces"),
        ("gym:nowhere:Thing-v0", "No module 'nowhere'"),
        ("gym:Pendulum-v1", "takes Box actions"),
        ("gym:Endless-v0", "did not end within 100,000 steps"),
    ],
)
def test_a_mistake_gets_one_line(cli, spelling, cause):
    aigym.register_task("twin", "", *MAZE)
    status, _, errors = cli("bench", "--task", spelling)
    assert (status, errors.count("\n")) == (2, 1)
    assert cause in errors


def test_registering_changes_no_other_task():
    before = aigym.evaluate("reference", "abcd", episodes=3).returns
    with pytest.raises(UsageError, match="id 'aigym/ABCD-v0' is in use by abcd"):
        aigym.register_task("abcd-short", "aigym/ABCD-v0", *MAZE, block_steps=100)
    with pytest.raises(UsageError, match="name 'abcd' is in use"):
        aigym.register_task("abcd", "own/Short-v0", *MAZE, block_steps=100)
    with pytest.raises(UsageError, match="name 'abcd' is in use"):
        get_task(dataclasses.replace(get_task("abcd"), defaults={"block_steps": 100}))
    assert "abcd-short" not in TASKS
    for _ in range(2):
        aigym.register_task("abcd-short", "own/Short-v0", *MAZE, block_steps=100)
    aigym.register_task(dataclasses.replace(get_task("abcd,wells=4"), name="few", env_id=""))
    assert (get_task("abcd-short").world().horizon, get_task("few").world().settings.wells) == (
        100,
        4,
    )
    assert np.array_equal(aigym.evaluate("reference", "abcd", episodes=3).returns, before)


def test_an_agent_is_told_of_training_and_the_yardsticks_of_the_test():
    told = {}

    class Curious(RandomAgent):
        informed = True

        def __init__(self, briefing):
            super().__init__(briefing)
            told["model"], told["horizon"] = briefing.model.settings.sequence, briefing.horizon
            told["single"] = briefing.make_env().unwrapped.world.settings.sequence
            told["vector"] = briefing.make_vector_env(2).unwrapped.world.horizon

    task = get_task("abcd").with_test_settings(sequence="ABCDE", block_steps=300)
    episode = Job(Curious, task).play(0)
    assert told == {"model": "ABCD", "horizon": 300, "single": "ABCD", "vector": 500}
    assert (episode.world.settings.sequence, len(episode.rewards)) == ("ABCDE", 300)
    moved, plain = (
        aigym.evaluate("reference", each, episodes=3)
        for each in (task, "abcd,sequence=ABCDE,block_steps=300")
    )
    assert np.array_equal(moved.returns, plain.returns)
    assert storage.place(moved, 3) != storage.place(plain, 3)


@pytest.mark.parametrize("world", ["maze", "rooms", "rule", "geocaching", "hazard"])
def test_a_transfer_task_trains_on_the_core_task_and_plays_the_open_world(world):
    task, core = get_task(f"{world}-transfer"), get_task(world.replace("maze", "abcd"))
    played = get_task(f"{world}-open" + ",draw_colours=false" * (world == "maze"))
    assert task.training_world().settings == core.world().settings
    assert task.world().settings == played.world().settings


def test_a_gymnasium_task_is_played_unchanged_and_has_no_score(tmp_path):
    episode = Job("random", "gym:Blackjack-v1").play(3)
    assert episode.first == gym.make("Blackjack-v1").reset(seed=3)[0]
    result = aigym.evaluate("random", "gym:Endless-v0,max_episode_steps=7", episodes=5)
    assert set(result.lengths.flat) == {7}
    assert 5 * 7 < result.returns.mean() < 6 * 7  # its actions start at 5
    storage.save(result, tmp_path / "result.json")
    assert storage.load(tmp_path / "result.json") == result
    assert "no score, as the task has no oracle" in str(result)
    with pytest.raises(UsageError, match="has no oracle"):
        aigym.evaluate("oracle", "gym:Blackjack-v1")


def test_an_agent_that_never_ends_an_episode_is_told_how_to_limit_it(monkeypatch):
    task, stuck = (
        get_task("gym:CliffWalking-v1"),
        type("Stuck", (RandomAgent,), {"act": lambda _: 3}),
    )
    monkeypatch.setattr("aigym.tasks.foreign.MOST_STEPS", 50)
    with pytest.raises(aigym.AgentError, match=r"did not end within 50 steps.*max_episode_steps"):
        Job(stuck, task).play(0)


def test_a_task_registered_with_settings_is_the_same_in_every_spelling():
    own = dataclasses.replace(get_task("rooms"), name="brief", env_id="")
    aigym.register_task(own, visits=3)
    assert get_task(own).world().horizon == get_task("brief").world().horizon == 12
    assert get_task("rule-transfer,trials=12").with_settings(trials=6).world().settings.trials == 6


def test_an_id_of_this_process_with_short_seeds_is_played_by_workers(tmp_path):
    class Legacy(gym.Env):
        observation_space = action_space = gym.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            self.rng = np.random.RandomState(seed)
            return 0, {}

        def step(self, action):
            return 0, self.rng.rand(), True, False, {}

    gym.register("Legacy-v0", Legacy)
    report = bench("gym:Legacy-v0", "random", tmp_path, episodes=3, jobs=1).grid
    assert report.failures == []
    assert len(set(report.results[0].returns.flat)) == 3


@pytest.mark.parametrize("spelt", ["abcb,test.draw_loop=true", "maze-transfer,sequence=ABCB"])
def test_a_loop_that_training_fixes_can_be_drawn_in_the_test(spelt):
    task = aigym.get_task(spelt)
    assert task.training_world().settings.loops == ((0, 1, 2, 1),)
    assert len(task.world().settings.loops) == len(task.make().unwrapped.world.settings.loops) > 1
    assert task.label == spelt


def test_a_setting_that_only_the_test_would_use_says_how_to_spell_it():
    with pytest.raises(aigym.UsageError, match=r"test\.NAME"):
        aigym.get_task("maze-transfer,longest_loop=4").world()
