"""Tabular Q-learning in a plain loop over `gym.make_vec`, with NumPy alone."""

import gymnasium as gym
import numpy as np

import aigym  # noqa: F401 (registers the environments)

LANES, EPISODE_STEPS, ROUNDS = 256, 100, 30
SIDE, RATE, DISCOUNT, EXPLORATION = 10, 0.1, 0.9, 0.1


def state_of(observation):
    """The hint's place relative to the agent, and the last action."""
    rows = observation["hint"] // SIDE - observation["cell"] // SIDE
    columns = observation["hint"] % SIDE - observation["cell"] % SIDE
    return rows.clip(-3, 3), columns.clip(-3, 3), observation["last_action"]


env = gym.make_vec("aigym/Geocaching-v0", LANES)
actions = env.single_action_space.n
values = np.zeros((7, 7, actions + 1, actions))  # negative offsets index from the end
rng = np.random.default_rng(0)

for round_number in range(ROUNDS):
    # Lane i is seeded seed + i, so each round moves on by the number of lanes.
    state, caches = state_of(env.reset(seed=round_number * LANES)[0]), 0.0
    for _ in range(EPISODE_STEPS):
        noise = rng.random((LANES, actions))
        greedy = rng.random((LANES, 1)) > EXPLORATION
        action = (values[state] * greedy + 1e-6 * noise).argmax(1)
        observation, reward, _, _, _ = env.step(action)
        ahead, taken = state_of(observation), (*state, action)
        values[taken] += RATE * (reward + DISCOUNT * values[ahead].max(1) - values[taken])
        state, caches = ahead, caches + reward.mean()
    if round_number % 10 == 0 or round_number == ROUNDS - 1:
        print(f"{(round_number + 1) * EPISODE_STEPS * LANES:>7,} steps: {caches:.2f} caches")
