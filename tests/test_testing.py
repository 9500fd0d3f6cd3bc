import itertools

import numpy as np
import pytest

import aigym
from aigym.testing import check_agent


class Sampler:
    def __init__(self, briefing):
        self.space = briefing.action_space

    def reset(self, observation, rng):
        pass

    def act(self):
        return self.space.sample()

    def observe(self, action, observation, reward):
        pass


class Illegal(Sampler):
    def act(self):
        return 4


class Remembers(Sampler):
    calls = itertools.count()

    def act(self):
        return next(self.calls) % 3


class Confused(Sampler):
    def beliefs(self):
        return {"place": np.array([np.nan])}


class Short(Sampler):
    def action_values(self):
        return [0.0, 1.0]


class KeepsBeliefs(Sampler):
    beliefs = (0.5, 0.5)


@pytest.mark.parametrize("agent", [Sampler, KeepsBeliefs])
def test_a_sound_agent_passes(agent):
    assert check_agent(agent) is None  # a breach raises


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (Illegal, r"abcd at seed \d+, step 0.*Invalid action 4"),
        (Remembers, "acted differently"),
        (Confused, "'place'"),
        (Short, "4 log preferences"),
    ],
)
def test_a_breach_is_named(agent, cause):
    with pytest.raises(aigym.AgentError, match=cause):
        check_agent(agent)
