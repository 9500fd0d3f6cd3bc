import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from aigym import UsageError
from aigym.envs.core.grid import DOWN, LEFT, RIGHT, UP
from aigym.envs.rooms.settings import FORMS, THESIS_REWARD_CELLS

ID = "aigym/RoomForaging-v0"


def test_rooms_and_reward_cells_are_uniform():
    env = gym.make_vec(ID, 16_000)
    colours = np.bincount(env.reset(seed=0)[0]["colour"])
    assert stats.chisquare(colours, 1000 * np.array([1, 2, 2] + [1] * 11)).pvalue > 0.001
    cells = np.bincount(env.records["reward_cells"].ravel())
    assert cells[9] == 0
    assert stats.chisquare(np.delete(cells, 9)).pvalue > 0.001


def test_a_visit_has_four_moves_and_no_idle_step():
    env = gym.make(ID, visits=2)
    first, _ = env.reset(seed=0, options={"reward_cells": [8] * 14})
    assert (first["cell"], first["moves_left"], first["progress"]) == (9, 4, 0)
    steps = [env.step(action) for action in (LEFT, LEFT, UP, DOWN, RIGHT, RIGHT, RIGHT, UP)]
    assert [step[1] for step in steps] == [1, 1, 0, 1, 0, 0, 0, 0]
    seen = {key: np.ravel([step[0][key] for step in steps]).tolist() for key in first}
    assert seen["landed"] == [8, 8, 4, 8, 10, 11, 11, 7]
    assert seen["cell"] == [8, 8, 4, 9, 10, 11, 11, 9]
    assert seen["moves_left"] == [3, 2, 1, 4] * 2
    assert seen["progress"] == [0, 0, 0, 0.5, 0.5, 0.5, 0.5, 1]
    assert [step[2:4] for step in steps[-2:]] == [(False, False), (True, False)]


def test_a_colour_keeps_its_cell_and_actions_do_not_change_the_rooms():
    histories = []
    for action in (UP, LEFT):
        env = gym.make(ID).unwrapped
        env.reset(seed=3)
        histories.append(
            [(env.step(action)[0]["colour"], env.world.reward_cell(env.state)) for _ in range(400)]
        )
    assert histories[0] == histories[1]
    assert len(set(histories[0])) == len(dict(histories[0])) == 14


def test_the_thesis_form_has_its_cells_and_a_colour_for_each_room():
    env = gym.make(ID, **FORMS["thesis"]).unwrapped
    in_thesis_numbers = np.arange(1, 17).reshape(4, 4).T.ravel()
    assert in_thesis_numbers[9] == 7
    published = [10, 1, 9, 14, 5, 2, 13, 11, 3, 12, 4, 16, 15, 6, 1, 9]
    assert in_thesis_numbers[list(THESIS_REWARD_CELLS)].tolist() == published
    for room, cell in enumerate(THESIS_REWARD_CELLS):
        assert env.reset(seed=room, options={"room": room})[0]["colour"] == room
        assert env.world.reward_cell(env.state) == cell


@pytest.mark.parametrize("cells", [[0] * 13, [9] * 14, [16] * 14, [0.5] * 14, "abc"])
def test_impossible_reward_cells_are_refused(cells):
    with pytest.raises(UsageError, match="cell"):
        gym.make(ID).reset(options={"reward_cells": cells})
