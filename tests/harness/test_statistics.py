import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from aigym.harness.statistics import (
    Estimate,
    half_width,
    interquartile_mean,
    mean_return,
    normalised,
    score_interval,
)

EXPERIMENTS = 2000
SCORE = 0.6


def simulate(rng, runs, episodes, score=SCORE, run_spread=0.0):
    """Skewed returns that share each episode's difficulty, as on real tasks."""
    ceiling = rng.gamma(9, 8, episodes)
    skill = score + run_spread * rng.standard_normal((runs, 1))
    returns = 1 + skill * ceiling + 8 * (rng.exponential(size=(runs, episodes)) - 1)
    return returns, rng.poisson(1, episodes).astype(float), 1 + ceiling


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


@pytest.mark.parametrize(
    ("runs", "episodes", "run_spread"), [(1, 200, 0), (1, 50, 0), (3, 200, 0.05), (3, 200, 0)]
)
def test_intervals_cover_a_known_score(runs, episodes, run_spread):
    rng = np.random.default_rng(0)
    draws = (simulate(rng, runs, episodes, run_spread=run_spread) for _ in range(EXPERIMENTS))
    assert 0.93 <= coverage((score_interval(*draw) for draw in draws), SCORE) <= 0.97


@pytest.mark.parametrize("runs", [1, 3])
def test_the_interquartile_means_interval_covers(runs):
    rng = np.random.default_rng(1)

    def task(score):
        returns, random, oracle = simulate(rng, runs, 100, score, 0.05 * (runs > 1))
        return normalised(mean_return(returns, "seeds", score), random, oracle, "seeds")

    scores = [0.1, 0.3, 0.45, 0.6, 0.75, 0.9]
    intervals = (interquartile_mean([*map(task, scores)]).interval for _ in range(1000))
    assert 0.93 <= coverage(intervals, (0.15 + 0.45 + 0.6 + 0.375) / 3) <= 0.97


@given(st.integers(0, 10**6), st.integers(2, 40), st.integers(2, 40))
def test_intervals_match_scipy(seed, size, other_size):
    rng = np.random.default_rng(seed)
    one, paired, other = (
        rng.normal(size=(1, size)),
        rng.random((1, size)),
        rng.random((1, other_size)),
    )
    ours = mean_return(one, "a")
    assert half_width(one[0]) == pytest.approx(
        stats.ttest_1samp(one[0], 0).confidence_interval().high - one.mean()
    )
    assert (ours - mean_return(paired, "a")).interval == pytest.approx(
        tuple(stats.ttest_rel(one[0], paired[0]).confidence_interval())
    )
    assert (ours - mean_return(other, "b")).interval == pytest.approx(
        tuple(stats.ttest_ind(one[0], other[0], equal_var=False).confidence_interval())
    )


def test_several_runs_give_a_t_interval_over_their_scores():
    returns, random, oracle = simulate(np.random.default_rng(2), 3, 30, run_spread=0.1)
    scores = (returns.mean(axis=1) - random.mean()) / (oracle.mean() - random.mean())
    expected = tuple(stats.ttest_1samp(scores, 0).confidence_interval())
    assert score_interval(returns, random, oracle) == pytest.approx(expected)


@given(st.lists(st.floats(-2, 2), min_size=1, max_size=9))
def test_interquartile_mean_is_the_trimmed_mean_of_four_copies(values):
    mean = interquartile_mean([Estimate(value, {}) for value in values])
    assert mean.value == pytest.approx(stats.trim_mean(values * 4, 0.25), abs=1e-12)
