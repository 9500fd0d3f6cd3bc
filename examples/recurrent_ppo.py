"""Recurrent PPO in one file, in the style of CleanRL, and then its score. Needs the `torch` extra.

python examples/recurrent_ppo.py 2000000
"""

import sys
import time

import gymnasium as gym
import torch
from torch import nn

import aigym
from aigym_baselines.batched import TorchAgent

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 30_000  # the default only shows the calls
LANES, ROLLOUT, EPOCHS, MINIBATCHES = 128, 32, 4, 4
DISCOUNT, TRACE, CLIP, ENTROPY, WIDTH = 0.8, 0.9, 0.2, 0.01, 64


class Network(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(inputs, WIDTH), nn.ReLU())
        self.gru, self.head = nn.GRUCell(WIDTH, WIDTH), nn.Linear(WIDTH, actions + 1)

    def outputs(self, observations, memory):
        memory = self.gru(self.embed(observations), memory)
        outputs = self.head(memory)
        return outputs[:, :-1], outputs[:, -1], memory

    def forward(self, observations, memory):  # all that TorchAgent needs
        logits, _, memory = self.outputs(observations, memory)
        return logits, memory


torch.manual_seed(0)
env = gym.make_vec("aigym/RuleLearning-v0", LANES, observation="flat", autoreset_mode="SameStep")
network = Network(env.single_observation_space.shape[0], env.single_action_space.n)
optimiser = torch.optim.Adam(network.parameters(), 3e-3)
env.reset(seed=0)
seen = torch.from_numpy(env.step(env.action_space.sample())[0])  # compiles, before the clock starts
memory, rounds = torch.zeros(LANES, WIDTH), STEPS // (LANES * ROLLOUT)
started, in_env = time.perf_counter(), 0.0

for _ in range(rounds):
    first_memory, rollout = memory, []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            logits, values, memory = network.outputs(seen, memory)
            policy = torch.distributions.Categorical(logits=logits)
            actions = policy.sample()
            before = time.perf_counter()
            ahead, rewards, terminated, truncated, _ = env.step(actions.numpy())
            in_env += time.perf_counter() - before
            alive, rewards = torch.tensor(~(terminated | truncated)), torch.tensor(rewards).float()
            rollout.append((seen, actions, policy.log_prob(actions), values, rewards, alive))
            seen, memory = torch.from_numpy(ahead), memory * alive[:, None]
        inputs, actions, old, values, rewards, alive = map(torch.stack, zip(*rollout, strict=True))
        advantages, later, later_value = (
            torch.zeros_like(values),
            0,
            network.outputs(seen, memory)[1],
        )
        for t in reversed(range(ROLLOUT)):
            later = rewards[t] + DISCOUNT * alive[t] * (later_value + TRACE * later) - values[t]
            advantages[t], later_value = later, values[t]
    for _ in range(EPOCHS):
        for lanes in torch.randperm(LANES).chunk(MINIBATCHES):
            state, replayed = first_memory[lanes], []
            for t in range(ROLLOUT):
                *outputs, state = network.outputs(inputs[t, lanes], state)
                state = state * alive[t, lanes, None]
                replayed.append(outputs)
            logits, estimates = map(torch.stack, zip(*replayed, strict=True))
            policy, gain = torch.distributions.Categorical(logits=logits), advantages[:, lanes]
            ratio = (policy.log_prob(actions[:, lanes]) - old[:, lanes]).exp()
            error = estimates - gain - values[:, lanes]
            gain = (gain - gain.mean()) / (gain.std() + 1e-8)
            loss = -torch.minimum(ratio * gain, ratio.clamp(1 - CLIP, 1 + CLIP) * gain)
            optimiser.zero_grad()
            (loss + 0.5 * error**2 - ENTROPY * policy.entropy()).mean().backward()
            optimiser.step()

print(f"The environment took {in_env / (time.perf_counter() - started):.1%} of training")
agent = TorchAgent(network, training_steps=(rounds * ROLLOUT + 1) * LANES)
print(aigym.evaluate(agent, "rule", episodes=50, seed=1))
