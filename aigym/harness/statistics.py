"""Scores and their intervals."""

import numpy as np
from scipy import special

CONFIDENCE = 0.95


def half_width(samples: np.ndarray) -> float:
    """Half of the t-interval for the mean of independent samples."""
    quantile = special.stdtrit(len(samples) - 1, (1 + CONFIDENCE) / 2)
    return float(quantile * np.std(samples, ddof=1) / np.sqrt(len(samples)))


def score(returns: np.ndarray, random: np.ndarray, oracle: np.ndarray) -> float:
    """(agent - random) / (oracle - random), on mean returns over the same seeds."""
    return float((returns.mean() - random.mean()) / (oracle.mean() - random.mean()))


def score_interval(
    returns: np.ndarray, random: np.ndarray, oracle: np.ndarray
) -> tuple[float, float]:
    """`returns` is (runs, episodes). Over run means or, with one run, over paired episodes."""
    centre = score(returns, random, oracle)
    if len(returns) > 1:
        samples = returns.mean(axis=1)
    else:  # the delta method for a ratio of means
        samples = returns[0] - random - centre * (oracle - random)
    half = half_width(samples) / abs(float(oracle.mean() - random.mean()))
    return centre - half, centre + half
