import itertools

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse.csgraph import shortest_path

from aigym import UsageError
from aigym.envs.maze.layout import CORRIDOR, DEAD_END, build_layout

LAYOUT = build_layout("wells", 9, 0)


def walk_to(env, well):
    """The rewards along a shortest path."""
    layout, rewards = env.unwrapped.world.layout, []
    for _ in range(layout.steps_to[well, env.unwrapped.state.tile]):
        rewards.append(env.step(layout.steps_after[well, env.unwrapped.state.tile].argmin())[1])
    return rewards


def test_the_layout_has_the_papers_tiles():
    assert len(LAYOUT.cells) == 105
    assert (LAYOUT.colours == CORRIDOR).sum() == (LAYOUT.colours == DEAD_END).sum() == 12
    exits = (LAYOUT.successors != np.arange(105)[:, None]).sum(axis=1)
    assert set(exits[LAYOUT.colours == CORRIDOR]) == {2}
    assert set(exits[LAYOUT.colours == DEAD_END]) == {1}
    assert not np.array_equal(LAYOUT.colours, build_layout("wells", 9, 1).colours)


def test_distances_match_scipy():
    adjacent = np.zeros((105, 105))
    adjacent[np.arange(105)[:, None], LAYOUT.successors] = 1
    expected = shortest_path(adjacent)[LAYOUT.centres]
    assert np.array_equal(LAYOUT.steps_to, np.where(expected == 0, 2, expected))


@pytest.mark.parametrize(("order", "spread"), [([0, 1, 2, 3], 6.63), ([0, 1, 2, 1], 9.72)])
def test_shortest_loops_over_all_tasks(order, spread):
    tasks = itertools.permutations(range(9), len(set(order)))
    loops = [LAYOUT.loop_steps(np.array(task)[order]) for task in tasks]
    assert (np.mean(loops), np.std(loops)) == pytest.approx((32, spread), abs=0.005)


def test_only_the_current_goal_pays_and_the_sequence_wraps():
    env = gym.make("aigym/ABCB-v0")
    env.reset(seed=0, options={"goals": [0, 1, 4], "start": 50})
    assert sum(walk_to(env, 1) + walk_to(env, 4)) == 0
    for well in [0, 1, 4, 1, 0, 1]:
        *on_the_way, on_arrival = walk_to(env, well)
        assert (sum(on_the_way), on_arrival) == (0, 1)


@pytest.mark.parametrize("signal", [True, False])
def test_blocks_change_the_goals_and_nothing_else(signal):
    env = gym.make("aigym/ABCD-v0", blocks=3, block_steps=5, signal_blocks=signal).unwrapped
    goals = [[0, 1, 2, 3], [4, 5, 6, 7], [8, 0, 1, 2]]
    env.reset(seed=0, options={"goals": goals, "start": LAYOUT.centres[0] - 1})
    for step in range(1, 16):
        expected_tile = LAYOUT.successors[env.state.tile, 1]
        observation, _, terminated, truncated, _ = env.step(1)
        assert env.state.tile == expected_tile
        assert observation["new_block"] == (signal and step in (5, 10))
        assert env.world.goal_wells(env.state).tolist() == goals[min(step // 5, 2)]
        assert env.state.phase == (step < 5)
        assert (terminated, truncated) == (False, step == 15)


def test_starts_and_goals_are_uniform():
    lanes = gym.make_vec("aigym/ABCD-v0", 30_000)
    lanes.reset(seed=0)
    assert stats.chisquare(np.bincount(lanes.records["tile"], minlength=105)).pvalue > 0.001
    _, counts = np.unique(lanes.records["goals"][:, :4], axis=0, return_counts=True)
    assert len(counts) > 3020
    assert stats.chisquare(counts).pvalue > 0.001


def test_a_pool_holds_distinct_tasks_and_is_drawn_per_episode():
    env = gym.make("aigym/ABCDRepeat-v0", blocks=250).unwrapped
    pools = []
    for seed in range(20):
        env.reset(seed=seed)
        pools.append(frozenset(map(bytes, env.state.schedule[:250, :4])))
    assert {len(pool) for pool in pools} == {10}
    assert len(set(pools)) == 20


def test_a_fixed_problem_lasts_one_episode():
    env = gym.make("aigym/ABCD-v0").unwrapped
    env.reset(seed=0, options={"goals": [8, 7, 6, 5]})
    env.reset()
    assert env.world.goal_wells(env.state).tolist() != [8, 7, 6, 5]


@given(
    sequence=st.text("ABCDa", min_size=1, max_size=7),
    wells=st.sampled_from([4, 9, 16]),
    layout=st.sampled_from(["wells", "small"]),
    seed=st.integers(0, 2**32),
)
def test_any_sequence_can_be_run_on_any_layout(sequence, wells, layout, seed):
    settings = {"sequence": sequence, "wells": wells, "layout": layout, "layout_seed": seed}
    env = gym.make("aigym/ABCD-v0", **settings).unwrapped
    env.reset(seed=seed)
    goals = env.world.goal_wells(env.state)
    assert len(set(goals)) == len(set(sequence.upper()))
    assert [sum(walk_to(env, well)) for well in goals] == [1] * len(sequence)
    assert env.state.phase == 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"wells": 8}, "square"),
        ({"wells": 10**9}, "from 4 to 256"),
        ({"sequence": ""}, "letters"),
        ({"sequence": "ABCDEFGHIJ"}, "at most 9"),
        ({"layout": "smal"}, "Did you mean 'small'"),
        ({"blocks": 2.5}, "whole number"),
        ({"signal_blocks": "no"}, "True or False"),
        ({"sequence": "A", "task_pool": 10}, "only 9 tasks"),
        ({"blocks": 4000, "block_steps": 10**8}, "at most"),
    ],
)
def test_bad_settings_name_the_cause(settings, cause):
    with pytest.raises(UsageError, match=cause):
        gym.make("aigym/ABCD-v0", **settings)


@pytest.mark.parametrize("goals", [[0, 1, 2], [0, 1, 2, 2], [0, 1, 2, 9], [[0, 1], [2]]])
def test_bad_goals_are_refused(goals):
    with pytest.raises(UsageError, match="goal"):
        gym.make("aigym/ABCD-v0").reset(options={"goals": goals})
