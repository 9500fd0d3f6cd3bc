import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from aigym import UsageError
from aigym.envs.rule.settings import CENTRE, FACE, FORMS, HOUSE, LEFT, RIGHT, TOOL

ID = "aigym/RuleLearning-v0"


def lanes(count, **settings):
    env = gym.make_vec(ID, count, **settings)
    env.reset(seed=0)
    return env


def test_rules_and_arrangements_are_uniform_and_independent():
    records = lanes(20_000).records
    drawn = np.hstack([records["rule"][:, 0], records["images"]])
    assert (np.sort(records["images"]) == [0, 1, 2]).all()
    counts = np.unique(drawn, axis=0, return_counts=True)[1]
    assert len(counts) == 27 * 6
    assert stats.chisquare(counts).pvalue > 0.001


@given(st.integers(1, 40), st.integers(1, 3), st.integers(0, 2**32))
def test_each_block_balances_its_centre_images(trials, blocks, seed):
    env = gym.make(ID, trials=trials, blocks=blocks).unwrapped
    env.reset(seed=seed)
    for block in range(blocks):
        centres = []
        for _ in range(trials):
            centres.append(env.step(CENTRE)[0]["what"])
            seen, _, terminated, truncated, _ = env.step(3)
        assert np.ptp(np.bincount(centres, minlength=3)) <= 1
        assert (seen["progress"], terminated) == ((1, True) if block == blocks - 1 else (0, False))
        assert not truncated


def test_a_reveal_lasts_one_step_and_a_fourth_forfeits_the_trial():
    env = gym.make(ID).unwrapped
    env.reset(seed=0)
    images = env.state.images.tolist()
    steps = [env.step(action) for action in (2, 0, 2, 1)]
    keys = "what", "where", "feedback", "reveals_left"
    assert [[step[0][key] for key in keys] for step in steps] == [
        [images[2], 2, 0, 2],
        [images[0], 0, 0, 1],
        [images[2], 2, 0, 0],
        [3, 3, 2, 3],
    ]
    assert (sum(step[1] for step in steps), env.state.trial) == (0, 1)


def test_experiment_1_has_the_published_rules():
    published = [
        {TOOL: LEFT, HOUSE: CENTRE, FACE: RIGHT},
        {TOOL: RIGHT, FACE: CENTRE, HOUSE: LEFT},
        {TOOL: RIGHT, HOUSE: CENTRE, FACE: LEFT},
    ]
    env = gym.make(ID, **FORMS["experiment-1"])
    env.reset(seed=0)
    for trial in range(96):
        slot = published[trial // 32][env.step(CENTRE)[0]["what"]]
        answer = (env.step(slot)[0]["what"] + trial % 3) % 3
        seen, reward, *_ = env.step(3 + answer)
        assert (reward, seen["feedback"]) == ((0, 2) if trial % 3 else (1, 1))


def test_experiment_2_couples_the_tool_with_a_face_on_the_left():
    images = lanes(9000, **FORMS["experiment-2"]).records["images"]
    left_of = [images[images[:, CENTRE] == centre, LEFT] for centre in (TOOL, HOUSE)]
    assert [np.mean(left == FACE) for left in left_of] == pytest.approx([0.7, 0.5], abs=0.03)


@pytest.mark.parametrize(("form", "pointer"), [("simulation", TOOL), ("mirrored", FACE)])
def test_spms_process_redraws_only_the_other_side(form, pointer):
    env = lanes(6000, **FORMS[form])
    centre, first, second = (env.step(np.full(6000, slot))[0]["what"] for slot in (1, 0, 0))
    rewards = env.step(3 + second)[1]
    targets = centre == pointer
    assert (first == second)[targets].all() and rewards[targets].all()
    assert np.mean((first == second)[~targets]) == pytest.approx(1 / 3, abs=0.03)
    assert np.mean((first == centre)[targets]) == pytest.approx(1 / 3, abs=0.04)


def test_an_option_fixes_the_rule_for_one_episode():
    env = gym.make(ID, blocks=2).unwrapped
    env.reset(seed=0, options={"rule": "ccc, LLR"})
    assert env.state.rule[:2].tolist() == [[1, 1, 1], [0, 0, 2]]
    env.reset(seed=0)
    assert env.state.rule[:2].tolist() != [[1, 1, 1], [0, 0, 2]]


@pytest.mark.parametrize("rule", ["", "LC", "LCX", "LCR LCR", 5])
def test_a_bad_rule_is_refused_as_setting_and_as_option(rule):
    with pytest.raises(UsageError, match="rule must be"):
        gym.make(ID, rule=rule)
    with pytest.raises(UsageError, match="rule must be"):
        gym.make(ID).reset(options={"rule": rule})
