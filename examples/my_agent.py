"""An agent of your own, which remembers which cell pays in each colour of room.

Run this file, or rank the agent from this folder:

    aigym bench --task rooms --agent my_agent:MyAgent
"""

import numpy as np

import aigym
from aigym.testing import check_agent


class MyAgent:
    informed = True  # so the briefing includes the map of a room

    def __init__(self, briefing):
        self.successors = briefing.model.successors  # (cell, action) -> cell
        self.colours = briefing.observation_space["colour"].n

    def reset(self, observation, rng):
        self.observation, self.rng = observation, rng
        self.possible = np.ones((self.colours, len(self.successors)))

    def act(self):
        """Heads for the most expected reward in the moves that are left."""
        chances = self.beliefs()["paying cell"]
        values = np.zeros_like(chances)
        for _ in range(self.observation["moves_left"]):
            by_action = (chances + values)[self.successors]
            values = by_action.max(axis=1)
        here = by_action[self.observation["cell"]]
        return int(np.argmax(here + 1e-9 * self.rng.random(len(here))))

    def observe(self, action, observation, reward):
        possible = self.possible[self.observation["colour"]]
        if reward:
            possible[:] = 0
        possible[observation["landed"]] = reward
        self.observation = observation

    def beliefs(self):
        """Optional: `aigym watch` draws these."""
        possible = self.possible[self.observation["colour"]]
        return {"paying cell": possible / max(possible.sum(), 1)}


if __name__ == "__main__":
    check_agent(MyAgent, "rooms")
    print(aigym.evaluate(MyAgent, "rooms", episodes=20, seed=1))
