import numpy as np
import pytest

import aigym
from aigym.harness.job import Job
from aigym.tasks.yardsticks import RandomAgent


def test_the_agents_generator_does_not_show_the_episodes_seed():
    job = Job("random", "rule")
    entropies = [job.fresh_agent(seed)[1].bit_generator.seed_seq.entropy for seed in (1000, 1001)]
    assert abs(np.diff(np.array(entropies, object)).item()) > 2**32


def test_a_function_that_closes_over_the_agent_follows_its_copy():
    class Counter(RandomAgent):
        def __init__(self, briefing):
            super().__init__(briefing)
            self.episodes = []
            self.note = lambda mark=1, *, times=1: self.episodes.append(mark * times)

        def reset(self, observation, rng):
            super().reset(observation, rng)
            self.note()

    job, seen = Job(Counter, "rule"), set()
    for seed in range(3):
        job.play(seed, watch=lambda env, agent: seen.add(tuple(agent.episodes)))
    assert seen == {(1,)}


@pytest.mark.parametrize("steps", [-5, "many", float("nan")])
def test_bad_training_steps_are_the_agents_failure(steps):
    with pytest.raises(aigym.AgentError, match="training_steps"):
        Job(type("Boaster", (RandomAgent,), {"training_steps": steps}), "rule")


def test_a_result_says_who_saw_their_teammates():
    pairs = ("reference", "hazard-team"), ("random", "hazard-team"), ("reference", "hazard")
    results = [aigym.evaluate(*pair, episodes=2, seed=0) for pair in pairs]
    assert [result.sees_teammates for result in results] == [True, False, False]
