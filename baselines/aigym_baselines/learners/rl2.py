"""RL² (Duan et al., "RL²: fast reinforcement learning via slow reinforcement learning"), by PPO.

Each lane plays one whole episode a round, so the GRU never resets within a sequence and learns
from all of it. A lane that ends early idles until the last one ends, and its steps still count.
"""

import numpy as np
import torch
from torch.nn import functional

from aigym.errors import UsageError, unknown
from aigym_baselines.encodings import Encoding
from aigym_baselines.learners import Report, Setup
from aigym_baselines.learners.episodes import (
    Batch,
    distinct_rows,
    draw_actions,
    estimate_advantages,
)
from aigym_baselines.learners.network import Network
from aigym_baselines.learners.soap import Soap
from aigym_baselines.learners.tensors import (
    as_float16,
    checked_device,
    restore_training_state,
    training_state,
)
from aigym_baselines.settings import RL2Settings, tenfold_fall
from aigym_baselines.storage import Arrays

GRADIENT_NORM = 0.5
MAX_BYTES = 2**34


def bytes_needed(settings: RL2Settings, encoding: Encoding, horizon: int) -> int:
    """Roughly, and from above: what a round keeps of each step, and what an update adds."""
    kept = 80 + 2 * len(encoding.levels)
    added = 300 + 70 * settings.width + 20 * settings.embedding + 30 * encoding.width
    return horizon * settings.lanes * (kept + added // settings.minibatches)


class RL2:
    def __init__(self, setup: Setup, settings: RL2Settings) -> None:
        self.setup, self.settings = setup, settings
        self.env = setup.training.make_vector_env(settings.lanes)
        world = setup.training.task.training_world()
        self.horizon, self.actions = world.horizon, world.actions
        clocks = getattr(world, "discretes", ())
        if settings.clock and settings.clock not in clocks:
            raise unknown("clock", settings.clock, clocks)
        self.horizon = min(self.horizon, -(-settings.steps // settings.lanes))
        if (needed := bytes_needed(settings, setup.encoding, self.horizon)) > MAX_BYTES:
            raise UsageError(
                f"A round is too large: about {needed >> 30} GiB, where the limit is "
                f"{MAX_BYTES >> 30}. Use fewer lanes or more minibatches."
            )
        self.rng = np.random.default_rng(setup.seed)
        self.device = checked_device(setup.device)
        self.network = Network(setup.encoding.width, self.actions, settings)
        columns = len(setup.encoding.levels)
        self.network.initialise(columns, torch.Generator().manual_seed(setup.seed))
        self.network.to(self.device)
        self.optimiser = Soap(self.network.parameters())

    def learn(self, report: Report) -> None:
        settings, training = self.settings, self.setup.training
        self.env.reset(seed=self.setup.seed)
        while training.steps < settings.steps:
            progress = training.steps / settings.steps
            self.optimiser.param_groups[0]["lr"] = settings.learning_rate_at(progress)
            batch, returns = self.play()
            for _ in range(settings.epochs):
                for lanes in self.rng.permutation(settings.lanes).reshape(settings.minibatches, -1):
                    self.optimiser.zero_grad()
                    self.loss(batch.of(lanes), progress).backward()
                    torch.nn.utils.clip_grad_norm_(self.network.parameters(), GRADIENT_NORM)
                    self.optimiser.step()
            report(returns.tolist())

    @torch.inference_mode()
    def play(self) -> tuple[Batch, np.ndarray]:
        """An episode a lane, cut short if the budget ends, and the returns of whole ones."""
        settings, shape = self.settings, (self.horizon, self.settings.lanes)
        encoding = self.setup.encoding
        codes = np.zeros((self.horizon + 1, settings.lanes, len(encoding.levels)), np.int16)
        values = np.zeros(codes.shape[:2], np.float32)
        actions = np.zeros(shape, np.int64)
        log_chances, rewards = np.zeros((2, *shape), np.float32)
        live, terminal, timed = np.zeros((3, *shape), bool)
        playing = np.ones(settings.lanes, bool)
        observation, notes = self.env.reset()[0], None
        memory = torch.zeros(settings.lanes, settings.width, device=self.device)
        each = torch.arange(settings.lanes, device=self.device)[None]
        for step in range(self.horizon + 1):
            codes[step], notes = encoding.read(observation, notes)
            activity, memory = self.network(self._one_hot(codes[step]), each, memory)
            outputs = self.network.decide(activity).numpy(force=True)
            values[step] = outputs[:, -1]
            if not playing.any() or self.setup.training.steps >= settings.steps:
                break
            draw_actions(outputs, self.rng.random(settings.lanes), actions[step], log_chances[step])
            observation, rewards[step], terminal[step], truncated, _ = self.env.step(actions[step])
            timed[step] = observation[settings.clock] if settings.clock else True
            live[step] = playing
            playing &= ~(terminal[step] | truncated)
        codes, values = codes[: step + 1], values[: step + 1]
        actions, log_chances, rewards, live, terminal, timed = (
            array[:step] for array in (actions, log_chances, rewards, live, terminal, timed)
        )
        rewards *= live
        returns = rewards.sum(0)[~playing]
        rewards += settings.shaping * np.diff(encoding.potential(codes), axis=0)
        rewards *= settings.reward_scale
        discounts = np.where(timed, np.float32(settings.discount), np.float32(1)) * ~terminal
        advantages = estimate_advantages(rewards, values, discounts, live.sum(0), settings.trace)
        targets = advantages + values[:-1]
        return Batch(codes, actions, log_chances, advantages, targets, live), returns

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)

    def _one_hot(self, codes: np.ndarray) -> torch.Tensor:
        return self._tensor(self.setup.encoding.one_hot(codes, np.float32))

    def loss(self, batch: Batch, progress: float) -> torch.Tensor:
        """Equation 9 of Schulman et al., "Proximal policy optimization algorithms", and a loss for
        predicting the next input, which teaches the memory long before rewards can."""
        settings = self.settings
        distinct, places = distinct_rows(batch.codes)
        inputs, index = self._one_hot(distinct), self._tensor(places)
        actions, log_chances, advantages, targets, live = (
            self._tensor(array.ravel()) for array in batch[1:]
        )
        shares = live / live.sum()
        taken = torch.eye(self.actions, device=self.device)[actions]
        blank = torch.zeros(index.shape[1], settings.width, device=self.device)
        activity, _ = self.network(inputs, index[:-1], blank)
        outputs = self.network.decide(activity).T.contiguous()  # softmax is slow on short rows
        log_policy = outputs[:-1].log_softmax(0)
        ratios = (((log_policy * taken.T).sum(0) - log_chances) * live).exp()
        centred = advantages - shares @ advantages
        advantages = centred / ((shares @ centred**2).sqrt() + 1e-8)
        clipped = ratios.clamp(1 - settings.clip, 1 + settings.clip)
        losses = -torch.minimum(ratios * advantages, clipped * advantages)
        losses = losses + settings.value_weight * (outputs[-1] - targets) ** 2
        entropy_weight = settings.entropy * tenfold_fall(progress)
        losses = losses + entropy_weight * (log_policy.exp() * log_policy).sum(0)
        if settings.prediction_weight:
            logits = self.network.predict(activity, taken)
            following = inputs.index_select(0, index[1:].flatten())
            misses = functional.binary_cross_entropy_with_logits(
                logits, following, reduction="none"
            )
            losses = losses + settings.prediction_weight * misses.sum(-1)
        return shares @ losses

    def state(self) -> Arrays:
        return training_state(self.network, self.optimiser)

    def restore(self, state: Arrays) -> None:
        restore_training_state(self.network, self.optimiser, state)

    def weights(self) -> Arrays:
        return as_float16(
            {name: getattr(self.network, name) for name in ("embed", "gru", "head", "out")}
        )
