import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from aigym.harness.storage.statistics import (
    Estimate,
    half_width,
    interquartile_mean,
    mean_return,
    normalised,
)

EXPERIMENTS = 2000
SCORE = 0.6


def simulate(rng, runs, episodes, score=SCORE, run_spread=0.0, shared=0, own=8):
    """Skewed returns that share each episode's difficulty, as on real tasks."""
    ceiling = rng.gamma(9, 8, episodes)
    skill = score + run_spread * rng.standard_normal((runs, 1))
    luck = shared * rng.standard_normal(episodes) + own * (rng.gamma(4, 0.5, (runs, episodes)) - 2)
    returns = 1 + skill * ceiling + luck
    return returns, rng.poisson(1, episodes).astype(float), 1 + ceiling


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


def interval(returns, random, oracle):
    return normalised(mean_return(returns, "seeds", "runs"), random, oracle, "seeds").interval


@pytest.mark.parametrize("runs", [1, 3, 10])
@pytest.mark.parametrize("episodes", [20, 200])
@pytest.mark.parametrize(
    ("run_spread", "shared", "own"),
    [(0, 8, 0), (0, 0, 8), (0, 6, 6), (0.01, 8, 1), (0.015, 1, 8), (0.1, 4, 4)],
    ids=["identical runs", "own noise", "both", "episodes noisier", "alike", "runs noisier"],
)
def test_intervals_cover_a_known_score(runs, episodes, run_spread, shared, own):
    """One run cannot show the luck of training, so its interval is for that run's own score."""
    rng, covered = np.random.default_rng(0), 0
    for _ in range(EXPERIMENTS):
        draw = simulate(rng, runs, episodes, SCORE, run_spread * (runs > 1), shared, own)
        low, high = interval(*draw)
        covered += low <= SCORE <= high
    assert 0.93 <= covered / EXPERIMENTS <= 0.97


@pytest.mark.parametrize("runs", [1, 3])
def test_a_suites_interval_covers(runs):
    rng, scores = np.random.default_rng(1), [0.1, 0.3, 0.45, 0.6, 0.75, 0.9]

    def task(score):
        returns, random, oracle = simulate(rng, runs, 100, score, 0.05 * (runs > 1))
        return normalised(mean_return(returns, "seeds", score), random, oracle, "seeds")

    intervals = ((sum(map(task, scores), Estimate(0, {})) * (1 / 6)).interval for _ in range(1000))
    assert 0.93 <= coverage(intervals, np.mean(scores)) <= 0.97


def test_identical_runs_have_the_interval_of_one():
    returns, random, oracle = simulate(np.random.default_rng(2), 1, 20)
    repeated = interval(returns.repeat(3, axis=0), random, oracle)
    assert repeated == pytest.approx(interval(returns, random, oracle))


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


def test_runs_that_differ_alike_in_every_episode_give_a_t_interval_over_runs():
    means = np.array([1.0, 2.5, 7.0])
    expected = tuple(stats.ttest_1samp(means, 0).confidence_interval())
    assert mean_return(means[:, None] + np.zeros(9), "a", "b").interval == pytest.approx(expected)


@given(st.integers(0, 10**6), st.integers(1, 9), st.integers(1, 10))
def test_the_interquartile_mean_is_scipys_trimmed_mean_of_runs_and_tasks(seed, tasks, runs):
    values = np.random.default_rng(seed).normal(size=(tasks, runs))
    assert interquartile_mean(values) == pytest.approx(stats.trim_mean(values.ravel(), 0.25))
