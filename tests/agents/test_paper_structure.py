import numpy as np

from aigym.envs.rooms.settings import ROOMS, THESIS_REWARD_CELLS
from aigym_agents.papers.structure.forager import VISIT, Forager


def foraged(agent, blocks):
    env = VISIT.make()
    env.reset(seed=0)
    return agent.forage(env, blocks, np.random.default_rng(0))


def test_the_upper_level_enters_every_room_before_any_twice_unless_it_seeks_no_novelty():
    curious, incurious = Forager(), Forager(learns=False)
    for agent in (curious, incurious):
        foraged(agent, blocks=4)
    assert len(set(curious.rooms[:ROOMS])) == ROOMS > len(set(incurious.rooms[:ROOMS]))


def test_the_upper_level_learns_each_rooms_context_from_the_lower_ones_evidence():
    agent = Forager()
    rewards = foraged(agent, blocks=50)
    contexts = agent.upper.probabilities("A", 0).argmax(axis=0)
    right = np.take(THESIS_REWARD_CELLS, contexts) == THESIS_REWARD_CELLS
    assert right.sum() >= ROOMS - 2
    assert rewards[-10:].mean() > 1.3 * rewards[:10].mean()
