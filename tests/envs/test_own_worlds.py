"""What a user's world may hold, through both drivers."""

import numpy as np
import pytest
from gymnasium import spaces

from aigym.authoring import Dynamics, Settings, World, jitable
from aigym.envs.core.single import CompiledEnv
from aigym.envs.core.vector import CompiledVectorEnv
from aigym.errors import UsageError


@jitable
def reset(state, rules):
    state.total = 0


@jitable
def step(state, rules, action):
    state.total += action
    return 0.0, False


@jitable
def observe(state, rules):
    pass


@jitable
def is_high(state, rules, action):
    return action & 2  # not a bool


def world_with(space):
    class Adder(World):
        Settings = Settings
        dynamics = Dynamics(reset, step, observe, is_high)
        action_names = tuple("0123")

        def __init__(self, settings):
            super().__init__(settings, horizon=9, observed={"total": space}, hidden=[], rules={})

    return Adder


def test_a_box_of_one_number_follows_the_state_in_lanes_sorted_by_their_branch():
    world, lanes = world_with(spaces.Box(0, 27, (), np.float32)), 300
    single, vector = CompiledEnv(world), CompiledVectorEnv(world, lanes)
    for env in (single, vector):
        env.reset(seed=0)
    actions = np.random.default_rng(0).integers(4, size=(5, lanes))
    for batch, totals in zip(actions, actions.cumsum(axis=0), strict=True):
        seen = vector.step(batch)[0]
        assert np.array_equal([seen["total"], seen["last_action"]], [totals, batch])
        assert single.step(batch[0])[0]["total"] == totals[0]


@pytest.mark.parametrize("space", [spaces.Discrete(3, start=-1), spaces.Box(0, 1, (2,), bool)])
def test_a_space_that_a_record_cannot_hold_is_refused(space):
    with pytest.raises(UsageError, match="space of total"):
        CompiledEnv(world_with(space))
