"""A batch of whole episodes: its arrays, the drawing of its actions, and their advantages."""

import math
from typing import NamedTuple

import numpy as np

from aigym.jit import compiled


class Batch(NamedTuple):
    """Each is (steps, lanes), but `codes`, which is (steps + 1, lanes, columns)."""

    codes: np.ndarray
    actions: np.ndarray
    log_chances: np.ndarray
    advantages: np.ndarray
    targets: np.ndarray
    live: np.ndarray

    def of(self, lanes: np.ndarray) -> "Batch":
        """These lanes, up to the end of their longest episode."""
        steps = self.live[:, lanes].sum(0).max()
        return Batch(self.codes[: steps + 1].take(lanes, 1), *(a[:steps, lanes] for a in self[1:]))


def distinct_rows(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(..., columns) -> the distinct rows, and (...) the place of each among them."""
    whole = codes.view(f"V{codes.shape[-1] * codes.itemsize}")[..., 0]
    distinct, places = np.unique(whole, return_inverse=True)
    return distinct[:, None].view(codes.dtype), places.reshape(whole.shape)


def draw_actions(
    outputs: np.ndarray, draws: np.ndarray, actions: np.ndarray, log_chances: np.ndarray
) -> None:
    """Samples each lane's softmax, given (lanes, actions + 1) outputs and uniform draws."""
    choices = outputs.shape[1] - 1
    weights = np.empty(choices)
    for lane in range(len(outputs)):
        largest, total = outputs[lane, 0], 0.0
        for action in range(choices):
            largest = max(largest, outputs[lane, action])
        for action in range(choices):
            weights[action] = math.exp(outputs[lane, action] - largest)
            total += weights[action]
        action, left = 0, draws[lane] * total - weights[0]
        while left >= 0 and action < choices - 1:
            action += 1
            left -= weights[action]
        actions[lane] = action
        log_chances[lane] = outputs[lane, action] - largest - math.log(total)


def estimate_advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    discounts: np.ndarray,
    lengths: np.ndarray,
    trace: float,
) -> np.ndarray:
    """Equation 16 of Schulman et al., "High-dimensional continuous control using generalized
    advantage estimation", with a discount for each step, which is 0 where an episode terminates.

    `values` is (steps + 1, lanes) and the others (steps, lanes). Steps past a length get 0.
    """
    advantages = np.zeros(rewards.shape, np.float32)
    ahead = np.zeros(len(lengths))
    for step in range(len(rewards) - 1, -1, -1):
        for lane in range(len(lengths)):
            if step < lengths[lane]:
                future = values[step + 1, lane] + trace * ahead[lane]
                ahead[lane] = rewards[step, lane] + discounts[step, lane] * future
                ahead[lane] -= values[step, lane]
                advantages[step, lane] = ahead[lane]
    return advantages


draw_actions = compiled(draw_actions, nogil=True)
estimate_advantages = compiled(estimate_advantages, nogil=True)
