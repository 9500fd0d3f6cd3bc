"""Trains stock Stable-Baselines3 PPO on `gym.make`, and scores it. Needs the `rl` extra."""

import gymnasium as gym
from stable_baselines3 import PPO

import aigym
from aigym_baselines.sb3 import SB3Agent

STEPS = 2048  # enough to show the calls; learning takes a few hundred thousand

model = PPO("MultiInputPolicy", gym.make("aigym/Geocaching-v0"), batch_size=512, seed=0)
model.learn(STEPS)

result = aigym.evaluate(SB3Agent(model), "geocaching", episodes=10, seed=1)
print(f"Score {result.score:.2f} after {result.training_steps:,} steps")
