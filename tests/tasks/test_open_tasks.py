import numpy as np
import pytest

import aigym
from aigym.envs.core.grid import successor_table
from aigym.errors import AgentError, UsageError, load
from aigym.harness.job import Job
from aigym.tasks.hazard.filter import HazardFilter, absorb_cues
from aigym.tasks.hazard.routes import charger_on_the_way, first_move, hazard_costs, routes_to
from aigym.testing import check_agent

CORE = {
    "maze": "abcd",
    "rooms": "rooms",
    "rule": "rule",
    "geocaching": "geocaching",
    "hazard": "hazard",
}
SHORT = {"maze": {"blocks": 2}, "rule": {"trials": 20}, "geocaching": {"steps": 60}}


def variant(name, **settings):
    return aigym.get_task(name).with_settings(**settings)


def blind(world):
    return load(f"aigym.tasks.{world}.yardsticks:BLIND")


def mean_return(agent, task, episodes):
    job = Job(agent, task)
    return np.mean([job.play(seed).rewards.sum() for seed in range(episodes)])


@pytest.mark.parametrize("world", CORE)
def test_inferring_the_structure_pays(world):
    agents = "random", blind(world), "reference", "oracle"
    random, without, reference, oracle = (mean_return(a, f"{world}-open", 25) for a in agents)
    assert random < without < reference - (reference - random) / 10
    assert reference < oracle


@pytest.mark.parametrize("world", CORE)
def test_the_reference_keeps_the_protocol(world):
    assert check_agent("reference", variant(f"{world}-open", **SHORT.get(world, {}))) is None


@pytest.mark.parametrize(("world", "core"), CORE.items())
def test_on_the_core_task_blind_is_the_reference(world, core):
    ours, theirs = (Job(agent, core).play(0).actions for agent in (blind(world), "reference"))
    assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("abcb", {"draw_colours": True}),
        ("abcd", {"draw_loop": True}),
        ("abcd", {"draw_loop": True, "layout": "small", "block_steps": 100}),
        ("maze-open", {"task_pool": 2, "blocks": 3, "shortest_loop": 2}),
        ("rooms-open", {"fewest_concepts": 1, "most_concepts": 1, "twin_colours": False}),
        ("rule", {"draw_cue": True, "reveals": 2}),
        ("rule", {"independent_images": True}),
        ("rule", {"change": 0.05, "coupling": 1}),
        ("rule", {"noise": 0.1, "process": "spm"}),
        ("rule", {"noise": 0.9}),
        ("geocaching", {"offsets": 1, "offset_chance": 1, "slip": 0.2}),
        ("geocaching", {"offsets": 2, "renew": False}),
        ("geocaching", {"offsets": 2, "offset_chance": 0}),
        ("hazard", {"inversion": 1}),
        ("hazard", {"draw_sensor": True, "sensors": "1/0 0/1"}),
    ],
)
def test_the_yardsticks_suit_any_mix_of_settings(name, settings):
    task = variant(name, **settings)
    random, reference, oracle = (mean_return(a, task, 6) for a in ("random", "reference", "oracle"))
    assert random + (oracle - random) / 4 < reference <= oracle
    assert task.proven_optimum(task.world()) is None


@pytest.mark.parametrize(
    ("world", "early", "late"),
    [
        ("maze", "first_block_rate", "late_blocks_rate"),
        ("rooms", "early_first_visit_reward", "late_first_visit_reward"),
        ("rule", "new_rule_accuracy", "settled_accuracy"),
        ("geocaching", "early_caches", "late_caches"),
        ("hazard", "late_hits", "early_hits"),
    ],
)
def test_metrics_show_learning_and_only_in_open_worlds(world, early, late):
    job, core = Job("reference", f"{world}-open"), Job("random", CORE[world])
    rows = [job.task.metrics(job.play(seed)) for seed in range(12)]
    assert np.nanmean([row[late] - row[early] for row in rows]) > 0
    assert not {early, late} & set(core.task.metrics(core.play(0)))


def test_true_accuracy_sees_through_the_noise():
    job = Job("oracle", "rule-open")
    metrics = job.task.metrics(job.play(0))
    assert metrics["accuracy"] < metrics["true_accuracy"] == 1


@pytest.mark.parametrize(
    ("told", "played"),
    [
        ("abcd", variant("abcd", layout_seed=1)),
        ("abcd", variant("abcd", sequence="ABCB")),
        ("abcd", variant("abcd", wells=16)),
        ("abcd-repeat", "maze-open"),
        ("maze-open", variant("abcd", sequence="ABCDEFG", wells=16)),
        ("maze-open", variant("abcd", layout="small")),
        (variant("rooms", visits=3), "rooms"),
        ("rooms-open", "rooms"),
        ("rule", "rule-open"),
        (variant("rule", draw_cue=True), "rule-open"),
        ("rule-open", variant("rule", reveals=1)),
        (variant("geocaching", radius=0), variant("geocaching", radius=9)),
        (variant("geocaching", renew=False), "geocaching-open"),
        (variant("geocaching", radius=1, offsets=1, offset_chance=1), "geocaching-open"),
        (variant("hazard", p_detect=1, p_false=0), "hazard-open"),
        ("hazard-hard", "hazard-easy"),
        (variant("hazard-open", sensors="1/0"), "hazard-hard"),
    ],
)
def test_a_reference_plays_on_in_another_world(told, played):
    job, env = Job("reference", told), aigym.get_task(played).make()
    for seed in range(2):
        agent, rng = job.fresh_agent(seed)
        agent.reset(env.reset(seed=seed)[0], rng)
        ended = False
        while not ended:
            action = agent.act()
            seen, reward, terminated, truncated, _ = env.step(action)
            agent.observe(action, seen, reward)
            ended = terminated or truncated
        assert all(np.isfinite(each).all() for each in getattr(agent, "beliefs", dict)().values())


def test_too_many_hypotheses_are_refused_by_name():
    with pytest.raises((UsageError, AgentError), match="offsets=12 and radius=2 make 5,200,300"):
        Job("reference", variant("geocaching-open", offsets=12))


MOVES, COSTS = successor_table(np.arange(9).reshape(3, 3) != 4, 4), np.ones(9)
STEPS, CUES = np.ones(9, int), np.ones((3, 3))


@pytest.mark.parametrize(
    ("function", "arguments", "named"),
    [
        (routes_to, (MOVES, COSTS, [10**6]), "targets"),
        (routes_to, (MOVES, COSTS, [-1]), "targets"),
        (routes_to, (MOVES, COSTS, [0.5]), "targets"),
        (routes_to, (MOVES, COSTS, [4]), "walls"),
        (routes_to, (MOVES, COSTS[:5], [0]), "costs"),
        (routes_to, (MOVES, COSTS / 2, [0]), "costs"),
        (routes_to, (MOVES, COSTS * 255, [0]), "costs"),
        (routes_to, (MOVES, COSTS * np.nan, [0]), "costs"),
        (routes_to, (MOVES + 1, COSTS, [0]), "successors"),
        (routes_to, (MOVES[:, :3], COSTS, [0]), "successors"),
        (routes_to, ([[0], [0, 1]], COSTS, [0]), "successors"),
        (routes_to, ([[1] * 4, [2] * 4, [0] * 4], [1, 1, 1], [0]), "one-way"),
        (first_move, (MOVES, COSTS, COSTS, 9), "cell"),
        (first_move, (MOVES, COSTS, COSTS[:3], 0), "totals"),
        (hazard_costs, ([1.5], 20), "chances"),
        (hazard_costs, ([0.5], -1), "aversion"),
        (charger_on_the_way, ([], COSTS, STEPS, COSTS, STEPS, 1, 9, 9), "chargers"),
        (charger_on_the_way, ([9], COSTS, STEPS, COSTS, STEPS, 1, 9, 9), "chargers"),
        (charger_on_the_way, ([0], COSTS, STEPS, COSTS, STEPS[:2], 1, 9, 9), "goal_steps"),
        (absorb_cues, (COSTS / 2, 4, 0, CUES, 0.8, 0.2), "chances"),
        (absorb_cues, (STEPS, 3, 0, CUES, 0.8, 0.2), "floats"),
        (absorb_cues, (COSTS / 2, 3, 9, CUES, 0.8, 0.2), "cell"),
        (absorb_cues, (COSTS / 2, 3, 0, CUES[:, :1], 0.8, 0.2), "square"),
        (absorb_cues, (COSTS / 2, 3, 0, CUES, np.nan, 0.2), "p_detect"),
    ],
)
def test_the_hazard_tools_refuse_bad_input(function, arguments, named):
    with pytest.raises(UsageError, match=named):
        function(*arguments)


def test_the_hazard_tools_take_lists_repeats_and_other_dtypes():
    totals, _ = routes_to(MOVES.astype(np.uint8), [1] * 9, [0] * 1000)
    assert totals.tolist() == [0, 1, 2, 1, np.inf, 3, 2, 3, 4]
    assert np.isinf(routes_to(MOVES, COSTS, [])[0]).all()
    assert hazard_costs([0, 1 - 1e-12, 1], 20).tolist() == [1, 254, np.inf]
    chances = np.full(9, 0.5, np.float32)
    absorb_cues(chances, 3, 0, CUES.tolist(), 0.8, 0.2)
    assert chances[:3] == pytest.approx([0, 0.8, 0.5])


@pytest.mark.parametrize("wrong", [{"cell": 10**6}, {"goal": -1}, {"cues": np.ones((9, 1))}])
def test_the_filter_refuses_an_impossible_observation(wrong):
    env = aigym.get_task("hazard").make()
    with pytest.raises(UsageError):
        HazardFilter(env.unwrapped.world.level, env.reset(seed=0)[0] | wrong)
