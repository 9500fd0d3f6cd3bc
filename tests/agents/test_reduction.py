import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from aigym import UsageError
from aigym_agents.engine import Dirichlet, Engine, Model, Reduction


def watch(engine, rolls):
    for face in rolls:
        engine.start([face])
        engine.learn()


def die(rolls, prior=(1, 1, 1), loaded=(0, 1, 2)):
    """One state, three outcomes, and a hypothesis for each face that may be loaded."""
    engine = Engine(Model([Dirichlet(np.array(prior)[:, None])], [np.eye(1)]))
    reduction = Reduction(engine, A={0: np.eye(3)[list(loaded), :, None]})
    watch(engine, rolls)
    return engine, reduction


@pytest.mark.parametrize(
    ("rolls", "change"), [([0] * 4, -2.003853), ([1] * 4, 4.200705), ([0, 1, 2] * 2, 1.849329)]
)
def test_known_free_energies(rolls, change):
    assert die(rolls)[1].free_energies()[0] == pytest.approx(change, abs=1e-6)


@given(st.integers(0, 2**32))
def test_free_energies_match_dirichlet_multinomial_evidence(seed):
    rng = np.random.default_rng(seed)
    a, b, d = (rng.uniform(0.1, 2, shape) for shape in ((3, 2), (2, 2, 2), (2,)))
    engine = Engine(Model([np.eye(2), Dirichlet(a)], [Dirichlet(b)], D=[Dirichlet(d)]))
    stacks = [rng.integers(2, size=(5, *prior.shape)) for prior in (a, b, d)]
    reduction = Reduction(engine, A={1: stacks[0]}, B={0: stacks[1]}, D={0: stacks[2]}, strength=3)
    data = [np.zeros(prior.shape, int) for prior in (a, b, d)]
    for first, second, action, outcome in rng.integers([2, 2, 2, 3], size=(12, 4)):
        engine.start([first, None])
        engine.observe(action, [second, outcome])
        engine.learn()
        data[0][outcome, second] += 1
        data[1][second, first, action] += 1
        data[2][first] += 1

    def evidence(priors):
        return sum(
            stats.dirichlet_multinomial.logpmf(seen[:, *column], prior[:, *column], total)
            for prior, seen in zip(priors, data, strict=True)
            for column, total in np.ndenumerate(seen.sum(axis=0))
            if total
        )

    reduced = [(a + 3 * x, b + 3 * y, d + 3 * z) for x, y, z in zip(*stacks, strict=True)]
    expected = [evidence((a, b, d)) - evidence(priors) for priors in reduced]
    assert reduction.free_energies() == pytest.approx(expected, abs=1e-9)


def test_selection_waits_for_the_threshold_then_prunes_for_good():
    engine, reduction = die([1] * 4)
    assert reduction.select() is None
    watch(engine, [1] * 16)
    assert reduction.select() == 1
    watch(engine, [0] * 50)
    assert reduction.select() == 1
    assert reduction.weights().argmax() == 1
    assert engine.counts("A", 0).ravel().tolist() == [0, 23, 0]


def test_a_margin_stops_a_win_on_a_tie():
    _, reduction = die([0] * 20, loaded=(0, 0))
    assert reduction.select() is None
    assert reduction.select(margin=0) == 0


def test_averaging_does_not_mistake_its_own_prior_for_evidence():
    rolls = [0, 0, 1, 0, 2, 0]
    engine, reduction = die([])
    for face in rolls:
        watch(engine, [face])
        reduction.average()
    weights = special.softmax(-die(rolls)[1].free_energies())
    assert engine.counts("A", 0).ravel() == pytest.approx(1 + 8 * weights + np.bincount(rolls))


def test_no_hypothesis_revives_the_impossible():
    engine, reduction = die([0, 1], prior=(1, 1, 0))
    reduction.average()
    assert engine.counts("A", 0)[2] == 0
    assert np.isfinite(reduction.free_energies()).all()


@pytest.mark.parametrize(
    ("hypotheses", "message"),
    [
        ({"A": {0: np.ones((3, 1))}}, r"A\[0\] has shape"),
        ({"A": {0: -np.ones((2, 3, 1))}}, "negative"),
        ({"A": {1: np.ones((2, 3, 1))}}, "index into A"),
        ({"A": [np.ones((2, 3, 1))]}, "dict"),
        ({"D": {0: np.ones((2, 1))}}, "Dirichlet"),
        ({}, "claim nothing"),
    ],
)
def test_bad_hypotheses_are_refused(hypotheses, message):
    with pytest.raises(UsageError, match=message):
        Reduction(die([])[0], **hypotheses)
