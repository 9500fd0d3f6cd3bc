"""RLlib's PPO, in this process, and then its score. `make examples` runs it."""

import os

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # so Ray binds to loopback, on any system

import gymnasium as gym
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.tune import register_env

import aigym
from aigym_baselines.batched import TorchAgent

BATCH, ROUNDS = 2000, 8

ray.init(num_cpus=1, include_dashboard=False, _node_ip_address="127.0.0.1")
register_env("rooms", lambda config: gym.make("aigym:aigym/RoomForaging-v0", observation="flat"))
config = (
    PPOConfig()
    .environment("rooms")
    .env_runners(num_env_runners=0, num_envs_per_env_runner=16)
    .training(
        train_batch_size_per_learner=BATCH, minibatch_size=500, num_epochs=4, lr=3e-3, gamma=0.8
    )
    .debugging(seed=0)
)
algorithm = config.build_algo()
for _ in range(ROUNDS):
    steps = algorithm.train()["num_env_steps_sampled_lifetime"]
module = algorithm.get_module()


def policy(seen, memory):
    return module.forward_inference({"obs": seen})["action_dist_inputs"], None


agent = TorchAgent(policy, training_steps=int(steps))
print(aigym.evaluate(agent, "rooms", episodes=20, seed=1, name="rllib-ppo"))
algorithm.stop()
ray.shutdown()
