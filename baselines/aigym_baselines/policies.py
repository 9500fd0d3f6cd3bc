"""Plays stored weights, in NumPy, on many episodes at once.

Stored float16 values are widened to float64, so that machines that sum in different orders
still draw the same actions. A policy never changes: its caller carries the `memory`.
"""

from typing import Any, Protocol

import numpy as np

from aigym.errors import UsageError
from aigym.jit import compiled
from aigym_baselines.encodings import Encoding
from aigym_baselines.learners.tabular import StateKeys
from aigym_baselines.storage import Arrays


class Policy(Protocol):
    start: Any
    """The memory before an episode's first observation."""

    def step(self, codes: np.ndarray, memory: Any) -> tuple[np.ndarray, Any]:
        """From (lanes, columns) codes: (lanes, actions) values or logits, and the new memory."""


class Layer:
    def __init__(self, weights: Arrays, name: str, suffix: str = "") -> None:
        self.matrix = np.ascontiguousarray(weights[f"{name}.weight{suffix}"].T, float)
        self.bias = weights[f"{name}.bias{suffix}"].astype(float)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.matrix + self.bias

    def of_ones(self, positions: np.ndarray) -> np.ndarray:
        """The output for inputs that are 1 at (lanes, ones) `positions`, and 0 elsewhere."""
        return _summed_rows(self.matrix, positions) + self.bias


@compiled
def _summed_rows(matrix: np.ndarray, positions: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(positions), matrix.shape[1]))
    for lane in range(len(positions)):
        for position in positions[lane]:
            if not 0 <= position < len(matrix):
                raise UsageError("An observation lies outside the inputs of the weights.")
            for unit in range(matrix.shape[1]):
                sums[lane, unit] += matrix[position, unit]
    return sums


def relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)


def sigmoid(values: np.ndarray) -> np.ndarray:
    """NumPy's tanh is vectorised, where SciPy's `expit` is not."""
    return 0.5 + 0.5 * np.tanh(0.5 * values)


def _gates(values: np.ndarray, count: int) -> np.ndarray:
    """(lanes, count × width) -> (count, lanes, width)"""
    return values.reshape(len(values), count, -1).swapaxes(0, 1)


class Table:
    start = 0

    def __init__(self, weights: Arrays, encoding: Encoding, settings: Any) -> None:
        self.keys = StateKeys(encoding, settings)
        self.rows = dict(zip(weights["states"].tolist(), weights["values"], strict=True))
        self.unseen = np.zeros(weights["values"].shape[1])

    def step(self, codes: np.ndarray, memory: Any) -> tuple[np.ndarray, Any]:
        states = self.keys.following(memory, codes)
        return np.array([self.rows.get(state, self.unseen) for state in states.tolist()]), states


class Stacked:
    """Two hidden layers on the recent inputs, oldest first, with zeros before the episode."""

    start = ()

    def __init__(self, weights: Arrays, encoding: Encoding, settings: Any) -> None:
        self.first, self.second, self.out = (Layer(weights, n) for n in ("first", "second", "out"))
        self.offsets = encoding.offsets + encoding.width * np.arange(settings.history)[:, None]

    def step(self, codes: np.ndarray, memory: Any) -> tuple[np.ndarray, Any]:
        recent = (*memory, codes)[-len(self.offsets) :]
        ones = np.concatenate(recent, 1) + self.offsets[-len(recent) :].ravel()
        return self.out(relu(self.second(relu(self.first.of_ones(ones))))), recent


class LSTM:
    """The equations of `torch.nn.LSTM`, then one hidden layer."""

    def __init__(self, weights: Arrays, encoding: Encoding, settings: Any) -> None:
        self.inward, self.around = (Layer(weights, "lstm", s) for s in ("_ih_l0", "_hh_l0"))
        self.head, self.out = Layer(weights, "head"), Layer(weights, "out")
        self.offsets = encoding.offsets
        self.start = np.zeros((1, settings.width)), np.zeros((1, settings.width))

    def step(self, codes: np.ndarray, memory: Any) -> tuple[np.ndarray, Any]:
        hidden, cell = memory
        gates = self.inward.of_ones(self.offsets + codes) + self.around(hidden)
        write, keep, candidate, show = _gates(gates, 4)
        cell = sigmoid(keep) * cell + sigmoid(write) * np.tanh(candidate)
        hidden = sigmoid(show) * np.tanh(cell)
        return self.out(relu(self.head(hidden))), (hidden, cell)


class GRU:
    """`learners.network.Network`, with the equations of `torch.nn.GRU`."""

    def __init__(self, weights: Arrays, encoding: Encoding, settings: Any) -> None:
        self.embed, self.head, self.out = (Layer(weights, n) for n in ("embed", "head", "out"))
        self.inward, self.around = (Layer(weights, "gru", s) for s in ("_ih_l0", "_hh_l0"))
        self.offsets = encoding.offsets
        self.start = np.zeros((1, settings.width))

    def step(self, codes: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        embedded = relu(self.embed.of_ones(self.offsets + codes))
        new, old = _gates(self.inward(embedded), 3), _gates(self.around(memory), 3)
        reset, keep = sigmoid(new[:2] + old[:2])
        candidate = np.tanh(new[2] + reset * old[2])
        memory = candidate + keep * (memory - candidate)
        return self.out(relu(self.head(np.concatenate([embedded, memory], 1))))[:, :-1], memory
