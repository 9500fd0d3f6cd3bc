"""A model of your own on a Gymnasium environment: a T-maze whose cue shows the arm that pays."""

import gymnasium
import numpy as np

from aigym_agents.engine import Engine, Model

PLACES = ("centre", "left", "right", "cue")
CENTRE, LEFT, RIGHT, CUE = range(4)
NOTHING, CHEESE, SHOCK, HINT_LEFT, HINT_RIGHT = range(5)
SIGHTS = np.array([[NOTHING, NOTHING], [CHEESE, SHOCK], [SHOCK, CHEESE], [HINT_LEFT, HINT_RIGHT]])


class TMaze(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(4)
    observation_space = gymnasium.spaces.MultiDiscrete([4, 5])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.side = self.np_random.integers(2)
        return np.array([CENTRE, NOTHING]), {}

    def step(self, action):
        sight = SIGHTS[action, self.side]
        return np.array([action, sight]), float(sight == CHEESE), action in (LEFT, RIGHT), False, {}


moves = np.zeros((4, 4, 4))  # next place, place, action
for place, action in np.ndindex(4, 4):
    moves[place if place in (LEFT, RIGHT) else action, place, action] = 1  # the arms are traps

model = Model(  # two factors: the place, and the side that pays
    A=[np.eye(4), np.eye(5)[:, SIGHTS]],
    A_dependencies=[[0], [0, 1]],
    B=[moves, np.eye(2)],
    C=[None, [0, 3, -6, 0, 0]],
    D=[[1, 0, 0, 0], None],
)
env, engine, rng = TMaze(), Engine(model, depth=2), np.random.default_rng(0)
for trial in range(4):
    engine.start(env.reset(seed=trial)[0])
    route, done = [], False
    while not done:
        action = engine.act(rng)
        observation, reward, done, _, _ = env.step(action)
        engine.observe(action, observation)
        route.append(PLACES[action])
    print(f"{' → '.join(route)}: reward {reward:.0f}, P(left pays) = {engine.posterior(1)[0]:.0f}")
