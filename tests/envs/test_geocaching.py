import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from aigym import UsageError
from aigym.envs.core.grid import DOWN, LEFT, RIGHT, STAY, UP
from aigym.envs.geocaching.settings import FORMS, GeocachingSettings

ID = "aigym/Geocaching-v0"


def test_hints_and_caches_are_uniform_where_they_may_be():
    env = gym.make_vec(ID, 20_000)
    env.reset(seed=0)
    hints, caches = (np.array(np.divmod(env.records[key], 10)) for key in ("hint", "cache"))
    assert set(env.records["cell"]) == {90}
    places, counts = np.unique(hints, axis=1, return_counts=True)
    assert (places.min(), places.max(), len(counts)) == (2, 7, 36)
    assert stats.chisquare(counts).pvalue > 0.001
    clear_of_start = env.records["hint"] != 72
    offsets, counts = np.unique((caches - hints)[:, clear_of_start], axis=1, return_counts=True)
    assert (offsets.min(), offsets.max(), len(counts)) == (-2, 2, 25)
    assert stats.chisquare(counts).pvalue > 0.001


@given(st.integers(0, 9), st.integers(0, 2**32))
def test_the_cache_is_always_in_the_window_and_never_underfoot(radius, seed):
    env = gym.make_vec(ID, 8, radius=radius)
    env.reset(seed=seed)
    for actions in np.random.default_rng(seed).integers(5, size=(60, 8)):
        env.step(actions)
        records = env.records
        apart = np.subtract(np.divmod(records["hint"], 10), np.divmod(records["cache"], 10))
        assert np.abs(apart).max() <= radius
        assert (records["cache"] != records["cell"]).all()


def test_a_find_pays_once_and_the_step_limit_truncates():
    env = gym.make(ID, steps=5)
    env.reset(seed=0, options={"hint": 72, "cache": 81})
    steps = [env.step(action) for action in (LEFT, DOWN, UP, RIGHT, STAY)]
    assert [step[0]["cell"] for step in steps] == [90, 90, 80, 81, 81]
    assert [step[1] for step in steps] == [0, 0, 0, 1, 0]
    assert [step[0]["hint"] == 72 for step in steps] == [True, True, True, False, False]
    assert steps[-1][2:4] == (False, True)


def test_in_the_navigation_form_the_hint_is_the_cache_and_keeps_paying():
    env = gym.make(ID, **FORMS["navigation"])
    env.reset(seed=0, options={"hint": 80})
    assert [env.step(action)[1] for action in (UP, STAY, UP, DOWN)] == [1, 1, 0, 1]


def test_a_slip_replaces_the_action_with_a_random_move():
    env = gym.make_vec(ID, 4000, slip=0.4)
    env.reset(seed=0)
    cells = env.step(np.full(4000, UP))[0]["cell"]
    assert [np.mean(cells == cell) for cell in (80, 91, 90)] == pytest.approx(
        [0.7, 0.1, 0.2], abs=0.025
    )


def test_the_window_and_the_distance_to_it():
    settings = GeocachingSettings(radius=1)
    assert settings.window(9).tolist() == [8, 9, 18, 19]
    assert settings.steps_to_window(9)[[9, 18, 7, 90]].tolist() == [0, 0, 1, 16]


@pytest.mark.parametrize("options", [{"cache": 0}, {"hint": 0}, {"start": 44, "hint": 44}])
def test_what_options_leave_open_is_drawn_to_suit(options):
    env = gym.make(ID).unwrapped
    for seed in range(30):
        env.reset(seed=seed, options=options)
        assert env.state.cache in set(env.world.settings.window(env.state.hint)) - {env.state.cell}


@pytest.mark.parametrize("options", [{"hint": 22, "cache": 99}, {"cache": 90}, {"hint": 100}])
def test_an_impossible_cache_is_refused(options):
    with pytest.raises(UsageError, match="must be"):
        gym.make(ID).reset(options=options)
