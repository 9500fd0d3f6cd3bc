"""The optimiser of `rl2`: Vyas et al., "SOAP: improving and stabilizing Shampoo using Adam".

It is Adam, but each matrix moves in the principal axes of its own recent gradients.
"""

from collections.abc import Iterable
from typing import Any

import torch

MOMENTUM, MEMORY = 0.9, 0.99
EPSILON = 1e-6
REFRESH_EVERY = 20
"""Updates between eigendecompositions, which also come twice at the start."""
LONGEST_SIDE = 512
"""A longer side of a matrix keeps its own axes, as finding others takes cubic time."""


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[torch.Tensor], lr: float = 1e-3) -> None:
        super().__init__(parameters, {"lr": lr})
        for parameter in self.param_groups[0]["params"]:
            state = self.state[parameter]
            state["step"] = torch.zeros((), dtype=torch.long)
            state["mean"] = torch.zeros_like(parameter)
            state["square"] = torch.zeros_like(parameter)
            for side in _turned_sides(parameter):
                state[f"axes{side}"] = torch.eye(parameter.shape[side]).to(parameter)
                state[f"spread{side}"] = torch.zeros_like(state[f"axes{side}"])

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """It departs from the paper in three ways.

        The axes are exact eigenvectors. They are refreshed with the current gradient, before it is
        used, where the authors refresh them after. And no step along an axis exceeds the learning
        rate, since an axis that has just turned can have too small a `square`.
        """
        with torch.enable_grad():
            loss = closure and closure()
        rate = self.param_groups[0]["lr"]
        for parameter, state in self.state.items():
            gradient = parameter.grad
            if gradient is None:
                continue
            step, sides = int(state["step"].add_(1)), _turned_sides(parameter)
            for side in sides:
                rows = gradient.movedim(side, 0)
                spread = state[f"spread{side}"].addmm_(rows, rows.T, beta=MEMORY)
                if step in (1, 4) or step % REFRESH_EVERY == 0:
                    state[f"axes{side}"].copy_(torch.linalg.eigh(spread.cpu().double())[1])
            axes = {side: state[f"axes{side}"] for side in sides}
            state["mean"].lerp_(gradient, 1 - MOMENTUM)
            state["square"].lerp_(_turned(gradient, axes) ** 2, 1 - MEMORY)
            mean = _turned(state["mean"], axes) / (1 - MOMENTUM**step)
            square = state["square"] / (1 - MEMORY**step)
            move = (mean / (square.sqrt() + EPSILON)).clamp(-1, 1)
            parameter.sub_(_turned(move, {side: a.T for side, a in axes.items()}), alpha=rate)
        return loss


def _turned_sides(parameter: torch.Tensor) -> list[int]:
    sides = range(2) if parameter.ndim == 2 else ()
    return [side for side in sides if parameter.shape[side] <= LONGEST_SIDE]


def _turned(matrix: torch.Tensor, axes: dict[int, torch.Tensor]) -> torch.Tensor:
    """`matrix` in the coordinates of each side's axes, which are columns."""
    for side, columns in axes.items():
        matrix = matrix @ columns if side else columns.T @ matrix
    return matrix
