"""The predictive check: fitted agents play the subjects' design, and should learn as they did."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from aigym.harness.storage.statistics import half_width
from aigym.tasks.blocks import Block
from aigym_agents.fitting.result import Fit
from aigym_agents.fitting.simulation import design_of, play

BINS = 16
_SIMULATED = 16
"""The fewest subjects simulated from each agent."""


class Curve(NamedTuple):
    """Mean reward a trial, over the trials of a block. Each array is (bins,)."""

    trials: np.ndarray
    """The middle of each bin, from 1."""
    mean: np.ndarray
    half_width: np.ndarray
    """Of a 95% interval over subjects. NaN with only one."""


def learning_curves(fit: Fit) -> tuple[Curve, dict[str, Curve]]:
    """The subjects' curve, and that of each agent at each subject's estimates."""
    longest = max(len(block.trial_ends) for subject in fit.data for block in subject.blocks)
    width = max(math.ceil(longest / BINS), 1)
    bins = np.arange(longest) // width
    rng, repeats = np.random.default_rng(0), math.ceil(_SIMULATED / len(fit.data))
    predicted = {
        name: _curve(
            (
                play(model, design_of(subject), found.posteriors[name].values, rng)
                for subject, found in zip(fit.data, fit.subjects, strict=True)
                for _ in range(repeats)
            ),
            bins,
        )
        for name, model in fit.models.items()
    }
    return _curve((subject.blocks for subject in fit.data), bins), predicted


def _curve(subjects: Iterable[list[Block]], bins: np.ndarray) -> Curve:
    """`bins` is (trials,) the bin of each."""
    trials = np.bincount(bins, np.arange(1, len(bins) + 1)) / np.bincount(bins)
    means: list[list[float]] = [[] for _ in trials]
    for blocks in subjects:
        rewards = [block.trial_rewards[: len(bins)] for block in blocks]
        where, paid = np.concatenate([bins[: len(own)] for own in rewards]), np.concatenate(rewards)
        for number in np.unique(where):
            means[number].append(paid[where == number].mean())
    return Curve(
        trials,
        np.array([np.mean(own) if own else math.nan for own in means]),
        np.array([half_width(np.array(own)) if len(own) > 1 else math.nan for own in means]),
    )
