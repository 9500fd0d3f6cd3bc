"""TorchRL's PPO on a native vector environment, and then its score. `make examples` runs it."""

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymEnv, GymWrapper
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import aigym
from aigym_baselines.batched import TorchAgent

LANES, BATCH, STEPS = 64, 2048, 40_960
torch.manual_seed(0)

GymEnv("aigym/RoomForaging-v0").rollout(3)  # one environment works too, in any form
lanes = gym.make_vec("aigym/RoomForaging-v0", LANES, observation="flat", autoreset_mode="SameStep")
env = GymWrapper(lanes, categorical_action_encoding=True)
inputs, actions = lanes.single_observation_space.shape[0], int(lanes.single_action_space.n)

network = MLP(inputs, actions, num_cells=[64])
actor = ProbabilisticActor(
    TensorDictModule(network, ["observation"], ["logits"]),
    in_keys=["logits"],
    distribution_class=torch.distributions.Categorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(inputs, 1, num_cells=[64]))
advantage, loss = GAE(gamma=0.8, lmbda=0.9, value_network=critic), ClipPPOLoss(actor, critic)
optimiser = torch.optim.Adam(loss.parameters(), 1e-2)

for batch in Collector(env, actor, frames_per_batch=BATCH, total_frames=STEPS):
    with torch.no_grad():
        advantage(batch)
    for _ in range(4):
        terms = loss(batch.reshape(-1))
        optimiser.zero_grad()
        (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
        optimiser.step()

agent = TorchAgent(lambda seen, memory: (network(seen), None), training_steps=STEPS)
print(aigym.evaluate(agent, "rooms", episodes=20, seed=1, name="torchrl-ppo"))
