"""RL² (Duan et al., "RL²: fast reinforcement learning via slow reinforcement learning"), by PPO.

Each lane plays one whole episode a round, so the GRU never resets within a sequence and learns
from all of it. A lane that ends early idles until the last one ends, and its steps still count.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from aigym.errors import UsageError, unknown
from aigym_baselines.learners import Report, Setup
from aigym_baselines.learners.episodes import draw_actions, estimate_advantages
from aigym_baselines.learners.graphs import Runner
from aigym_baselines.learners.network import Network
from aigym_baselines.learners.tensors import (
    checked_device,
    halves,
    restore_training_state,
    training_state,
)
from aigym_baselines.settings import RL2Settings, tenfold_fall
from aigym_baselines.storage import Arrays

GRADIENT_NORM = 0.5
MAX_UNIT_STEPS = 2**28
"""Steps in a minibatch × width. An update needs about 70 bytes for each."""


class Batch(NamedTuple):
    """Each is (steps, lanes), but `codes`, which is (steps + 1, lanes, columns)."""

    codes: Any
    actions: Any
    log_chances: Any
    advantages: Any
    targets: Any
    live: Any


class RL2:
    def __init__(self, setup: Setup, settings: RL2Settings) -> None:
        self.setup, self.settings = setup, settings
        self.env = setup.training.make_vector_env(settings.lanes)
        world = setup.training.task.world()
        self.horizon, self.actions = world.horizon, world.actions
        if settings.clock and settings.clock not in world.discretes:
            raise unknown("clock", settings.clock, world.discretes)
        if self.horizon * settings.lanes // settings.minibatches * settings.width > MAX_UNIT_STEPS:
            raise UsageError("A minibatch is too large. Use fewer lanes or more minibatches.")
        self.rng = np.random.default_rng(setup.seed)
        self.device = checked_device(setup.device)
        self.runner = Runner(self.device)
        self.network = Network(setup.encoding.width, self.actions, settings)
        columns = len(setup.encoding.levels)
        self.network.initialise(columns, torch.Generator().manual_seed(setup.seed))
        with self.runner.active():
            self.network.to(self.device)
            self._allocate(columns)
            self.optimiser = torch.optim.Adam(
                self.network.parameters(),
                self.learning_rate,
                eps=1e-5,
                fused=True,
                capturable=self.device.type == "cuda",
            )
            self.think = self.runner.captured(self._think)
            self.descend = self.runner.captured(self._descend)  # moves nothing: the rate is 0
            for moments in self.optimiser.state.values():
                for moment in moments.values():
                    moment.zero_()

    def _allocate(self, columns: int) -> None:
        """All that `_think` and `_descend` read or write."""
        lanes, steps = self.settings.lanes, self.horizon
        self.seen = self.runner.host_tensor(lanes, columns, dtype=torch.int16)
        self.outputs = self.runner.host_tensor(lanes, self.actions + 1, dtype=torch.float32)
        with self.device:
            self.offsets = torch.tensor(self.setup.encoding.offsets)
            self.memory = torch.zeros(lanes, self.settings.width)
            self.chosen = torch.zeros(lanes // self.settings.minibatches, dtype=torch.long)
            self.learning_rate, self.entropy_weight = torch.zeros(()), torch.zeros(())
            self.batch = Batch(
                torch.zeros(steps + 1, lanes, columns, dtype=torch.int16),
                torch.zeros(steps, lanes, dtype=torch.long),
                *torch.ones(4, steps, lanes),
            )

    def learn(self, report: Report) -> None:
        settings, training = self.settings, self.setup.training
        self.env.reset(seed=self.setup.seed)
        with self.runner.active():
            while training.steps < settings.steps:
                progress = training.steps / settings.steps
                batch, returns = self.play(progress)
                for tensor, array in zip(self.batch, batch, strict=True):
                    tensor.copy_(torch.from_numpy(array))
                self.learning_rate.fill_(settings.learning_rate_at(progress))
                self.entropy_weight.fill_(settings.entropy * tenfold_fall(progress))
                orders = [self.rng.permutation(settings.lanes) for _ in range(settings.epochs)]
                for lanes in (
                    torch.tensor(np.concatenate(orders)).to(self.device).split(len(self.chosen))
                ):
                    self.chosen.copy_(lanes)
                    self.descend()
                    self.runner.wait()
                report(returns.tolist())

    def play(self, progress: float) -> tuple[Batch, np.ndarray]:
        """One episode in each lane, and its return."""
        settings, shape = self.settings, (self.horizon, self.settings.lanes)
        seen, outputs = self.seen.numpy(), self.outputs.numpy()
        codes = np.zeros((self.horizon + 1, *seen.shape), np.int16)
        values = np.zeros(codes.shape[:2], np.float32)
        actions, draws = np.zeros(shape, np.int64), self.rng.random(shape)
        log_chances, rewards = np.zeros((2, *shape), np.float32)
        live, terminal, timed = np.zeros((3, *shape), bool)
        playing = np.ones(settings.lanes, bool)
        observation, _ = self.env.reset()
        self.memory.zero_()
        for step in range(self.horizon + 1):
            codes[step] = seen[:] = self.setup.encoding.codes(observation)
            self.think()
            self.runner.wait()
            values[step] = outputs[:, -1]
            if not playing.any():
                break
            draw_actions(outputs, draws[step], actions[step], log_chances[step])
            observation, rewards[step], terminal[step], truncated, _ = self.env.step(actions[step])
            timed[step] = observation[settings.clock] if settings.clock else True
            live[step] = playing
            playing &= ~(terminal[step] | truncated)
        rewards *= live
        returns = rewards.sum(0)
        if progress < settings.penalty_share:
            rewards[rewards < 0] *= progress / settings.penalty_share
        rewards += settings.shaping * np.diff(self.setup.encoding.potential(codes), axis=0)
        rewards *= settings.reward_scale
        discounts = np.where(timed, np.float32(settings.discount), np.float32(1)) * ~terminal
        advantages = estimate_advantages(rewards, values, discounts, live.sum(0), settings.trace)
        return Batch(
            codes, actions, log_chances, advantages, advantages + values[:-1], live
        ), returns

    def _one_hot(self, positions: torch.Tensor, width: int) -> torch.Tensor:
        blank = torch.zeros(*positions.shape[:-1], width, device=self.device)
        return blank.scatter_(-1, positions, 1.0)

    @torch.no_grad()
    def _think(self) -> None:
        """From `seen` and `memory` to `outputs` and the next memory."""
        positions = self.seen.to(self.device, non_blocking=True) + self.offsets
        inputs = self._one_hot(positions[None], self.setup.encoding.width)
        activity, memory = self.network(inputs, self.memory)
        self.memory.copy_(memory)
        self.outputs.copy_(self.network.decide(activity[0]), non_blocking=True)

    def _descend(self) -> None:
        self.optimiser.zero_grad()
        self.loss(Batch(*(tensor.index_select(1, self.chosen) for tensor in self.batch))).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), GRADIENT_NORM)
        self.optimiser.step()

    def loss(self, batch: Batch) -> torch.Tensor:
        """Equation 9 of Schulman et al., "Proximal policy optimization algorithms", and a loss for
        predicting the next input, which teaches the memory long before rewards can."""
        settings = self.settings
        shares = batch.live / batch.live.sum()
        inputs = self._one_hot(batch.codes + self.offsets, self.setup.encoding.width)
        taken = self._one_hot(batch.actions[..., None], self.actions)
        activity, _ = self.network(inputs[:-1], torch.zeros_like(self.memory[: len(self.chosen)]))
        outputs = self.network.decide(activity)
        log_policy = outputs[..., :-1].log_softmax(-1)
        ratios = (((log_policy * taken).sum(-1) - batch.log_chances) * batch.live).exp()
        centred = batch.advantages - (shares * batch.advantages).sum()
        advantages = centred / ((shares * centred**2).sum().sqrt() + 1e-8)
        clipped = ratios.clamp(1 - settings.clip, 1 + settings.clip)
        losses = -torch.minimum(ratios * advantages, clipped * advantages)
        losses = losses + settings.value_weight * (outputs[..., -1] - batch.targets) ** 2
        losses = losses + self.entropy_weight * (log_policy.exp() * log_policy).sum(-1)
        if settings.prediction_weight:
            logits = self.network.predict(activity, taken)
            misses = functional.binary_cross_entropy_with_logits(
                logits, inputs[1:], reduction="none"
            )
            losses = losses + settings.prediction_weight * misses.sum(-1)
        return (shares * losses).sum()

    def state(self) -> Arrays:
        return training_state(self.network, self.optimiser)

    def restore(self, state: Arrays) -> None:
        with self.runner.active():
            restore_training_state(self.network, self.optimiser, state)

    def weights(self) -> Arrays:
        return halves(
            {name: getattr(self.network, name) for name in ("embed", "gru", "head", "out")}
        )
