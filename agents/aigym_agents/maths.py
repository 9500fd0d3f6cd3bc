"""The small pieces of maths that every agent family shares.

Each takes vectors and is `jitable`: kernels call it, and from Python it runs uncompiled. Those
that return a vector write it into `out`, which may be the input, so that kernels need not allocate.
"""

import math

import numpy as np

from aigym.jit import jitable

TIE = 1e-9
"""Values this close count as equal, so that rounding cannot favour one label over another."""

_MANTISSA_BITS = 52
_BITS_OF_ROOT_HALF = int(np.sqrt(0.5).view(np.int64))


@jitable
def largest(values: np.ndarray) -> float:
    best = -math.inf
    for index in range(len(values)):
        best = max(best, values[index])
    return best


@jitable
def logsumexp(values: np.ndarray) -> float:
    """ln Σ exp(values)."""
    peak = largest(values)
    if peak == -math.inf:
        return peak
    total = 0.0
    for index in range(len(values)):
        total += math.exp(values[index] - peak)
    return peak + math.log(total)


@jitable
def normalise(weights: np.ndarray, out: np.ndarray) -> float:
    """The mean of Dirichlet counts, or a posterior from weights. Returns their total.

    Weights that are all zero give a uniform distribution.
    """
    total = 0.0
    for index in range(len(weights)):
        total += weights[index]
    for index in range(len(weights)):
        out[index] = weights[index] / total if total > 0 else 1 / len(weights)
    return total


@jitable
def softmax(values: np.ndarray, precision: float, out: np.ndarray) -> None:
    """σ(precision · values). A value of -inf gets no probability, unless all are -inf."""
    peak = largest(values)
    for index in range(len(values)):
        value = values[index]
        out[index] = math.exp(precision * (value - peak)) if value > -math.inf else 0.0
    normalise(out, out)


@jitable
def entropy(probabilities: np.ndarray) -> float:
    """-Σ p ln p, in nats, with 0 ln 0 = 0."""
    total = 0.0
    for index in range(len(probabilities)):
        if probabilities[index] > 0:
            total -= probabilities[index] * math.log(probabilities[index])
    return total


@jitable
def x_log_x(x: float) -> float:
    """x ln x for x ≥ 0, to rounding. Unlike one that calls `math.log`, a loop of it vectorises."""
    # x = 2^power × rest, with rest between 1/√2 and √2, and ln rest = 2 artanh(ratio).
    bits = np.float64(x).view(np.int64)
    power = (bits - _BITS_OF_ROOT_HALF) >> _MANTISSA_BITS
    rest = np.int64(bits - (power << _MANTISSA_BITS)).view(np.float64)
    ratio, series = (rest - 1) / (rest + 1), 0.0
    for odd in range(19, 0, -2):
        series = series * (ratio * ratio) + 2 / odd
    return x * (power * math.log(2) + ratio * series)


@jitable
def sample(probabilities: np.ndarray, draw: float) -> int:
    """The index that a uniform `draw` from [0, 1) picks. It never has probability zero."""
    chosen = 0
    for index in range(len(probabilities)):
        if probabilities[index] > 0:
            chosen = index
            draw -= probabilities[index]
            if draw < 0:
                break
    return chosen


@jitable
def argmax(values: np.ndarray, draw: float) -> int:
    """The index of the largest value. A uniform `draw` from [0, 1) breaks ties."""
    floor = largest(values) - TIE
    ties = 0
    for index in range(len(values)):
        ties += values[index] >= floor
    skipped = int(draw * ties)
    for index in range(len(values)):
        if values[index] >= floor:
            if skipped == 0:
                return index
            skipped -= 1
    return 0


@jitable
def digamma_excess(x: float) -> float:
    """ψ(x + 1) - ln x for x > 0, to 1e-11. SciPy's ψ cannot be called from a cached kernel."""
    shift, large = 0.0, x
    while large < 10:
        large += 1
        shift -= 1 / large
    if large > x:
        shift += math.log(large) - math.log(x)
    inverse = 1 / large
    y = inverse * inverse
    return shift + 0.5 * inverse - y * (1 / 12 - y * (1 / 120 - y * (1 / 252 - y * (1 / 240))))


@jitable
def log_beta(counts: np.ndarray) -> float:
    """ln B(counts), the log normaliser of a Dirichlet over the entries that are not zero."""
    total = result = 0.0
    for index in range(len(counts)):
        if counts[index] > 0:
            total += counts[index]
            result += math.lgamma(counts[index])
    return result - math.lgamma(total) if total > 0 else 0.0
