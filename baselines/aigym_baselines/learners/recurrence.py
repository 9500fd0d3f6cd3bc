"""`torch.nn.GRU` for the CPU, where torch spends more time between its operations than in them.

A step here is one matrix product and one compiled loop, in each direction. Inputs come as an index
into a table, since most tasks have few distinct ones.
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
    t: int,
    table: np.ndarray,
    bias: np.ndarray,
    index: np.ndarray,
    memories: np.ndarray,
    gates: np.ndarray,
) -> None:
    """Step `t`, where `table` is (inputs, 3, width): each input's part in the gates.

    `gates[t]` is (lanes, 4, width), and comes with the memory's part in its first three rows. It
    leaves with reset, keep, the memory's part in the candidate, and the candidate.
    """
    _, lanes, width = memories.shape
    for lane in range(lanes):
        new, own = table[index[t, lane]], gates[t, lane]
        before, after = memories[t, lane], memories[t + 1, lane]
        for gate in range(2):
            for unit in range(width):
                total = new[gate, unit] + own[gate, unit] + bias[gate, unit]
                own[gate, unit] = HALF + HALF * tanh(HALF * total)
        for unit in range(width):
            own[2, unit] += bias[2, unit]
        for unit in range(width):
            own[3, unit] = tanh(new[2, unit] + own[0, unit] * own[2, unit])
        for unit in range(width):
            after[unit] = own[3, unit] + own[1, unit] * (before[unit] - own[3, unit])


def backpropagate(
    t: int,
    of_table: np.ndarray,
    of_bias: np.ndarray,
    index: np.ndarray,
    memories: np.ndarray,
    gates: np.ndarray,
    of_memories: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Turns `gates[t]` into gradients, and adds to those of the table and the bias.

    `slopes` comes with the gradient that later steps give the next memory. It leaves with the part
    that passes straight to the memory before.
    """
    _, lanes, width = memories.shape
    for lane in range(lanes):
        of_new, own = of_table[index[t, lane]], gates[t, lane]
        before, slope = memories[t, lane], slopes[lane]
        for unit in range(width):
            slope[unit] += of_memories[t, lane, unit]
        for unit in range(width):
            written, candidate = slope[unit] * (ONE - own[1, unit]), own[3, unit]
            slope[unit] -= written
            own[1, unit] *= written * (before[unit] - candidate)
            own[3, unit] = written * (ONE - candidate * candidate)
        for unit in range(width):
            of_old = own[3, unit] * own[0, unit]
            own[0, unit] = of_old * own[2, unit] * (ONE - own[0, unit])
            own[2, unit] = of_old
        for gate, row in enumerate((0, 1, 3)):
            for unit in range(width):
                of_new[gate, unit] += own[row, unit]
            for unit in range(width):
                of_bias[gate, unit] += own[gate, unit]


advance = compiled(advance, error_model="numpy", fastmath={"contract"})
backpropagate = compiled(backpropagate, error_model="numpy", fastmath={"contract"})


def _products(gates: np.ndarray) -> torch.Tensor:
    """The (steps, lanes, 3 × width) part of `gates` that a matrix product reads or writes."""
    return torch.from_numpy(gates[:, :, :3].reshape(*gates.shape[:2], -1))


def unroll(*tensors: torch.Tensor) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The arguments of `Recurrence` -> the index, memories and gates that `advance` leaves."""
    new, index, start, weight, bias = tensors
    steps, (lanes, width) = len(index), start.shape
    memories, gates = np.empty((steps + 1, lanes, width), F), np.empty((steps, lanes, 4, width), F)
    memories[0] = start.numpy()
    table, biases = new.numpy().reshape(-1, 3, width), bias.numpy().reshape(3, width)
    kept = index.numpy(), memories, gates
    before, products = torch.from_numpy(memories), _products(gates)
    matrix = weight.T.contiguous() if steps > 1 else weight.T
    for t in range(steps):
        torch.mm(before[t], matrix, out=products[t])
        advance(t, table, biases, *kept)
    return kept


class Recurrence(torch.autograd.Function):
    """Takes each input's part in the gates, the index, the first memory, the weight and bias."""

    @staticmethod
    def forward(ctx: Any, *tensors: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(tensors[0], tensors[3])
        _, memories, _ = ctx.kept = unroll(*tensors)
        return torch.from_numpy(memories[1:])

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        new, weight = ctx.saved_tensors
        index, memories, gates = ctx.kept
        del ctx.kept  # `backpropagate` overwrites it
        _, lanes, width = memories.shape
        of_new, of_bias = torch.zeros_like(new), torch.zeros(3 * width)
        slopes, products = torch.zeros(lanes, width), _products(gates)
        sums = of_new.numpy().reshape(-1, 3, width), of_bias.numpy().reshape(3, width)
        flow = gradients[0].contiguous().numpy(), slopes.numpy()
        for t in reversed(range(len(gates))):
            backpropagate(t, *sums, index, memories, gates, *flow)
            slopes.addmm_(products[t], weight)
        of_weight = products.flatten(0, 1).T @ torch.from_numpy(memories[:-1]).flatten(0, 1)
        return of_new, None, slopes, of_weight, of_bias


def run_gru(
    gru: Any, table: torch.Tensor, index: torch.Tensor, memory: torch.Tensor
) -> torch.Tensor:
    """The memory after each step of `table[index]`, where `index` is (steps, lanes)."""
    if not table.is_cpu:
        return gru(table[index], memory[None])[0]
    new = functional.linear(table, gru.weight_ih_l0, gru.bias_ih_l0)
    tensors = new, index, memory, gru.weight_hh_l0, gru.bias_hh_l0
    if new.requires_grad:
        return Recurrence.apply(*tensors)
    return torch.from_numpy(unroll(*tensors)[1][1:])
