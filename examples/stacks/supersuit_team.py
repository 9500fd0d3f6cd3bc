"""One Stable-Baselines3 policy for all of a team, through SuperSuit. `make examples` runs it."""

import pettingzoo
import supersuit
from stable_baselines3 import PPO

import aigym
from aigym.wrappers import EveryoneStays
from aigym_baselines.sb3 import SB3Agent

env = pettingzoo.make("parallel", "aigym/HazardTeam-v0", observation="flat")
env = EveryoneStays(env)  # in place of black_death_v3. Other wrappers go after it
env = supersuit.pettingzoo_env_to_vec_env_v1(env)
env = supersuit.concat_vec_envs_v1(env, 4, base_class="stable_baselines3")

model = PPO("MlpPolicy", env, n_steps=64, batch_size=256, n_epochs=2).learn(8000)

agent = SB3Agent(model)
agent.teammates = True  # it was trained on their cues too
print(aigym.evaluate(agent, "hazard-team", episodes=10, seed=1))
