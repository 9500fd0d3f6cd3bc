import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aigym.errors import UsageError
from aigym_agents.clones import CloneGraph, fit_clone_graph, learn_map, passes
from aigym_agents.clones.em import em_step
from aigym_agents.clones.walk import Walk

SEEDS = st.integers(0, 2**32)


def random_case(seed, steps=6):
    rng = np.random.default_rng(seed)
    symbols = np.repeat(np.arange(3), rng.integers(1, 4, 3))
    graph = CloneGraph(np.arange(3), symbols, rng.random((2, len(symbols), len(symbols))) + 0.01)
    return graph, Walk(rng.integers(3, size=steps), rng.integers(2, size=steps - 1))


def every_path(graph, walk):
    clones = [np.flatnonzero(graph.symbols == symbol) for symbol in walk.observations]
    paths = np.array(list(itertools.product(*clones)))
    steps = graph.transitions()[walk.actions, paths[:, :-1], paths[:, 1:]]
    return paths, steps.prod(axis=1) / len(graph)


def walk_on(successors, steps, seed=0):
    actions = np.random.default_rng(seed).integers(len(successors[0]), size=steps).tolist()
    states = itertools.accumulate(actions, lambda at, action: successors[at][action], initial=0)
    return np.array(list(states)), np.array(actions)


@given(SEEDS)
def test_likelihood_and_best_path_match_enumeration(seed):
    graph, walk = random_case(seed)
    paths, chances = every_path(graph, walk)
    assert graph.log_likelihood(*walk) == pytest.approx(np.log(chances.sum()))
    (decoded,) = chances[(paths == graph.decode(*walk)).all(axis=1)]
    assert decoded == pytest.approx(chances.max())


@given(SEEDS)
def test_expected_counts_match_enumeration(seed):
    graph, walk = random_case(seed)
    paths, chances = every_path(graph, walk)
    expected, counts = np.zeros((2, *graph.counts.shape))
    np.add.at(expected, (walk.actions, paths[:, :-1], paths[:, 1:]), chances[:, None])
    lattice = passes.forward(graph.transitions(), graph.bounds, *walk)
    passes.add_expected_counts(counts, graph.transitions(), walk.actions, *lattice)
    np.testing.assert_allclose(counts, expected / chances.sum(), atol=1e-12)


@given(SEEDS)
def test_em_raises_the_likelihood(seed):
    graph, walk = random_case(seed, steps=200)
    before = graph.log_evidence(walk)
    em_step(graph, walk)
    assert graph.log_evidence(walk) > before


def test_clones_tell_a_repeated_word_apart():
    graph = fit_clone_graph(["nest", "hall", "food", "hall"] * 20, clones=3)
    assert graph.emissions.tolist() == ["food", "hall", "hall", "nest"]
    assert graph.transitions().max(axis=2) == pytest.approx(1)
    path = graph.decode(["nest", "hall", "food", "hall", "nest", "hall"])
    assert path[1] == path[5] != path[3]


def test_a_chance_branch_keeps_its_odds():
    branches = np.random.default_rng(0).choice(["AXB", "CXD"], 400, p=[0.8, 0.2])
    graph = fit_clone_graph("".join(branches), clones=2)
    path = graph.decode("AXBAXBCXD")
    chances = graph.transitions()[0, path[:-1], path[1:]]
    assert chances[[0, 1, 6, 7]] == pytest.approx(1)
    assert chances[[2, 5]] == pytest.approx([0.8, 0.2], abs=0.07)


@given(st.integers(0, 1000))
def test_a_random_automaton_is_predicted_beyond_the_walk(seed):
    rng = np.random.default_rng(seed)
    successors = np.stack([np.roll(np.arange(10), 1), rng.integers(10, size=10)], axis=1).tolist()
    colours = rng.permutation(np.arange(10) % 4)
    states, actions = walk_on(successors, 4000, seed)
    graph = learn_map(colours[states[:3001]], actions[:3000], clones=8)
    assert len(graph) <= 10
    assert np.isin(np.count_nonzero(graph.counts, axis=2), 1).all()
    assert graph.log_likelihood(colours[states[3000:]], actions[3000:]) > -3


def test_places_that_differ_only_far_ahead_stay_apart():
    corridor = [[max(place - 1, 0), min(place + 1, 11)] for place in range(12)]
    states, actions = walk_on(corridor, 6000)
    graph = learn_map(np.array(["west", *["wall"] * 10, "east"])[states], actions)
    assert len(graph) == 12


@pytest.mark.parametrize("rounds", [3, 10_000])
def test_noise_has_no_map_and_the_search_for_one_ends(rounds):
    noise = np.random.default_rng(0).integers(2, size=(2, 2000))
    with pytest.raises(UsageError, match="fit_clone_graph"):
        learn_map(noise[0], noise[1, 1:], clones=2, rounds=rounds)


@pytest.mark.parametrize("form", [list, tuple, iter, np.float32, np.uint8, np.object_])
def test_the_form_of_a_sequence_changes_nothing(form):
    observations, actions = [7, 3, 9, 3] * 10, [1, 0, 1] * 13
    convert = (lambda values: np.array(values, form)) if hasattr(form, "dtype") else form
    clean = fit_clone_graph(np.array(observations), np.array(actions), clones=2)
    other = fit_clone_graph(convert(observations), convert(actions), clones=2)
    assert np.array_equal(other.emissions, clean.emissions)
    assert np.array_equal(other.counts, clean.counts)


def test_one_observation_is_one_state():
    assert len(learn_map([5])) == len(fit_clone_graph("A", clones=2)) == 1


@pytest.mark.parametrize(
    ("observations", "actions", "clones", "message"),
    [
        ([], None, 2, "1 to 1,000,000 observations"),
        (7, None, 2, "flat sequence"),
        ([[0, 1], [1, 0]], None, 2, "flat sequence"),
        ([[0, 1], [1]], None, 2, "flat sequence"),
        ([0.5, 1.0], None, 2, "whole numbers"),
        ([0, np.nan], None, 2, "whole numbers"),
        (["a", np.nan], None, 2, "all text"),
        ([0, None], None, 2, "whole numbers"),
        ([0, 1], [0, 1], 2, "need 1 actions, not 2"),
        ([0, 1], [-1], 2, "from 0 to 63"),
        ([0, 1], ["up"], 2, "from 0 to 63"),
        ([0, 1], None, 0, "clones must be from 1"),
        (range(5000), None, 2, "4,096 states"),
        (range(5000), None, 2.5, "whole number"),
    ],
)
def test_bad_sequences_are_refused(observations, actions, clones, message):
    with pytest.raises(UsageError, match=message):
        fit_clone_graph(observations, actions, clones=clones)


@pytest.mark.parametrize(
    ("observations", "actions", "message"),
    [("AZ", [0], "observation 'Z'"), ("AB", None, "needs them"), ("AB", [2], "actions 0 to 1")],
)
def test_a_graph_refuses_what_it_never_met(observations, actions, message):
    with pytest.raises(UsageError, match=message):
        learn_map("ABAB", [0, 1, 0]).decode(observations, actions)
