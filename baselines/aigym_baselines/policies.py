"""Plays stored weights, in NumPy.

Stored float16 values are widened to float64, so that machines that sum in different orders
still draw the same actions. A policy never changes: each episode carries its own `memory`.
"""

from typing import Any, Protocol

import numpy as np
from scipy.special import expit

from aigym_baselines.encodings import Encoding
from aigym_baselines.learners.tabular import StateKeys
from aigym_baselines.storage import Arrays


class Policy(Protocol):
    start: Any
    """The memory before an episode's first observation."""

    def step(self, codes: np.ndarray, memory: Any) -> tuple[np.ndarray, Any]:
        """From (columns,) codes: the action values or logits, and the new memory."""


class Layer:
    def __init__(self, weights: Arrays, name: str, suffix: str = "") -> None:
        self.matrix = np.ascontiguousarray(weights[f"{name}.weight{suffix}"].T, float)
        self.bias = weights[f"{name}.bias{suffix}"].astype(float)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.matrix + self.bias

    def of_ones(self, positions: np.ndarray) -> np.ndarray:
        """The output for an input that is 1 at `positions` and 0 elsewhere."""
        return self.matrix.take(positions, 0).sum(0) + self.bias


def relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)


class Table:
    start = 0

    def __init__(self, weights: Arrays, encoding: Encoding, settings: Any) -> None:
        self.keys = StateKeys(encoding, settings)
        self.rows = dict(zip(weights["states"].tolist(), weights["values"], strict=True))
        self.unseen = np.zeros(weights["values"].shape[1])

    def step(self, codes: np.ndarray, memory: int) -> tuple[np.ndarray, int]:
        state = int(self.keys.following(memory, codes))
        return self.rows.get(state, self.unseen), state


class Stacked:
    """Two hidden layers on the recent inputs, oldest first, with zeros before the episode."""

    start = np.empty(0, int)

    def __init__(self, weights: Arrays, encoding: Encoding, settings: Any) -> None:
        self.first, self.second, self.out = (Layer(weights, n) for n in ("first", "second", "out"))
        self.width = encoding.width
        self.newest = encoding.offsets + (settings.history - 1) * encoding.width

    def step(self, codes: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ones = np.concatenate([memory[memory >= self.width] - self.width, self.newest + codes])
        return self.out(relu(self.second(relu(self.first.of_ones(ones))))), ones


class LSTM:
    """The equations of `torch.nn.LSTM`, then one hidden layer."""

    def __init__(self, weights: Arrays, encoding: Encoding, settings: Any) -> None:
        self.inward, self.around = (Layer(weights, "lstm", s) for s in ("_ih_l0", "_hh_l0"))
        self.head, self.out = Layer(weights, "head"), Layer(weights, "out")
        self.offsets = encoding.offsets
        self.start = np.zeros(settings.width), np.zeros(settings.width)

    def step(self, codes: np.ndarray, memory: Any) -> tuple[np.ndarray, Any]:
        hidden, cell = memory
        gates = (self.inward.of_ones(self.offsets + codes) + self.around(hidden)).reshape(4, -1)
        write, keep, _, show = expit(gates)
        cell = keep * cell + write * np.tanh(gates[2])
        hidden = show * np.tanh(cell)
        return self.out(relu(self.head(hidden))), (hidden, cell)


class GRU:
    """`learners.network.Network`, with the equations of `torch.nn.GRU`."""

    def __init__(self, weights: Arrays, encoding: Encoding, settings: Any) -> None:
        self.embed, self.head, self.out = (Layer(weights, n) for n in ("embed", "head", "out"))
        self.inward, self.around = (Layer(weights, "gru", s) for s in ("_ih_l0", "_hh_l0"))
        self.offsets = encoding.offsets
        self.start = np.zeros(settings.width)

    def step(self, codes: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        embedded = relu(self.embed.of_ones(self.offsets + codes))
        new, old = self.inward(embedded).reshape(3, -1), self.around(memory).reshape(3, -1)
        reset, keep = expit(new[:2] + old[:2])
        candidate = np.tanh(new[2] + reset * old[2])
        memory = candidate + keep * (memory - candidate)
        return self.out(relu(self.head(np.concatenate([embedded, memory]))))[:-1], memory
