import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo import test as checks

from aigym import UsageError
from aigym.envs.core.grid import LEFT, RIGHT, STAY
from aigym.envs.hazard.team_dynamics import resolve_collisions
from aigym.wrappers import EveryoneStays

ID = "aigym/HazardTeam-v0"
CORRIDOR = "SSS..C.....X"


def started(seed=0, **given):
    env = pettingzoo.make("parallel", ID, **given)
    env.reset(seed=seed)
    return env


def step(env, *actions):
    return env.step(dict(zip(env.possible_agents, actions, strict=True)))


@pytest.mark.filterwarnings("ignore:Unknown reset option")
@pytest.mark.parametrize("given", [{}, {"solid": True, "share_cues": False}])
def test_pettingzoo_accepts_both_forms(given, capsys):
    checks.parallel_api_test(pettingzoo.make("parallel", ID, **given), 300)
    checks.api_test(pettingzoo.make("aec", ID, **given), 300)
    checks.parallel_seed_test(lambda: pettingzoo.make("parallel", ID, **given))
    checks.seed_test(lambda: pettingzoo.make("aec", ID, **given))
    checks.state_test(pettingzoo.make("aec", ID, **given), pettingzoo.make("parallel", ID, **given))
    assert "Passed API test" in capsys.readouterr().out


@pytest.mark.parametrize("imports", ["aigym, pettingzoo", "pettingzoo, aigym"])
def test_it_is_registered_whichever_is_imported_first(imports):
    code = f"import {imports}; print(*(pettingzoo.spec(f, {ID!r}).id for f in ('aec', 'parallel')))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [ID, ID]


def test_the_first_player_lives_the_solo_episode():
    team, solo = started(3), gym.make("aigym/HazardGrid-v0")
    solo.reset(seed=3)
    assert len(set(team.records["start"])) == len(set(team.records["goal"])) == 3
    assert (team.records["tiles"] == solo.unwrapped.state.tiles).all()
    for action in np.random.default_rng(0).integers(5, size=55):
        seen, rewards, *_ = step(team, action, STAY, STAY)
        expected, reward, *_ = solo.step(action)
        assert data_equivalence({key: seen["player_0"][key] for key in expected}, expected)
        assert rewards["player_0"] == reward


def test_one_player_at_random_charges():
    env, wins = started(map=CORRIDOR), np.zeros(3)
    for _ in range(210):
        env.records["cell"], env.records["battery"] = 5, 30
        step(env, STAY, STAY, STAY)
        assert sorted(env.records["battery"]) == [29, 29, 44]
        wins += env.records["battery"] == 44
    assert wins.min() > 45


def test_players_are_told_of_each_other_until_one_is_stranded():
    env = started(map=CORRIDOR, p_false=0.5)
    env.records["cell"][1], env.records["battery"][2] = 10, 1
    seen, _, terminated, *_ = step(env, STAY, RIGHT, STAY)
    assert seen["player_0"]["other_cells"].tolist() == [1, 2]
    assert seen["player_0"]["other_hits"].tolist() == [11, -1]
    assert seen["player_1"]["other_hits"].tolist() == [-1, -1]
    assert np.array_equal(seen["player_1"]["other_cues"], env.records["cues"][[0, 2]])
    assert list(terminated.values()) == [False, False, True]
    seen, rewards, *_ = step(env, STAY, STAY, STAY)
    assert list(seen) == list(rewards) == env.agents == ["player_0", "player_1"]
    assert seen["player_0"]["other_cells"].tolist() == [1, -1]
    assert not seen["player_0"]["other_cues"][1].any()


def test_unshared_cues_are_absent():
    seen = started(share_cues=False).reset()[0]["player_0"]
    assert [key for key in seen if key.startswith("other")] == ["other_cells"]


@pytest.mark.parametrize(
    ("cells", "actions", "outcomes"),
    [
        ([6, 7, 9], [RIGHT, LEFT, STAY], [[6, 7, 9]]),
        ([6, 7, 8], [RIGHT, RIGHT, STAY], [[6, 7, 8]]),
        ([6, 7, 8], [RIGHT, RIGHT, RIGHT], [[7, 8, 9]]),
        ([6, 8, 9], [RIGHT, LEFT, LEFT], [[6, 7, 8], [7, 8, 9]]),
        ([0, 1, 2], [RIGHT, STAY, LEFT], [[1, 1, 1]]),
    ],
)
def test_solid_players_block_each_other(cells, actions, outcomes):
    env, reached = started(map=CORRIDOR, solid=True), set()
    for _ in range(20):
        env.records["cell"], env.records["battery"] = cells, 60
        step(env, *actions)
        reached.add(tuple(env.records["cell"]))
    assert reached == set(map(tuple, outcomes))


@settings(max_examples=100)
@given(st.permutations(range(8)), st.lists(st.integers(-1, 1), min_size=6, max_size=6))
def test_solid_players_never_share_or_swap_cells(places, moves):
    cells = np.array(places[:6])
    targets = cells + moves
    resolve_collisions(cells, targets, np.array([99]), np.arange(6))
    assert len(set(targets)) == 6
    assert ((targets == cells) | (targets == cells + moves)).all()
    assert (np.argsort(targets) == np.argsort(cells)).all()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically_and_outputs_stay_put(clone):
    env = started(solid=True)
    first = step(env, 0, 1, 2)
    twin, kept = clone(env), copy.deepcopy(first)
    for actions in np.random.default_rng(0).integers(5, size=(30, 3)):
        assert data_equivalence(step(env, *actions), step(twin, *actions))
    assert data_equivalence(first, kept)
    assert env.state() in env.state_space


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ({"player_0": 0, "player_1": 0}, "player_2 is still playing"),
        ({"player_0": 0, "player_1": 0, "player_2": 5}, "Invalid action 5"),
        ({"player0": 0}, "Did you mean 'player_0'"),
        ([0, 0, 0], "dict"),
    ],
)
def test_refused_actions_change_nothing(actions, cause):
    env = started()
    before = env.records.copy()
    with pytest.raises(UsageError, match=cause):
        env.step(actions)
    assert (env.records == before).all()


def test_max_cycles_truncates_and_then_a_reset_is_needed():
    env = started(max_cycles=1)
    assert all(step(env, STAY, STAY, STAY)[3].values())
    with pytest.raises(ResetNeeded):
        step(env, STAY, STAY, STAY)


def test_a_map_given_to_reset_seats_every_player():
    env = started(render_mode="ansi")
    env.reset(options={"map": CORRIDOR})
    assert env.render().startswith("@ @ @ ")


def test_a_wrapper_keeps_stranded_players_until_the_end():
    env = EveryoneStays(pettingzoo.make("parallel", ID, observation="flat", battery=20, steps=24))
    plain = pettingzoo.make("parallel", ID, observation="flat", battery=20, steps=24)
    rng, left_early = np.random.default_rng(0), 0
    for seed in range(30):
        env.reset(seed=seed), plain.reset(seed=seed)
        stranded = dict.fromkeys(plain.agents, False)
        while plain.agents:
            assert env.agents == plain.possible_agents
            left_early += len(plain.agents) < 3
            actions = dict(zip(env.agents, rng.integers(5, size=3), strict=True))
            (seen, rewards, terminated, truncated, _), own = env.step(actions), plain.step(actions)
            stranded |= own[2]
            assert (len(seen), rewards) == (3, dict.fromkeys(seen, 0) | own[1])
            assert any([*terminated.values(), *truncated.values()]) == (not plain.agents)
        assert (env.agents, terminated) == ([], stranded)
    assert left_early


def test_stepping_a_shallow_copy_leaves_the_games_stream_and_reports_alone():
    env = started(solid=True)
    before, twin = pickle.dumps((env._table, env._reports)), copy.copy(env)
    twin.step(dict.fromkeys(twin.agents, 1))
    assert pickle.dumps((env._table, env._reports)) == before
