import pytest

import aigym
from aigym.harness.job import Job


class Learner:
    """A user's agent for `hazard`, which trains, and checks all that it is shown."""

    def __init__(self, briefing):
        self.space = briefing.observation_space
        env, lanes = briefing.make_env(steps=5), briefing.make_vector_env(4)
        assert env.reset()[0] in self.space
        env.step(0)
        lanes.reset()
        lanes.step([0] * 4)

    def reset(self, observation, rng):
        self.rng = rng
        self.observe(None, observation, 0)

    def act(self):
        return int(self.rng.integers(5))

    def observe(self, action, observation, reward):
        assert observation in self.space


def test_a_solo_agent_trains_and_plays_unchanged():
    task = aigym.get_task("hazard-team").with_settings(players=4, solid=True, battery=30)
    job = Job(Learner, task)
    episode = job.play(0)
    assert job.counted_steps == 5
    assert job.briefing.observation_space["battery"].n == 31
    assert episode.actions.shape == (len(episode.rewards), 4)
    assert len({tuple(actions) for actions in episode.actions[:20].T}) == 4
    assert (job.play(0).states == episode.states).all()


def test_an_agent_that_asks_is_shown_its_teammates():
    shown = set()

    class Sociable(Learner):
        teammates = True

        def observe(self, action, observation, reward):
            shown.update(set(observation) - set(self.space))

    Job(Sociable, "hazard-team").play(0)
    assert shown == {"other_cells", "other_cues", "other_hits"}


def test_a_bad_action_is_blamed_on_the_agent():
    class Wild(Learner):
        def act(self):
            return 9

    with pytest.raises(aigym.AgentError, match=r"seed 4, step 0.*Invalid action 9"):
        Job(Wild, "hazard-team").play(4)
