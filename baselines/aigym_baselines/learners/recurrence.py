"""`torch.nn.GRU` for the CPU, where torch spends more time between its operations than in them.

A step here is one matrix product and one compiled loop, in each direction.
"""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from aigym.jit import compiled, jitable

F = np.float32
ONE, HALF = F(1), F(0.5)


@jitable
def tanh(x: Any) -> Any:
    """Within 1e-6, by arithmetic that vectorises: Lambert's fraction at x/2, then doubling."""
    x = min(max(HALF * x, F(-4.9)), F(4.9))
    square = x * x
    above = x * (F(135135) + square * (F(17325) + square * (F(378) + square)))
    below = F(135135) + square * (F(62370) + square * (F(3150) + square * F(28)))
    return np.divide(F(2) * above * below, above * above + below * below)


def advance(
    new: np.ndarray,
    old: np.ndarray,
    bias: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    candidates: np.ndarray,
) -> None:
    """`new` and `old` are (lanes, 3, width), from the input and the memory. This leaves the reset
    and keep gates in `old`, for the way back."""
    for lane in range(len(new)):
        for gate in range(2):
            for unit in range(new.shape[2]):
                total = new[lane, gate, unit] + old[lane, gate, unit] + bias[gate, unit]
                old[lane, gate, unit] = HALF + HALF * tanh(HALF * total)
        for unit in range(new.shape[2]):
            old[lane, 2, unit] += bias[2, unit]
        for unit in range(new.shape[2]):
            candidate = tanh(new[lane, 2, unit] + old[lane, 0, unit] * old[lane, 2, unit])
            candidates[lane, unit] = candidate
            after[lane, unit] = candidate + old[lane, 1, unit] * (before[lane, unit] - candidate)


def retreat(
    slope: np.ndarray,
    old: np.ndarray,
    before: np.ndarray,
    candidates: np.ndarray,
    of_new: np.ndarray,
    of_old: np.ndarray,
) -> None:
    """From the gradient of the next memory, those of `new` and `old`. This leaves in `slope` the
    part that passes straight to the memory before."""
    for lane in range(len(old)):
        for unit in range(old.shape[2]):
            kept = slope[lane, unit] * old[lane, 1, unit]
            written, candidate = slope[lane, unit] - kept, candidates[lane, unit]
            of_new[lane, 2, unit] = written * (ONE - candidate * candidate)
            slope[lane, unit] = kept
        for unit in range(old.shape[2]):
            gap = before[lane, unit] - candidates[lane, unit]
            of_old[lane, 1, unit] = slope[lane, unit] * (ONE - old[lane, 1, unit]) * gap
        for unit in range(old.shape[2]):
            of_old[lane, 2, unit] = of_new[lane, 2, unit] * old[lane, 0, unit]
        for unit in range(old.shape[2]):
            closed = ONE - old[lane, 0, unit]
            of_old[lane, 0, unit] = of_old[lane, 2, unit] * old[lane, 2, unit] * closed
        for gate in range(2):
            for unit in range(old.shape[2]):
                of_new[lane, gate, unit] = of_old[lane, gate, unit]


advance = compiled(advance, error_model="numpy")
retreat = compiled(retreat, error_model="numpy")


class Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *tensors: torch.Tensor) -> torch.Tensor:
        new, start, weight, bias = (tensor.detach().numpy() for tensor in tensors)
        steps, lanes, _, width = new.shape
        old, candidates = np.empty_like(new), np.empty((steps, lanes, width), F)
        memories = np.empty((steps + 1, lanes, width), F)
        memories[0], products = start, old.reshape(steps, lanes, -1)
        matrix = np.ascontiguousarray(weight.T) if steps > 1 else weight.T
        for t in range(steps):
            np.dot(memories[t], matrix, products[t])
            advance(new[t], old[t], bias, memories[t], memories[t + 1], candidates[t])
        ctx.kept = weight, old, memories[:-1], candidates
        return torch.from_numpy(memories[1:])

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, ...]:
        weight, old, before, candidates = ctx.kept
        from_outputs = gradients[0].numpy()
        of_new, of_old = np.empty_like(old), np.empty_like(old)
        slope, rows = np.zeros_like(before[0]), of_old.reshape(*before.shape[:2], -1)
        for t in reversed(range(len(old))):
            slope += from_outputs[t]
            retreat(slope, old[t], before[t], candidates[t], of_new[t], of_old[t])
            slope += rows[t] @ weight
        of_weight = rows.reshape(-1, len(weight)).T @ before.reshape(-1, weight.shape[1])
        return tuple(map(torch.from_numpy, (of_new, slope, of_weight, of_old.sum((0, 1)))))


def run_gru(gru: Any, inputs: torch.Tensor, memory: torch.Tensor) -> torch.Tensor:
    """(steps, lanes, inputs), (lanes, width) -> the memory after each step, on any device."""
    if not inputs.is_cpu:
        return gru(inputs, memory[None])[0]
    new = functional.linear(inputs, gru.weight_ih_l0, gru.bias_ih_l0).unflatten(-1, (3, -1))
    return Recurrence.apply(new, memory, gru.weight_hh_l0, gru.bias_hh_l0.view(3, -1))
