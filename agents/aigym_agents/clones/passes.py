"""Compiled passes over a sequence, which visit only the clones of each observation.

States are sorted by symbol: those of symbol k run from `bounds[k]` to `bounds[k + 1]`.
`transitions` is (actions, from, to), and `actions[t]` leads from step t to step t + 1, unless it
is a BREAK. Nothing here checks its arguments.
"""

from typing import NamedTuple

import numpy as np

from aigym.jit import compiled
from aigym_agents.clones.walk import BREAK


class Lattice(NamedTuple):
    """The forward messages. Step t's are `states` and `weights` from `starts[t]` to the next."""

    starts: np.ndarray
    states: np.ndarray
    weights: np.ndarray
    scales: np.ndarray
    """(steps,) what normalised each message: the probability of the step, given those before."""


def forward(
    transitions: np.ndarray,
    bounds: np.ndarray,
    observations: np.ndarray,
    actions: np.ndarray,
    beam: float = 0.0,
    maximise: bool = False,
) -> Lattice:
    """Filters each sequence from a uniform start, dropping states at or under `beam`.

    With `maximise` the messages are Viterbi's.
    """
    steps, room = len(observations), (bounds[observations + 1] - bounds[observations]).sum()
    lattice = Lattice(
        np.zeros(steps + 1, np.int64), np.empty(room, np.uint16), np.empty(room), np.empty(steps)
    )
    incoming = np.empty(transitions.shape[1])
    _forward(transitions, bounds, observations, actions, beam, maximise, incoming, *lattice)
    return lattice


@compiled
def _forward(
    transitions: np.ndarray,
    bounds: np.ndarray,
    observations: np.ndarray,
    actions: np.ndarray,
    beam: float,
    maximise: bool,
    incoming: np.ndarray,
    starts: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
    scales: np.ndarray,
) -> None:
    for step in range(len(observations)):
        first, last = bounds[observations[step]], bounds[observations[step] + 1]
        clones = last - first
        follows = step > 0 and actions[step - 1] != BREAK
        for clone in range(clones):
            incoming[clone] = 0.0 if follows else 1 / len(incoming)
        for entry in range(starts[step - 1 if follows else step], starts[step]):
            weight, row = weights[entry], transitions[actions[step - 1], states[entry], first:last]
            if maximise:
                for clone in range(clones):
                    incoming[clone] = max(incoming[clone], weight * row[clone])
            else:
                for clone in range(clones):
                    incoming[clone] += weight * row[clone]
        total = 0.0
        for clone in range(clones):
            total += incoming[clone]
        kept = starts[step]
        for clone in range(clones):
            if incoming[clone] > beam * total:
                states[kept], weights[kept] = first + clone, incoming[clone] / total
                kept += 1
        starts[step + 1], scales[step] = kept, total


@compiled
def add_expected_counts(
    counts: np.ndarray,
    transitions: np.ndarray,
    actions: np.ndarray,
    starts: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
    scales: np.ndarray,
) -> None:
    """The backward pass of Baum-Welch, which overwrites `weights` with its own messages."""
    for entry in range(starts[-2], starts[-1]):
        weights[entry] = 1.0
    for step in range(len(actions) - 1, -1, -1):
        action, rescale = actions[step], 1 / scales[step + 1]
        if action == BREAK:
            for entry in range(starts[step], starts[step + 1]):
                weights[entry] = 1.0
            continue
        later_states = states[starts[step + 1] : starts[step + 2]]
        later_weights = weights[starts[step + 1] : starts[step + 2]]
        for entry in range(starts[step], starts[step + 1]):
            row, tally = transitions[action, states[entry]], counts[action, states[entry]]
            filtered, message = weights[entry] * rescale, 0.0
            for later in range(len(later_states)):
                flow = row[later_states[later]] * later_weights[later]
                tally[later_states[later]] += filtered * flow
                message += flow
            weights[entry] = message * rescale


@compiled
def backtrack(
    path: np.ndarray,
    transitions: np.ndarray,
    actions: np.ndarray,
    starts: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Fills `path` with the likeliest states, from Viterbi's messages."""
    for step in range(len(actions), -1, -1):
        best = -1.0
        for entry in range(starts[step], starts[step + 1]):
            weight = weights[entry]
            if step < len(actions) and actions[step] != BREAK:
                weight *= transitions[actions[step], states[entry], path[step + 1]]
            if weight > best:
                best, path[step] = weight, states[entry]


@compiled
def replay(
    path: np.ndarray,
    successors: np.ndarray,
    symbols: np.ndarray,
    starts: np.ndarray,
    observations: np.ndarray,
    actions: np.ndarray,
) -> bool:
    """Whether `successors` yields every sequence, each from the first of `starts` that does.

    If so, `path` has how.
    """
    first = tried = 0
    while first < len(observations) and tried < len(starts):
        state, step = starts[tried], first
        tried += 1
        while state >= 0 and symbols[state] == observations[step]:
            path[step] = state
            if step == len(actions) or actions[step] == BREAK:
                first, tried = step + 1, 0
                break
            state = successors[state, actions[step]]
            step += 1
    return first == len(observations)
