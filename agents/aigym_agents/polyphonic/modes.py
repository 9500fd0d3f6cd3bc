"""The layer above the voices: the mode posterior, subgoals and voice weights."""

import math

import numpy as np

from aigym.envs.core.grid import STAY, UNREACHABLE
from aigym.jit import compiled, jitable
from aigym_agents.maths import entropy, normalise, softmax
from aigym_agents.polyphonic.voices import (
    AVOID_THREAT,
    EXPLORE,
    MODES,
    PURSUE_GOAL,
    RECHARGE,
    VERIFY,
)

_MODES = len(MODES)
_NEARBY, _FRONTIER = 3, 5


@compiled
def refresh(cells: np.ndarray, chances: np.ndarray, fading: float) -> float:
    """Copies in the hazard beliefs, and fades reset memory. Returns their mean entropy in bits."""
    outcomes, total, count = np.empty(2), 0.0, 0
    for index in range(len(cells)):
        cell = cells[index]
        if cell.hazard != chances[index]:
            outcomes[0], outcomes[1] = chances[index], 1 - chances[index]
            cell.hazard, cell.entropy = chances[index], entropy(outcomes)
        cell.reset *= fading
        total += cell.entropy
        count += cell.open
    return total / count / math.log(2)


@jitable
def _around(cells: np.ndarray, cell: int) -> tuple[float, float, float]:
    """The largest hazard belief, reset memory and entropy among a cell's neighbours."""
    hazard = reset = doubt = 0.0
    for move in range(STAY):
        if cells[cell].successors[move] != cell:
            other = cells[cells[cell].successors[move]]
            hazard, reset = max(hazard, other.hazard), max(reset, other.reset)
            doubt = max(doubt, other.entropy)
    return hazard, reset, doubt


@compiled
def mode_posterior(
    cells: np.ndarray, cell: int, size: int, uncertainty: float, stuck: float, need: float
) -> np.ndarray:
    """(modes,) a softmax of heuristic logits (section 1.5)."""
    hazard, reset, doubt = _around(cells, cell)
    threat, far = max(hazard, reset), min(1.0, cells[cell].to_goal / (2 * size))
    logits = np.empty(_MODES)
    logits[EXPLORE] = uncertainty + 4 * stuck + 0.5 * far
    logits[PURSUE_GOAL] = 3 + 0.5 * far - threat - 2 * need
    logits[RECHARGE] = -0.5 - 0.5 * threat + 6 * need
    logits[AVOID_THREAT] = -1 + 2 * threat
    logits[VERIFY] = -0.5 + 2 * doubt / math.log(2)
    softmax(logits, 1.0, logits)
    return logits


@compiled
def detour(cells: np.ndarray, distances: np.ndarray, mode: int) -> int:
    """Where to explore, shelter or verify (section 1.6). `distances` are from the agent."""
    best, highest = 0, -np.inf
    for index in range(len(cells)):
        cell, distance = cells[index], distances[index]
        if distance == 0 or distance >= (UNREACHABLE if mode == EXPLORE else _NEARBY + 1):
            continue
        danger, beside = 2 * cell.hazard + cell.reset, _around(cells, index)[0]
        if mode == EXPLORE:
            worth = cell.entropy + 1 / (1 + cell.visits) - danger - 0.5 * beside
            worth -= 0.1 * (abs(distance - _FRONTIER) + cell.to_goal)
        elif mode == AVOID_THREAT:
            worth = -danger - beside - 0.1 * (distance + cell.to_goal)
        else:
            worth = cell.entropy - 0.1 * distance
        if worth > highest:
            best, highest = index, worth
    return best


@compiled
def follow_modes(
    weights: np.ndarray, template: np.ndarray, modes: np.ndarray, smoothing: float, floor: float
) -> None:
    """π ← (1 - α) π + α norm(T q(m)), with a floor (section 1.8). T is (voices, modes)."""
    target = np.zeros(len(weights))
    for voice in range(len(weights)):
        for mode in range(_MODES):
            target[voice] += template[voice, mode] * modes[mode]
    normalise(target, target)
    for voice in range(len(weights)):
        weights[voice] = max((1 - smoothing) * weights[voice] + smoothing * target[voice], floor)
    normalise(weights, weights)
