import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aigym.errors import UsageError
from aigym_agents.clones import CloneGraph, fit_clone_graph, learn_map, passes
from aigym_agents.clones.em import em_step
from aigym_agents.clones.walk import Walk, checked_walk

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


def expected_counts(graph, walk):
    counts = np.zeros(graph.counts.shape)
    lattice = passes.forward(graph.transitions(), graph.bounds, *walk)
    passes.add_expected_counts(counts, graph.transitions(), walk.actions, *lattice)
    return counts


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
    expected = np.zeros(graph.counts.shape)
    np.add.at(expected, (walk.actions, paths[:, :-1], paths[:, 1:]), chances[:, None])
    np.testing.assert_allclose(expected_counts(graph, walk), expected / chances.sum(), atol=1e-12)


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
        ([[[0, 1]], [[1, 0]]], None, 2, "flat sequence"),
        ([[0, 1], 1], None, 2, r"observations\[1\] must be one flat"),
        ([[0, 1], ["a"]], None, 2, "all text"),
        ([[0, 1], []], None, 2, r"observations\[1\] is empty"),
        ([[0, 1], [1, 0]], [[0]], 2, "2 sequences need as many"),
        ([[0, 1], [1, 0]], [[0], [0, 1]], 2, r"actions\[1\].* need 1 actions, not 2"),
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


@given(SEEDS)
def test_several_sequences_count_and_decode_as_each_does_alone(seed):
    graph, walk = random_case(seed, steps=12)
    parts = [walk.part(0, 5), walk.part(5, 6), walk.part(6)]
    together = list(zip(*parts, strict=True))
    alone = [graph.log_likelihood(*part) for part in parts]
    assert graph.log_likelihood(*together) == pytest.approx(sum(alone))
    for path, part in zip(graph.decode(*together), parts, strict=True):
        assert np.array_equal(path, graph.decode(*part))
    joined = checked_walk(*together, graph.labels)[0]
    expected = sum(expected_counts(graph, part) for part in parts)
    np.testing.assert_allclose(expected_counts(graph, joined), expected, atol=1e-12)


@pytest.mark.parametrize("learn", [learn_map, functools.partial(fit_clone_graph, clones=2)])
def test_no_transition_joins_two_sessions(learn):
    graph = learn([list("ABC"), list("ABCD"), list("AB")])
    assert graph.emissions.tolist() == list("ABCD")
    assert np.array_equal(graph.counts[0], np.diag([3, 2, 1], k=1))


def test_a_map_is_learnt_from_many_short_walks():
    corridor = [[max(place - 1, 0), min(place + 1, 5)] for place in range(6)]
    states, actions = zip(*(walk_on(corridor, 20 + n, n) for n in range(60)), strict=True)
    looks = np.array(["west", *["wall"] * 4, "east"])
    graph = learn_map([looks[walk[3:]] for walk in states], [walk[3:] for walk in actions])
    assert len(graph) == 6
    assert graph.counts.sum() == sum(len(walk) - 3 for walk in actions)


@pytest.mark.parametrize(
    "ids",
    [
        [2**63, 2**63 + 1, 2**64 - 1],
        np.array([5, 2**63, 2**63 + 1], np.uint64),
        [-1, 2**63, 2**63 + 1],
        [1.0, 2**53, 2**53 + 1],
        [1e19, 2e19, 10**400],
        ["a", "a\0", "b"],
    ],
    ids=range(6),
)
def test_ids_that_numpy_would_merge_stay_apart(ids):
    graph = fit_clone_graph(list(ids) * 5, clones=1)
    assert graph.emissions.tolist() == list(ids)
    assert graph.decode(ids[::-1]).tolist() == [2, 1, 0]
    assert graph.decode(ids[:1]).tolist() == [0]


def hand_built(**changes):
    arrays = {
        "labels": ["a", "b"],
        "symbols": [0, 1, 1],
        "counts": [[[0, 3, 1], [1, 0, 0], [0, 0, 0]]],
    }
    return CloneGraph(**arrays | changes)


@pytest.mark.parametrize("kind", [np.uint8, np.float32, np.object_])
def test_a_hand_built_graph_of_any_number_type_works(kind):
    plain = hand_built()
    counts = np.asfortranarray(plain.counts.astype(kind))
    graph = hand_built(symbols=plain.symbols.astype(kind), counts=counts)
    assert graph.decode("aba").tolist() == [0, 1, 0]
    assert graph.log_likelihood("aba") == pytest.approx(np.log((3 / 4 + 1 / 12) / 3))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": ["b", "a"]}, "ascending"),
        ({"labels": ["a", "a"]}, "distinct"),
        ({"labels": []}, "at least one"),
        ({"labels": ["a", 1]}, "all text"),
        ({"labels": ["a", "b", "c"], "symbols": [0, 2, 2]}, "no state for the observation 'b'"),
        ({"symbols": [1, 0, 1]}, "ascending"),
        ({"symbols": [0, 1, 10**6]}, "from 0 to 1"),
        ({"symbols": [-1, 0, 1]}, "from 0 to 1"),
        ({"symbols": [0, 0.5, 1]}, "whole numbers"),
        ({"symbols": [[0, 1, 1]]}, "flat"),
        ({"symbols": None}, "flat"),
        ({"counts": np.ones((3, 3))}, r"counts has shape \(3, 3\)"),
        ({"counts": np.ones((1, 2, 2))}, "counts has shape"),
        ({"counts": np.ones((0, 3, 3))}, "counts must be"),
        ({"counts": np.ones((1, 3, 3), complex)}, "array of numbers"),
        ({"counts": -np.ones((1, 3, 3))}, r"counts\[0, 0, 0\] is -1"),
        ({"counts": np.full((1, 3, 3), np.nan)}, "is nan"),
        ({"counts": np.full((1, 3, 3), 1e308)}, "is 1e.308"),
        ({"counts": np.broadcast_to(1.0, (1, 10**5, 10**5))}, "at most 16,777,216"),
        ({"symbols": [0] + [1] * 299, "counts": np.ones((1, 300, 300))}, "256 clones"),
    ],
)
def test_a_wrong_hand_built_graph_is_refused(changes, message):
    with pytest.raises(UsageError, match=message):
        hand_built(**changes).decode("aba")


def test_a_graph_spoilt_in_place_is_refused():
    graph = hand_built()
    graph.counts[0, 0, 1] = np.nan
    for method in (graph.decode, graph.log_likelihood):
        with pytest.raises(UsageError, match=r"counts\[0, 0, 1\] is nan"):
            method("aba")
