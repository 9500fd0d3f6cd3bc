"""A pymdp agent on the arrays that a task offers. It needs `pip install inferactively-pymdp`.

Run this file, or rank the agent from this folder:

    aigym bench --task rooms --agent pymdp_agent:PymdpAgent
"""

import jax
from pymdp.agent import Agent

import aigym


@jax.jit
def step(agent, outcomes):
    beliefs = agent.infer_states([jax.numpy.array([o]) for o in outcomes], agent.D)
    agent = agent.infer_parameters(beliefs, [jax.numpy.array([[o]]) for o in outcomes], None)
    return agent, agent.sample_action(agent.infer_policies(beliefs)[0])[0, 0]


class PymdpAgent:
    informed = True

    def __init__(self, briefing):
        m = briefing.model  # the cell and the room are both seen, so each step starts from a flat D
        known = {"A": m.A, "B": m.B, "C": m.C, "pA": m.pA, "A_dependencies": m.A_dependencies}
        self.agent = Agent(**known, policy_len=3, learn_A=True)

    def reset(self, observation, rng):
        self.colour = observation["colour"]
        self.agent, self.action = step(self.agent, [observation["cell"], 0, self.colour])

    def act(self):
        return int(self.action)

    def observe(self, action, observation, reward):
        outcomes = [observation["landed"], observation["rewarded"], self.colour]
        self.agent, self.action = step(self.agent, outcomes)
        if observation["moves_left"] == 4:  # the next room
            self.reset(observation, None)


if __name__ == "__main__":
    for agent in (PymdpAgent, "aif-pl"):
        print(aigym.evaluate(agent, "rooms", episodes=2, seed=1))
