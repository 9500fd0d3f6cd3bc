import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from aigym import UsageError
from aigym_agents.fitting import Prior, Subject, fit, fit_precision, select_models, simulate
from aigym_agents.fitting.candidates import DEFAULT_AGENTS, candidates
from aigym_agents.fitting.draws import Follower
from aigym_agents.fitting.integration import Gaussian, nested
from aigym_agents.fitting.replay import Replay, replayed_values
from aigym_agents.fitting.selection import exceedance_probabilities
from aigym_agents.fitting.simulation import design_for, play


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
            values = replayed_values(Replay(model, subject, {})).gaps.T
            expected = quadrature(values, choices, prior)[0]
            found = fit_precision(values, choices, prior).log_evidence
            assert found == pytest.approx(expected, abs=nats)


def summed(model, subject, values, precisions, lapses):
    """ln P(choices) on a grid, (precisions, lapses), by SciPy's softmax."""
    gaps = replayed_values(Replay(model, subject, values)).gaps.T
    actions = [step.action for step in subject.blocks[0].steps]
    meant = special.softmax(precisions[:, None, None] * gaps, 2)[:, range(len(gaps)), actions]
    return np.log((1 - lapses[:, None]) * meant[:, None] + lapses[:, None] / 6).sum(axis=2)


@pytest.mark.parametrize("second", ["lapse", "learning_rate"])
def test_two_parameters_match_quadrature_even_where_the_likelihood_jumps(second):
    (subject,) = simulate("aif-bmr", 1, precision=3, lapse=0.05)
    found = fit(subject, "aif-bmr", free=second)
    model, (scores, step) = found.models["aif-bmr"], np.linspace(-4, 4, 121, retstep=True)
    precisions, others = (each.values(scores) for each in model.parameters)
    if second == "lapse":
        logs = summed(model, subject, {}, precisions, others)
    else:
        columns = [
            summed(model, subject, {second: x}, precisions, np.array([1e-99])) for x in others
        ]
        logs = np.hstack(columns)
    logs += np.add.outer(*[stats.norm.logpdf(scores)] * 2) + 2 * np.log(step)
    posterior, weights = found.subjects[0].posteriors["aif-bmr"], special.softmax(logs)
    assert posterior.log_evidence == pytest.approx(special.logsumexp(logs), abs=0.15)
    for axis, each in enumerate(model.parameters):
        mean = weights.sum(axis=1 - axis) @ scores
        spread = np.sqrt(weights.sum(axis=1 - axis) @ (scores - mean) ** 2 * each.variance)
        assert np.sqrt(posterior.covariance[axis, axis]) == pytest.approx(spread, rel=0.2)
        assert each.scaled(each.value(mean)) == pytest.approx(posterior.means[axis], abs=spread / 4)


@given(st.lists(st.floats(-3, 3), min_size=1, max_size=3), st.floats(0.05, 2))
def test_nested_matches_a_conjugate_gaussian(centre, spread):
    def given(scores):
        logs = -(((scores - centre) / spread) ** 2) / 2 - np.log(spread * np.sqrt(2 * np.pi))
        return Gaussian(np.zeros(1), np.eye(1), logs.sum())

    found, total = nested(given, len(centre)), 1 + spread**2
    evidence = stats.norm.logpdf(centre, 0, np.sqrt(total)).sum()
    assert (found.log_evidence, found.trouble) == (pytest.approx(evidence, abs=0.25), "")
    assert found.mean[1:] == pytest.approx(np.divide(centre, total), abs=spread / 3)


@given(st.floats(-2, 1.5))
def test_a_plateau_is_found_beside_a_lower_hill(start):
    def given(scores):
        height = 100.0 if start < scores[0] < start + 0.5 else -abs(scores[0] - 2.2)
        return Gaussian(np.zeros(1), np.eye(1), height)

    share = np.diff(stats.norm.cdf([start, start + 0.5]))[0]
    assert nested(given, 1).log_evidence == pytest.approx(100 + np.log(share), abs=0.15)


@pytest.mark.parametrize("agent", ["shai-k", "random-goals"])
def test_the_sum_over_targets_gives_the_frequency_of_each_walk(agent):
    (session,) = design_for("abcd,layout=small,wells=4,block_steps=3", None)
    (model,), rng = candidates(agent, session.task, None).values(), np.random.default_rng(0)
    job, walks = model.job_for(session.task), {}
    for stream in range(1000):
        observation, _ = job.env.reset(seed=1)
        player, own = job.fresh_agent(stream)
        player.reset(observation, own)
        walk = []
        for _ in range(3):
            walk.append(int(np.argmax(4 * player.action_values() + rng.gumbel(size=4))))
            player.observe(walk[-1], *job.env.step(walk[-1])[:2])
        walks[tuple(walk)] = walks.get(tuple(walk), 0) + 1
    (block,), expected = play(model, [session], {"precision": 1}, rng, [1]), {}
    for walk in itertools.product(range(4), repeat=3):
        job.env.reset(seed=1)
        block.steps[:] = [type(block.steps[0])(a, *job.env.step(a)[:2]) for a in walk]
        replay = Replay(model, Subject("s", [block]), {})
        expected[walk] = np.exp(Follower(replay).choices().log_chances(np.array([4.0])).sum())
        assert not replay.drew
    counts = [walks.get(walk, 0) for walk in expected]
    assert sum(expected.values()) == pytest.approx(1)
    assert stats.chisquare(counts, 1000 * np.array([*expected.values()])).pvalue > 0.001


class Fickle:
    """Draws a favourite action, for good or anew at each step."""

    anew = False

    def __init__(self, briefing): ...

    def reset(self, observation, rng):
        self.rng, self.favourite = rng, rng.integers(2)

    def act(self): ...

    def observe(self, action, observation, reward):
        self.favourite = self.rng.integers(2) if self.anew else self.favourite

    def action_values(self):
        return np.eye(6)[self.favourite]


@pytest.mark.parametrize("anew", [False, True])
def test_draws_that_an_agent_cannot_list_are_summed_by_particles(anew):
    agent = type("Agent", (Fickle,), {"anew": anew})
    subjects = simulate(agent, 3, task="rule,trials=10", precision=np.e)
    found = fit(subjects, agent, free={"precision": Prior(1, 1e-6)})
    for subject, (evidence,) in zip(subjects, found.log_evidence, strict=True):
        actions = [step.action for step in subject.blocks[0].steps]
        chances = special.softmax(np.e * np.eye(6)[:2], axis=1)[:, actions]
        exact = chances.mean(axis=0).prod() if anew else chances.prod(axis=1).mean()
        assert evidence == pytest.approx(np.log(exact), abs=2 if anew else 0.5)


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


@pytest.mark.parametrize(
    ("values", "choices", "cause"),
    [
        (np.eye(2), [1, 2], "from 0 to 1"),
        (np.eye(2), [0, -1], "missed"),
        (np.eye(2), [0], "must be 2 actions"),
        ([[np.nan, 1], [0, 1]], [0, 1], "NaN"),
        ([[0, 1], [0, -np.inf]], [0, 1], "step 1"),
    ],
)
def test_choices_that_do_not_fit_their_values_are_refused(values, choices, cause):
    with pytest.raises(UsageError, match=cause):
        fit_precision(values, choices)
