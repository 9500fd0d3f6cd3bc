import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, stats

from aigym import UsageError
from aigym.envs.core.grid import DOWN, LEFT, RIGHT, STAY, UP, distances_from, successor_table
from aigym.envs.hazard.generator import _block
from aigym.envs.hazard.maps import CHARGER, FLOOR, HAZARD, SYMBOLS, WALL, read_map

ID = "aigym/HazardGrid-v0"
# Twelve wide, like the default grid, whose compiled code it then shares.
MAP = "S.C.........\n.X..#.......\n............"


def started(seed=0, options=None, **given):
    env = gym.make(ID, **given).unwrapped
    env.reset(seed=seed, options=options)
    return env


@pytest.mark.parametrize(
    "given",
    [{}, {"level": "hard"}, {"walls": 45, "hazards": 30, "charger_reach": 40}, {"size": 48}],
)
def test_drawn_worlds_keep_every_promise(given):
    env = started(**given)
    level = env.world.level
    for seed in range(25):
        env.reset(seed=seed)
        tiles, start = env.state.tiles.reshape(level.size, -1), env.state.start
        assert np.bincount(tiles.flat)[1:].tolist() == [level.chargers, level.hazards, level.walls]
        assert ndimage.label(tiles != WALL)[1] == ndimage.label(tiles < HAZARD)[1] == 1
        walls = ndimage.label(tiles == WALL)[0]
        assert np.bincount(walls.flat).min() >= 2
        free, safe = successor_table(tiles != WALL, 5), successor_table(tiles < HAZARD, 5)
        assert tiles.flat[start] == FLOOR
        assert HAZARD not in tiles.flat[free[start]]
        chargers = np.flatnonzero(tiles == CHARGER)
        for charger in chargers:
            others = [start, *chargers[chargers != charger]]
            assert distances_from(free, charger)[others].min() >= level.charger_spacing
        nearest = np.min([distances_from(safe, charger) for charger in chargers], axis=0)
        assert nearest[tiles.ravel() < HAZARD].max() <= level.charger_reach


@given(st.lists(st.tuples(*[st.integers(1, 5)] * 2, st.booleans(), st.integers(1, 4)), min_size=25))
def test_a_run_is_refused_exactly_when_a_flood_fill_finds_a_cut(runs):
    grid = np.pad(np.full((5, 5), FLOOR), 1, constant_values=WALL)
    groups = np.zeros(49, int)
    for row, column, down, length in runs:
        trial = grid.copy()
        run = trial[row : row + length, column] if down else trial[row, column : column + length]
        fits = (run == FLOOR).all()
        run[:] = WALL
        steps = (7, 1) if down else (1, 7)
        placed = _block(
            grid.ravel(), groups, np.empty(7, int), 7 * row + column, *steps, length, WALL
        )
        assert placed == (fits and ndimage.label(trial == FLOOR)[1] <= 1)


def test_goals_are_far_apart_and_do_not_depend_on_actions():
    def goals(dawdle):
        env, found = started(5), []
        for _ in range(20):
            for _ in range(dawdle):
                env.step(STAY)
            found.append(int(env.state.goal))
            env.state.cell, env.state.battery = env.state.goal, 60
            assert env.step(STAY)[1] == 1
        assert (env.state.tiles[found] == FLOOR).all()
        return [int(env.state.start), *found]

    assert goals(0) == goals(3)
    assert np.abs(np.diff(np.divmod(goals(0), 12))).sum(axis=0).min() >= 6


def test_a_step_runs_in_order():
    env = started(map=MAP, options={"goal": 3})

    def step(action):
        seen, reward, *_ = env.step(action)
        return seen["cell"], seen["battery"], seen["hit"], reward

    env.state.battery = 50
    assert step(UP) == (0, 49, 0, 0)
    assert step(RIGHT) == (1, 48, 0, 0)
    assert step(DOWN) == (0, 47, 1, -1)
    assert step(RIGHT) == (1, 46, 0, 0)
    env.state.battery = 40
    assert step(RIGHT) == (2, 54, 0, 0)
    assert step(STAY) == (2, 60, 0, 0)
    assert step(RIGHT) == (3, 59, 0, 1)
    assert step(DOWN) == (15, 58, 0, 0)
    assert step(RIGHT) == (15, 57, 0, 0)
    env.state.battery = 1
    assert env.step(STAY)[1:4] == (-3, True, False)


@pytest.mark.parametrize("given", [{}, {"p_detect": 0.4, "p_false": 0.05}])
def test_cues_come_at_their_stated_rates(given):
    lanes = gym.make_vec(ID, 4000, map=MAP, **given)
    lanes.reset(seed=0)
    cues = lanes.step(np.full(4000, STAY))[0]["cues"]
    level = lanes.unwrapped.world.level
    assert not cues[:, 0].any()
    assert not cues[:, :, 0].any()
    rates = {(1, 1): level.p_false, (1, 2): level.p_false, (2, 2): given.get("p_detect", 0.75)}
    for (row, column), rate in rates.items():
        assert stats.binomtest(int(cues[:, row, column].sum()), 4000, rate).pvalue > 1e-3
    together = int((cues[:, 1, 2] & cues[:, 2, 2]).sum())
    assert stats.binomtest(together, 4000, level.p_false * level.p_detect).pvalue > 1e-3


@pytest.mark.parametrize("battery", [2, 6, 9, 15])
def test_moves_pass_the_gate_at_its_stated_rate(battery):
    lanes = gym.make_vec(ID, 4000, map=MAP)
    lanes.reset(seed=battery * 4000)
    lanes.unwrapped.records["battery"] = battery
    moved = int(lanes.step(np.full(4000, RIGHT))[0]["cell"].sum())
    rate = 1 / (1 + math.exp(-25 * (battery / 60 - 0.1)))
    assert stats.binomtest(moved, 4000, rate).pvalue > 1e-3


def test_walls_give_no_cues_and_hazards_look_like_floor():
    env = started(map=MAP, p_false=1, p_detect=1)
    env.state.cell = 17
    seen = env.step(LEFT)[0]
    assert seen["cues"].tolist() == [[1, 1, 1], [0, 1, 1], [1, 1, 1]]
    assert np.flatnonzero(seen["walls"][:3]).tolist() == [16]
    assert np.flatnonzero(seen["chargers"]).tolist() == [2]


def test_a_map_given_to_reset_lasts_one_episode():
    env = started(options={"map": MAP})
    assert (env.state.tiles == read_map(MAP).tiles.ravel()).all()
    assert env.state.tiles[env.state.goal] == FLOOR
    env.reset(seed=0)
    assert (env.state.tiles == started().state.tiles).all()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"hazards": 140}, "no room"),
        ({"hazards": 110}, "no connected world"),
        ({"chargers": 30}, "chargers=30"),
        ({"charger_reach": 2}, "charger_reach=2"),
        ({"goal_distance": 13}, "at most the size"),
        ({"map": MAP, "size": 12}, "cannot be given with size"),
        ({"level": "esay"}, "Did you mean 'easy'"),
        ({"options": {"map": "S..\n..."}}, "size 3"),
        ({"map": MAP, "options": {"goal": 13}}, "floor cell"),
    ],
)
def test_impossible_settings_are_refused(given, cause):
    with pytest.raises(UsageError, match=cause):
        started(**given)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("S..\n..\n...", "line 2, column 2: this row has 2"),
        ("\nS..\n . . . .", "line 3, column 8: this row has 4"),
        ("S..\r\n.?.", "line 2, column 2: unknown symbol '\\?'"),
        ("\n ...\n ...", "line 2, column 2: .* no start"),
        ("S..X.\n...#.", "line 1, column 5: no safe route"),
        ("SC.", "line 1, column 1: no safe route"),
        (" \n", "empty"),
        pytest.param("S" + "." * 128, "line 1, column 129: .* at most 128", id="wide"),
        pytest.param("S\n" + ".\n" * 128, "line 129, column 1: .* at most 128", id="tall"),
        pytest.param(" " * 10**6, "characters", id="huge"),
    ],
)
def test_a_bad_map_is_refused_with_its_place(text, cause):
    with pytest.raises(UsageError, match=cause):
        read_map(text)


@given(
    st.sampled_from(["", "\ufeff", "\n", "\ufeff\r\n"]),
    st.sampled_from(["", " ", "\t"]),
    st.sampled_from(["\n", "\r\n", "\r", "  \n    "]),
    st.integers(0, 3),
    st.sampled_from([str.upper, str.lower]),
)
def test_a_map_reads_the_same_however_it_was_saved(first, gap, end, blanks, case):
    saved = first + end.join(gap.join(row) for row in case(MAP).split()) + end * blanks
    assert np.array_equal(read_map(saved).tiles, read_map(MAP).tiles)
    assert read_map(saved).starts == (0,)


_ROWS = st.integers(1, 6).flatmap(
    lambda width: st.lists(st.text("......CX#S", min_size=width, max_size=width), max_size=6)
)


@settings(max_examples=400)
@given(_ROWS, st.just("") | st.text(max_size=2), st.integers(0, 40))
def test_any_text_gives_a_solvable_map_or_one_line_with_a_place(rows, noise, place):
    clean = "\n".join(rows)
    try:
        tiles, starts = read_map(clean[:place] + noise + clean[place:])
    except UsageError as error:
        assert str(error).startswith("Map line ")
        assert len(str(error).splitlines()) == 1
        safe = np.array([[symbol in ".CS" for symbol in row] for row in rows] or [[False]])
        solvable = ndimage.label(safe)[1] == 1 and clean.count(".") + clean.count("S") >= 3
        assert noise or not (solvable and "S" in clean)
        return
    assert ndimage.label(tiles < HAZARD)[1] == 1
    assert (tiles.flat[list(starts)] == FLOOR).all()
    if not noise:
        drawn = ["".join(SYMBOLS[tile] for tile in row[: len(rows[0])]) for row in tiles]
        assert drawn[: len(rows)] == clean.replace("S", ".").split()
