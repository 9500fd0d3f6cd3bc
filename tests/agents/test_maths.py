import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from aigym_agents import maths

logits = st.lists(st.floats(-800, 800) | st.just(-np.inf), max_size=6).map(
    lambda values: np.array([0.0, *values])
)
counts = st.lists(st.floats(1e-3, 1e3), min_size=2, max_size=6).map(np.array)


@given(logits, st.floats(0.01, 512))
def test_softmax_and_its_normaliser_match_scipy(values, precision):
    out = np.empty_like(values)
    maths.softmax(values, precision, out)
    assert out == pytest.approx(special.softmax(precision * values))
    assert maths.logsumexp(values) == pytest.approx(special.logsumexp(values))
    assert maths.entropy(out) == pytest.approx(stats.entropy(out))


@given(counts)
def test_dirichlet_functions_match_scipy(values):
    excess = special.digamma(values[0] + 1) - np.log(values[0])
    assert maths.digamma_excess(values[0]) == pytest.approx(excess, abs=1e-10)
    expected = special.gammaln(values).sum() - special.gammaln(values.sum())
    assert maths.log_beta(np.append(values, 0)) == pytest.approx(expected)


@given(st.floats(0, 2) | st.floats(-700, 0).map(np.exp))
def test_x_log_x_is_right_to_rounding(x):
    assert maths.x_log_x(x) == pytest.approx(special.xlogy(x, x), rel=1e-15, abs=1e-300)


def test_nothing_possible_stays_finite():
    out = np.empty(2)
    assert maths.normalise(np.zeros(2), out) == 0
    assert out.tolist() == [0.5, 0.5]
    maths.softmax(np.full(2, -np.inf), 0, out)
    assert out.tolist() == [0.5, 0.5]


def test_draws_are_shared_out_fairly():
    draws = (np.arange(100) + 0.5) / 100
    picked = [maths.sample(np.array([0.2, 0, 0.8, 0]), draw) for draw in draws]
    assert np.bincount(picked).tolist() == [20, 0, 80]
    picked = [maths.argmax(np.array([0.3, 0, 0.1 + 0.2]), draw) for draw in draws]
    assert np.bincount(picked).tolist() == [50, 0, 50]
