import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from aigym import UsageError
from aigym_agents.fitting import Prior, fit_precision, select_models, simulate
from aigym_agents.fitting.replay import DEFAULT_AGENTS, candidates
from aigym_agents.fitting.selection import exceedance_probabilities


def quadrature(values, choices, prior):
    """The log evidence and the posterior mean of ln α, by a sum over a fine grid."""
    grid, step = np.linspace(-4, 4, 801, retstep=True)
    chances = special.log_softmax(np.exp(grid)[:, None, None] * values, axis=2)
    joint = chances[:, np.arange(len(choices)), choices].sum(axis=1)
    joint += stats.norm.logpdf(grid, prior.mean, np.sqrt(prior.variance))
    return special.logsumexp(joint) + np.log(step), special.softmax(joint) @ grid


@given(st.integers(1, 300), st.floats(-2, 2), st.integers(0, 2**32))
def test_laplace_matches_quadrature_on_random_choices(steps, log_precision, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 2, (steps, 5))
    values[:, 0] = -np.inf
    choices = np.argmax(np.exp(log_precision) * values + rng.gumbel(size=values.shape), axis=1)
    found, (evidence, mean) = fit_precision(values, choices), quadrature(values, choices, Prior())
    assert (found.log_evidence, found.mean) == pytest.approx((evidence, mean), abs=0.02)


@pytest.mark.parametrize(("prior", "nats"), [(Prior(), 0.02), (Prior(0.5, 1), 0.05)])
def test_laplace_matches_quadrature_on_simulated_subjects(prior, nats):
    for subject in simulate("aif-bmr", 3, precision=[0.5, 1, 4]):
        (block,) = subject.blocks
        choices = np.array([step.action for step in block.steps])
        for model in candidates(DEFAULT_AGENTS, block.task, None).values():
            values = model.replay(subject.name, block).values
            expected = quadrature(values, choices, prior)[0]
            found = fit_precision(values, choices, prior).log_evidence
            assert found == pytest.approx(expected, abs=nats)


def test_an_indifferent_agent_keeps_the_prior_and_scores_chance():
    found = fit_precision(np.zeros((10, 4)), np.zeros(10, int), Prior(1, 2))
    assert (found.mean, found.variance) == pytest.approx((1, 2), abs=1e-5)
    assert found.log_evidence == pytest.approx(-10 * np.log(4))
    assert found.interval == pytest.approx(stats.lognorm(2**0.5, scale=np.e).interval(0.95), 1e-4)


@pytest.mark.parametrize(
    ("evidence", "counts", "exceedance", "risk", "protected"),
    [
        (
            [[-10, -13, -15], [-20, -22, -26], [-15, -14, -18], [-30, -34, -33], [-12, -15, -15]],
            [5.615553, 1.368596, 1.015851],
            [0.945659, 0.035196, 0.019145],
            0.243272,
            [0.796698, 0.107724, 0.095578],
        ),
        (
            [[0, -3], [0, -2], [-1, 0], [0, -4]],
            [4.555200, 1.444800],
            [0.920516, 0.079484],
            0.481802,
            [0.717911, 0.282089],
        ),
    ],
)
def test_group_selection_matches_known_values(evidence, counts, exceedance, risk, protected):
    found = select_models(evidence)
    measured = [*found.counts, *found.exceedance, found.omnibus_risk, *found.protected]
    assert measured == pytest.approx([*counts, *exceedance, risk, *protected], abs=2e-6)


@given(st.lists(st.floats(1, 500), min_size=1, max_size=5))
def test_exceedance_matches_sampling(counts):
    winners = np.random.default_rng(0).dirichlet(counts, 20_000).argmax(axis=1)
    sampled = np.bincount(winners, minlength=len(counts)) / len(winners)
    assert exceedance_probabilities(np.array(counts)) == pytest.approx(sampled, abs=0.015)


def test_tied_models_stay_tied():
    protected = select_models([[-1e4, -1e4, -2e4]] * 30).protected
    assert protected == pytest.approx([0.5, 0.5, 0], abs=1e-3)


@pytest.mark.parametrize("evidence", [[], [1, 2], [[0, np.nan]]])
def test_bad_evidence_is_refused(evidence):
    with pytest.raises(UsageError, match="must be finite"):
        select_models(evidence)
