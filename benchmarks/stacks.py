"""A batched torch policy in the harness, and the JAX functions."""

import time
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import torch

import aigym
from aigym.jax import FunctionalEnv
from aigym_baselines.batched import TorchAgent
from benchmarks.environments import lane_stepper
from benchmarks.timing import Comparison, compare

EPISODES, STEPS = 200, 100


class Recurrent(torch.nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gru, self.out = torch.nn.GRUCell(14, width), torch.nn.Linear(width, 4)

    def forward(self, seen: torch.Tensor, memory: Any) -> tuple[torch.Tensor, Any]:
        memory = self.gru(seen, memory)
        return self.out(memory), memory


def seconds_to_evaluate(width: int, at_once: bool | int) -> float:
    agent = TorchAgent(Recurrent(width))
    agent.batched = at_once
    started = time.process_time()
    aigym.evaluate(agent, "abcd", episodes=EPISODES)
    return time.process_time() - started


def scanned(lanes: int) -> Comparison:
    env = FunctionalEnv("abcd")
    first = jax.vmap(env.reset)(jax.random.split(jax.random.key(0), lanes))[0]

    def step(state: Any, action: Any) -> Any:
        found = jax.vmap(env.step)(state, action)
        return found.state, found.observation.sum()

    actions = jnp.zeros((STEPS, lanes), int)
    run = jax.jit(lambda: jax.lax.scan(step, first, actions))
    ours, theirs = lambda: jax.block_until_ready(run()), lane_stepper("CartPole-v1", lanes, STEPS)
    subject = f"abcd: step in a JAX scan, {lanes:,} lanes"
    return compare(subject, ours, "vector CartPole-v1", theirs).per(STEPS)


def comparisons() -> Iterator[Comparison]:
    aigym.evaluate("random", "abcd", episodes=EPISODES)  # plays the yardsticks, which are then kept
    for width in (64, 512):
        batched, singly = (seconds_to_evaluate(width, at_once) for at_once in (True, 1))
        subject = f"a GRU of {width} on {EPISODES} episodes of abcd, batched"
        yield Comparison(subject, batched, "singly", singly, 8)
    yield from map(scanned, (64, 1024, 16384))
