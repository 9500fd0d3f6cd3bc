import copy
import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import aigym
from aigym.envs.maze.layout import build_layout
from aigym.errors import AgentError, UsageError
from aigym.harness.job import Job
from aigym.tasks.maze.metrics import blocks_of
from aigym_agents.papers.schemas.truth import tiles_of
from aigym_agents.schemas.cells import Cells
from aigym_agents.schemas.grounding import Grounding
from aigym_agents.schemas.mixture import MAX_COMPONENTS, Mixture
from aigym_agents.schemas.navigation import Locator
from aigym_agents.schemas.schema import OnlineSchema
from aigym_agents.schemas.training import learn_schema
from aigym_agents.schemas.variants import variant

LAYOUT = build_layout("wells", 9, 0)


@functools.cache
def job(agent, task="abcd"):
    return Job(agent, task)


def small(**settings):
    return aigym.get_task("abcd").with_settings(layout="small", **{"block_steps": 150, **settings})


def quick(**settings):
    return variant(walk_steps=3000, **settings)


def settled(block, legs=8):
    return len(block.legs) > legs and (block.legs[-legs:] == block.shortest_legs[-legs:]).all()


def test_the_learned_map_is_the_maze():
    assert tiles_of(job("shai-k").agent.map.graph, LAYOUT) is not None


def test_the_isomorphism_check_catches_one_wrong_edge_or_colouring():
    graph = copy.deepcopy(job("shai-k").agent.map.graph)
    assert tiles_of(graph, build_layout("wells", 9, 1)) is None
    graph.counts[0, 50] = np.roll(graph.counts[0, 50], 1)
    assert tiles_of(graph, LAYOUT) is None


def test_a_shared_map_still_costs_every_agent_its_walk():
    first, second = job("shai-k"), job("shai-2c-k", "abcb")
    assert first.agent.map is second.agent.map is copy.deepcopy(first.agent).map
    assert first.counted_steps == second.counted_steps == 50_000
    assert job("shai-plus").counted_steps == 100_000
    assert job("shai-plus").entrant.knowledge == "tailored"


def test_dead_reckoning_lays_the_map_out_as_the_maze():
    map = job("shai-k").agent.map
    grid = map.as_grid(np.array(map.colours))
    assert np.array_equal(np.flatnonzero(~grid.mask), LAYOUT.cells)
    assert np.array_equal(grid.compressed(), LAYOUT.colours)


@given(st.integers(0, 104), st.lists(st.integers(0, 3), min_size=1, max_size=30))
def test_the_locator_is_a_bayes_filter_and_hindsight_is_right(tile, actions):
    map = job("shai-k").agent.map
    tiles = tiles_of(map.graph, LAYOUT)
    locator, belief = Locator(map, LAYOUT.colours[tile]), LAYOUT.colours[tile] == LAYOUT.colours
    visited, reported = [], []
    for action in actions:
        belief = np.bincount(LAYOUT.successors[:, action], belief, 105)
        if locator.place is None:
            gain = stats.entropy(np.bincount(LAYOUT.colours, belief))
            assert locator.epistemic_value(action) == pytest.approx(gain)
        tile = LAYOUT.successors[tile, action]
        belief *= LAYOUT.colours[tile] == LAYOUT.colours
        visited.append(tile)
        reported += locator.step(action, LAYOUT.colours[tile])
        np.testing.assert_allclose(locator.belief, belief[tiles] / belief.sum())
    assert locator.place is None or len(reported) == len(visited)
    assert all(p is None or tiles[p] == t for p, t in zip(reported, visited, strict=False))


def test_the_locator_recovers_from_a_colour_that_the_map_forbids():
    locator = Locator(Job(quick(), small()).agent.map, 0)
    assert locator.step(1, 8) == [8]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 6), st.booleans()), max_size=40))
def test_grounding_counts_follow_equations_8_to_10(steps):
    grounding, alpha = Grounding(7), np.full((3, 7), 0.001)
    for symbol, place, rewarded in steps:
        grounding.learn(symbol, place, rewarded)
        state = np.eye(7)[place]
        alpha += np.outer(np.eye(3)[symbol], state if rewarded else 0.05 * (1 - state) / 6)
    np.testing.assert_allclose(grounding.counts(slice(3)), alpha)


def grounded(*places, loops=10):
    grounding = Grounding(105)
    for symbol, place in list(enumerate(places)) * loops:
        grounding.learn(symbol, place, True)
    return grounding


def test_the_mixture_scores_by_the_dirichlet_predictive():
    mixture = Mixture(105, -5)
    mixture.keep(grounded(3, 4))
    mixture.weigh(0, 3, True)
    mixture.weigh(1, 4, False)
    chance = stats.dirichlet.mean(0.001 + 10 * np.eye(105)[0])[0]
    weights = np.array([chance * (1 - chance), np.exp(-5)])
    np.testing.assert_allclose(mixture.posterior, weights / weights.sum())
    assert mixture.suggestion(1) == 4
    mixture.weigh(1, 4, False)
    assert mixture.suggestion(1) is None


def test_the_mixture_keeps_closed_loops_up_to_its_limit():
    mixture = Mixture(105, -5)
    mixture.keep(grounded(3, 4, loops=1))
    assert len(mixture.hits) == 0
    for place in range(100):
        mixture.weigh(0, place, True)
        mixture.keep(grounded(place))
    assert len(mixture.hits) == MAX_COMPONENTS


@pytest.mark.parametrize("online", [False, True])
@pytest.mark.parametrize(("sequence", "clones"), [("0123", 1), ("0121", 2), ("0102", 2)])
def test_a_schema_comes_to_predict_its_sequence(sequence, clones, online):
    symbols, rng = list(map(int, sequence * 15)), np.random.default_rng(0)
    schema = OnlineSchema(clones) if online else learn_schema([9 - s for s in symbols], clones)
    right = []
    for symbol in symbols:
        right.append(schema.options[0] == symbol)
        schema.advance(symbol, rng)
    assert all(right[40 if online else 0 :])


@pytest.mark.parametrize(
    ("agent", "task", "low", "high"),
    [
        ("shai-k", "abcd", 0.52, 0.7),
        ("shai-2c-k", "abcb", 0.6, 0.8),
        ("shai-plus", "abcd", 0.85, 0.95),
        ("shai-plus", "abcb", 0.85, 0.97),
    ],
)
def test_scores_and_zero_shot_inference(agent, task, low, high):
    result = aigym.evaluate(agent, task, episodes=60, seed=1)
    assert low <= result.score <= high
    assert result.metrics["zero_shot"] >= 0.95


@pytest.mark.parametrize("settings", [{"target": "softmax"}, {"schema": "none"}])
def test_softmax_targets_and_random_goals_lose_zero_shot_inference(settings):
    result = aigym.evaluate(variant(**settings), "abcd", episodes=30, seed=1)
    assert 0.03 < result.score < 0.25
    assert result.metrics["zero_shot"] < 0.5


def test_plus_learns_that_goals_lie_at_centres_and_keeps_no_task():
    agent = job("shai-plus").agent
    tiles = tiles_of(agent.map.graph, LAYOUT)
    assert sorted(tiles[agent.goals.goal_counts >= 1]) == LAYOUT.centres.tolist()
    assert len(agent.goals.mixture.hits) == 0


@pytest.mark.parametrize(
    ("settings", "sequence"),
    [
        ({}, "ABCDE"),
        ({"schema": "online"}, "ABCD"),
        ({"clones": 2}, "ABCB"),
        ({"clones": 2}, "AAB"),
        ({"clones": 2, "schema": "online"}, "ABCB"),
        ({"mixture": True}, "ABCD"),
        ({"clones": 4, "target": "elimination", "mixture": True}, "ABCABD"),
    ],
)
def test_every_block_settles_on_shortest_paths(settings, sequence):
    episode = Job(quick(**settings), small(sequence=sequence, blocks=16)).play(1)
    assert all(map(settled, list(blocks_of(episode))[1:]))


def test_without_clones_abcb_never_settles():
    episode = Job(quick(), small(sequence="ABCB")).play(1, {"goals": [0, 4, 8]})
    assert not settled(*blocks_of(episode))


@pytest.mark.parametrize("sequence", ["ABCD", "ABCB"])
def test_an_unsignalled_block_is_noticed(sequence):
    task = small(sequence=sequence, blocks=16, signal_blocks=False)
    assert all(map(settled, blocks_of(Job(quick(clones=2), task).play(1))))


@pytest.mark.parametrize("agent", ["shai-k-mogl", "shai-l-mogl", "shai-plus"])
def test_a_mixture_has_one_component_a_task_and_recalls_it(agent):
    task = aigym.get_task("abcd-repeat").with_settings(blocks=5, block_steps=1200)
    first, second, agents = [0, 1, 7, 3], [0, 1, 7, 5], []
    goals = [first, second, first, second, first]
    episode = Job(agent, task).play(1, {"goals": goals}, lambda env, agent: agents.append(agent))
    assert len(agents[-1].goals.mixture.hits) == 2
    for block in list(blocks_of(episode))[2:]:
        assert np.array_equal(block.legs[:3], block.shortest_legs[:3])


def test_an_agent_can_follow_actions_that_it_did_not_choose():
    """As in model fitting, which never calls `act`."""
    env = aigym.get_task("abcd").make().unwrapped
    agent, rng = job("shai-k").fresh_agent(1)
    agent.reset(env.reset(seed=5)[0], rng)
    earned = 0
    for action in job("oracle").play(5).actions.tolist():
        values = agent.action_values()
        assert earned < 4 or values[action] == values.max()
        observation, reward, *_ = env.step(action)
        agent.observe(action, observation, reward)
        earned += reward
    assert earned > 30


def test_cells_of_a_growing_schema_stack():
    moments = []
    watch = lambda env, agent: moments.append(Cells.of(agent))  # noqa: E731
    Job(quick(schema="online"), small()).play(1, watch=watch)
    cells = Cells.stacked(moments)
    assert cells.goal_identity.shape == (151, 5)
    np.testing.assert_allclose(cells.goal_and_place.sum(axis=1), 1)
    with pytest.raises(UsageError, match="schema"):
        Cells.of(Job(quick(schema="none"), small()).agent)


def test_a_walk_too_short_for_the_schema_says_so():
    with pytest.raises(AgentError, match="Raise walk_steps"):
        Job(variant(walk_steps=100), small(sequence="ABCDEFGHI"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"clone": 2}, "Did you mean 'clones'"),
        ({"schema": "none", "mixture": True}, "need a schema"),
        ({"practice_blocks": 5}, "elimination"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        variant(**settings)


def test_a_map_that_is_stuck_one_place_short_starts_afresh():
    task = aigym.get_task("abcd").with_settings(layout_seed=4390647662530088)
    assert tiles_of(Job("shai-k", task).agent.map.graph, task.world().layout) is not None
