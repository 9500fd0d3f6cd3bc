"""Sophisticated inference: one cue says where a second is, and the second says which arm pays.

A fixed policy cannot say "go where the cue points", so it sees no gain in the cues and takes the
snack. A plan over future beliefs does, at the same depth.
"""

import numpy as np

from aigym_agents.engine import Engine, Model

START, SIGNPOST, NORTH, SOUTH, LEFT, RIGHT, SNACK, HOME = range(8)
NOTHING, FIRST, SECOND, CHEESE, SHOCK, CRUMBS = range(6)
UTILITIES = [0, 0, 0, 8, -8, 3]

sights = np.full((8, 2, 2), NOTHING)  # place, where the second cue is, the arm that pays
sights[SIGNPOST] = [[FIRST], [SECOND]]
sights[NORTH, 0] = sights[SOUTH, 1] = [FIRST, SECOND]
sights[LEFT], sights[RIGHT], sights[SNACK] = [CHEESE, SHOCK], [SHOCK, CHEESE], CRUMBS

ahead = np.tile(np.arange(SIGNPOST, HOME), (8, 1))  # place, action
ahead[LEFT:] = HOME  # a meal or a shock ends the outing
ahead[START, [NORTH - 1, SOUTH - 1]] = START  # the way to them is past the signpost

model = Model(
    A=[np.eye(6)[:, sights]],
    B=[np.eye(8)[:, ahead], np.eye(2), np.eye(2)],
    C=[UTILITIES],
    D=[np.eye(8)[START], None, None],
)


def outing(engine, rng):
    cue, arm = rng.integers(2, size=2)
    place, total = START, 0
    engine.start()
    for _ in range(3):
        action = engine.act(rng)
        place = ahead[place, action]
        engine.observe(action, [sights[place, cue, arm]])
        total += UTILITIES[sights[place, cue, arm]]
    return total


returns = {}
for name, sophisticated in (("fixed policies", False), ("sophisticated", True)):
    engine = Engine(model, depth=3, horizon=3, sophisticated=sophisticated)
    rng = np.random.default_rng(0)
    returns[name] = [outing(engine, rng) for _ in range(8)]
    print(f"{name}: {returns[name]}")
