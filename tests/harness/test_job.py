import collections
import dataclasses
import random

import numpy as np
import pytest
import torch

import aigym
from aigym.harness.job import Job
from aigym.tasks.yardsticks import RandomAgent


def test_the_agents_generator_does_not_show_the_episodes_seed():
    job = Job("random", "rule")
    entropies = [job.fresh_agent(seed)[1].bit_generator.seed_seq.entropy for seed in (1000, 1001)]
    assert abs(np.diff(np.array(entropies, object)).item()) > 2**32


class Remembers(RandomAgent):
    table = collections.Counter()  # noqa: RUF012

    def act(self):
        self.table["steps"] += 1
        return self.table["steps"] // 7 % self.actions


class Closes(RandomAgent):
    def __init__(self, briefing):
        super().__init__(briefing)
        self.steps = []
        self.act = lambda: self.steps.append(0) or len(self.steps) // 7 % self.actions


@pytest.mark.parametrize("agent", [Remembers, Closes])
def test_state_that_carries_over_is_refused(agent):
    with pytest.raises(aigym.AgentError, match="carries over between episodes"):
        aigym.evaluate(agent, "abcd", episodes=3)


def test_an_agent_may_declare_that_it_cannot_repeat_itself():
    result = aigym.evaluate(type("Remote", (Remembers,), {"repeatable": False}), "abcd", episodes=2)
    assert not result.repeatable


def test_global_generators_are_seeded_for_each_episode_and_put_back():
    class Global(RandomAgent):
        def __init__(self, briefing):
            self.offset = random.randrange(4)

        def act(self):
            draws = random.randrange(4), np.random.randint(4), int(torch.randint(4, ()))  # noqa: NPY002
            return (self.offset + sum(draws)) % 4

    def draws(seed):
        random.seed(seed), np.random.seed(seed), torch.manual_seed(seed)  # noqa: NPY002
        yield
        yield random.random(), np.random.random(), float(torch.rand(()))  # noqa: NPY002

    results = []
    for seed in (1, 2):
        expected, interrupted = list(draws(seed))[1], draws(seed)
        next(interrupted)
        results.append(aigym.evaluate(Global, "rooms,visits=20", episodes=4, seed=1).returns)
        assert next(interrupted) == expected
    assert np.array_equal(*results)
    first, second = Job(Global, "rooms").episodes([1, 2])
    assert not np.array_equal(first.actions, second.actions)


class Single(RandomAgent):
    def reset(self, observation, rng):
        self.rng, self.paid = rng, 0
        self.observe(0, observation, 0)

    def act(self):
        return (self.rng.integers(self.actions) + self.seen + (self.paid > 0)) % self.actions

    def observe(self, action, observation, reward):
        self.seen = observation["last_action"] if isinstance(observation, dict) else observation
        self.paid += reward


class Batched(Single):
    batched = True

    def act(self):
        draws = np.array([rng.integers(self.actions) for rng in self.rng])
        return (draws + self.seen + (self.paid > 0)) % self.actions


@pytest.mark.parametrize("task", ["rule", "hazard-team,battery=20", "gym:FrozenLake-v1"])
def test_a_batched_agent_gets_the_result_of_a_single_one(task, monkeypatch):
    monkeypatch.setattr("aigym.harness.job.MOST_AT_ONCE", 4)
    single, batched = (aigym.evaluate(a, task, episodes=7, name="a") for a in (Single, Batched))
    assert len(set(single.lengths.flat)) > 1
    assert list(batched.episodes()) == list(single.episodes())


def test_a_batched_agents_wrong_shape_is_named():
    flat = type("Flat", (Batched,), {"act": lambda self: 0})
    with pytest.raises(aigym.AgentError, match=r"must give shape \(2,\).*not \(\)"):
        aigym.evaluate(flat, "rule", episodes=3)


def test_a_history_keeps_the_map_once():
    episode = Job("oracle", "hazard,size=48,steps=300").play(0)
    assert episode.states.itemsize < 200
    assert episode.first["walls"].sum() == episode.world.level.walls


def test_training_that_was_neither_counted_nor_declared_is_unknown():
    never = type("Never", (RandomAgent,), {"training_steps": 0})
    results = [aigym.evaluate(a, "rule", episodes=2) for a in (Single, never, "reference")]
    assert [result.training_known for result in results] == [False, True, True]


@pytest.mark.parametrize("steps", [-5, "many", float("nan")])
def test_bad_training_steps_are_the_agents_failure(steps):
    with pytest.raises(aigym.AgentError, match="training_steps"):
        Job(type("Boaster", (RandomAgent,), {"training_steps": steps}), "rule")


def test_a_result_says_who_saw_their_teammates():
    pairs = ("reference", "hazard-team"), ("random", "hazard-team"), ("reference", "hazard")
    results = [aigym.evaluate(*pair, episodes=2, seed=0) for pair in pairs]
    assert [result.sees_teammates for result in results] == [True, False, False]


def test_an_agent_that_has_finished_learning_across_episodes_stays_refused():
    class Settles(RandomAgent):
        episodes = 0

        def reset(self, observation, rng):
            type(self).episodes += 1

        def act(self):
            return min(self.episodes, 3)

    for _ in range(2):
        with pytest.raises(aigym.AgentError, match="carries over"):
            aigym.evaluate(Settles, "abcd", episodes=3)


def test_a_users_own_yardstick_may_use_the_global_generators():
    own = type("Own", (RandomAgent,), {"act": lambda self: random.randrange(4)})
    task = dataclasses.replace(aigym.get_task("rooms"), reference=own)
    assert np.array_equal(*(Job("reference", task).play(0).actions for _ in range(2)))


def test_metrics_that_no_result_can_hold_are_the_agents_failure():
    wild = type("Wild", (RandomAgent,), {"episode_metrics": lambda self: {"loss": 1e20}})
    with pytest.raises(aigym.AgentError, match="no valid result: 'episode_metrics'"):
        aigym.evaluate(wild, "rule", episodes=2)
