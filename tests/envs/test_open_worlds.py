import collections

import numpy as np
import pytest
from scipy import stats

import aigym
from aigym.envs.hazard.maps import FLOOR, HAZARD
from aigym.envs.maze.loops import all_loops, spelling
from aigym.errors import UsageError

CORE = {
    "maze-open": "abcd",
    "rooms-open": "rooms",
    "rule-open": "rule",
    "geocaching-open": "geocaching",
    "hazard-open": "hazard",
}


def make(task, **settings):
    return aigym.get_task(task).make(**settings).unwrapped


def lanes(task, count=5000, **settings):
    env = aigym.get_task(task).make_vector(count, **settings).unwrapped
    env.reset(seed=0)
    return env


def assert_uniform(values, kinds):
    counts = np.unique(values, axis=0, return_counts=True)[1]
    assert len(counts) == kinds
    assert stats.chisquare(counts).pvalue > 0.001


def assert_share(flags, chance):
    assert stats.binomtest(int(np.sum(flags)), np.size(flags), chance).pvalue > 0.001


@pytest.mark.parametrize(("task", "core"), CORE.items())
def test_spaces_are_the_core_tasks(task, core):
    ours, theirs = make(task), make(core)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space


def test_there_are_54_loops():
    loops = [spelling(loop) for loop in all_loops(3, 6, 9)]
    assert collections.Counter(map(len, loops)) == {3: 1, 4: 3, 5: 11, 6: 39}
    assert loops[:4] == ["ABC", "ABAC", "ABCB", "ABCD"]
    assert max(map(max, all_loops(3, 6, 4))) == 3


def test_the_maze_draws_loops_and_well_colours_uniformly():
    env = lanes("maze-open")
    assert_uniform(env.records["loop"], 54)
    fixed = env.world.layout.colours
    colours = env.records["colours"][:, : len(fixed)]
    assert (colours[:, fixed > 2] == fixed[fixed > 2]).all()
    assert_uniform(colours[:, fixed <= 2][:, [0, 1, 80]], 27)


def test_the_maze_draws_each_thing_alone():
    recoloured, relooped = lanes("abcd", 20, draw_colours=True), lanes("abcd", 20, draw_loop=True)
    assert {recoloured.world.letters(state) for state in recoloured.records} == {"ABCD"}
    assert len(np.unique(recoloured.records["colours"], axis=0)) == 20
    assert (relooped.records["colours"][:, :105] == relooped.world.layout.colours).all()


def test_rooms_share_two_to_four_cells():
    records = lanes("rooms-open").records
    assert_uniform(records["concept_count"], 3)
    assert_uniform(records["concepts"][:, :2], 15 * 14)
    chosen = (records["reward_cells"][:, :, None] == records["concepts"][:, None]).argmax(axis=2)
    for count in (2, 3, 4):
        assert_uniform(chosen[records["concept_count"] == count].ravel(), count)


def test_rules_images_changes_and_noise_have_their_frequencies():
    env = lanes("rule-open", 20_000)
    before, lane = env.records.copy(), np.arange(20_000)
    rules, images = np.column_stack([before["cue"], before["rule"][:, 0]]), before["images"]
    assert_uniform(rules, 81)
    assert_uniform(images, 27)
    right = images[lane, rules[lane, 1 + images[lane, rules[:, 0]]]] == 0
    seen, rewards, *_ = env.step(np.full(20_000, 3))
    assert_share(rewards != right, 0.1)
    assert (seen["feedback"] == 2 - rewards).all()
    after = np.column_stack([env.records["cue"], env.records["rule"][:, 0]])
    assert_share((after != rules).any(axis=1), 1 / 32 * 80 / 81)


def test_images_stay_put_and_a_forfeit_never_pays():
    env = lanes("rule-open", 200, noise=1)
    images = env.records["images"].copy()
    for slot in (0, 2, 0):
        assert (env.step(np.full(200, slot))[0]["what"] == images[:, slot]).all()
    seen, rewards, *_ = env.step(np.full(200, 1))
    assert not rewards.any()
    assert (seen["feedback"] == 2).all()


def test_caches_favour_three_offsets():
    records = lanes("geocaching-open", 20_000).records
    offsets = records["offsets"][:, :3]
    assert (np.diff(np.sort(offsets)) > 0).all()
    assert_uniform(offsets.ravel(), 25)
    rows, columns = np.subtract(np.divmod(records["cache"], 10), np.divmod(records["hint"], 10))
    assert_share((5 * (rows + 2) + columns + 2 == offsets.T).any(axis=0), 0.9 + 0.1 * 3 / 25)
    assert (records["cache"] != records["cell"]).all()


def test_caches_stay_on_the_grid_in_the_widest_window():
    caches = lanes("geocaching-open", radius=6, offsets=1, offset_chance=1).records["cache"]
    assert set(caches) == set(range(100)) - {90}


def test_there_are_18_sensors_and_the_map_does_not_depend_on_them():
    records = lanes("hazard-open", 2000).records
    sensors = records["cue_chances"][:, [HAZARD, FLOOR]].round(6)
    assert_uniform(sensors, 18)
    assert {(0.5, 0.05), (0.5, 0.95), (0.95, 0.2), (0.05, 0.8)} < set(map(tuple, sensors))
    assert (records["tiles"][:50] == lanes("hazard", 50).records["tiles"]).all()


def test_a_team_shares_one_sensor():
    team = make("hazard-team", draw_sensor=True, inversion=1)
    team.reset(seed=0)
    (sensor,) = np.unique(team.records["cue_chances"], axis=0)
    assert sensor[HAZARD] < sensor[FLOOR]


@pytest.mark.parametrize(
    ("task", "options", "shown"),
    [
        ("maze-open", {"loop": "xyxz", "goals": [0, 1, 2]}, "loop ABAC"),
        ("maze-open", {"colours": [1] * 81, "start": 0}, "# , , , # , , , # , , , #"),
        ("rooms-open", {"concepts": [0, 1], "reward_cells": [1] * 14}, "o $ . .\n. . . ."),
        ("rooms-open", {"concepts": [3]}, ". . . $\n. . . .\n. @ . .\n. . . ."),
        ("rooms-open", {"reward_cells": [2] * 14}, ". . $ .\n. . . .\n. @ . .\n. . . ."),
        ("rule-open", {"cue": "r"}, "cue right"),
        (
            "geocaching-open",
            {"offsets": [(-2, -2), (-2, 0), (-2, 1)], "hint": 22, "cache": 4},
            "o : o o $ .",
        ),
        ("hazard-open", {"sensor": (0.1, 0.7)}, "sensor 0.1/0.7"),
    ],
)
def test_options_fix_the_structure_and_the_views_show_it(task, options, shown):
    env = make(task, render_mode="ansi")
    for seed in range(3):
        env.reset(seed=seed, options=options)
        assert shown in env.render()
    assert env.world.picture(env.state).ndim == 3


def test_a_fixed_loop_gets_goals_of_its_own_in_every_block():
    env = make("maze-open")
    for seed in range(10):
        env.reset(seed=seed, options={"loop": "ABCDEF"})
        assert all(len(set(goals[:6])) == 6 for goals in env.state.schedule[:8])


@pytest.mark.parametrize("more", [{}, {"hint": 55}])
def test_fixed_offsets_place_the_first_cache(more):
    env = make("geocaching-open", offsets=1, offset_chance=1)
    for seed in range(10):
        env.reset(seed=seed, options={"offsets": [(1, -2)], **more})
        assert env.state.cache == env.state.hint + 8


@pytest.mark.parametrize(
    ("task", "options", "named"),
    [
        ("abcd", {"loop": "ABC"}, "draw_loop"),
        ("abcd", {"colours": [0] * 81}, "draw_colours"),
        ("maze-open", {"loop": "ABAB"}, "loop must be"),
        ("maze-open", {"goals": [0, 1, 2]}, "option loop"),
        ("maze-open", {"colours": [0] * 80}, "81"),
        ("maze-open", {"colours": [3] * 81}, "A colour"),
        ("rooms", {"concepts": [0]}, "draw_concepts"),
        ("rooms-open", {"concepts": []}, "concepts"),
        ("rooms-open", {"concepts": [1, 1]}, "different"),
        ("rooms-open", {"concepts": [9]}, "start"),
        ("rooms-open", {"concepts": [0], "reward_cells": [1] * 14}, "among"),
        ("rule", {"cue": "L"}, "draw_cue"),
        ("rule-open", {"cue": "LR"}, "cue must be"),
        ("geocaching", {"offsets": [(0, 0)]}, "setting offsets"),
        ("geocaching-open", {"offsets": [(0, 0)]}, "3 pairs"),
        ("geocaching-open", {"offsets": [(0, 0)] * 3}, "different"),
        ("geocaching-open", {"offsets": [(0, 0), (0, 1), (0, 3)]}, "An offset"),
        ("hazard-open", {"sensor": 0.5}, "sensor must be"),
        ("hazard-open", {"sensor": (0.5, np.nan)}, "chance"),
    ],
)
def test_bad_options_are_refused_by_name(task, options, named):
    with pytest.raises(UsageError, match=named):
        make(task).reset(seed=0, options=options)


@pytest.mark.parametrize(
    ("task", "settings", "named"),
    [
        ("abcd", {"sequence": "ß" * 33}, "sequence"),
        ("abcd", {"sequence": "Aß"}, "sequence"),
        ("maze-open", {"shortest_loop": 7}, "shortest_loop"),
        ("maze-open", {"sequence": "ABC"}, "draw_loop"),
        ("maze-open", {"layout": "small"}, "draw_colours"),
        ("maze-open", {"sequence": "ABCD"}, "draw_loop"),
        ("maze-open", {"layout_seed": 0}, "draw_colours"),
        ("abcd", {"longest_loop": 3}, "unless draw_loop"),
        ("rooms", {"most_concepts": 2}, "unless draw_concepts"),
        ("geocaching", {"offset_chance": 1}, "unless offsets"),
        ("hazard", {"sensors": "0.99/0.01"}, "unless draw_sensor"),
        ("maze-open", {"task_pool": 505}, "504 tasks"),
        ("rooms-open", {"most_concepts": 1}, "most_concepts"),
        ("rooms-open", {"reward_cells": "thesis"}, "draw_concepts"),
        ("rule-open", {"process": "spm"}, "draw_cue"),
        ("rule-open", {"coupling": 0.7}, "independent_images"),
        ("geocaching-open", {"radius": 0}, "offsets=3"),
        ("geocaching-open", {"radius": 7}, "radius"),
        ("hazard-open", {"p_false": 0.1}, "draw_sensor"),
        *(("hazard-open", {"sensors": text}, "sensors") for text in ("", "0.5", "2/0", "nan/0")),
    ],
)
def test_bad_settings_are_refused_by_name(task, settings, named):
    with pytest.raises(UsageError, match=named):
        make(task, **settings)
