"""SplitMix64, a counter-based generator whose whole state is a record's `rng` field."""

from typing import Any

import numpy as np

from aigym.jit import Record, jitable

STREAM = np.dtype([("rng", np.uint64)])
"""Nest this in a record for a second stream, which the agent's actions cannot shift."""

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


@jitable
def mix(value: Any) -> Any:
    """A bijection on uint64 that spreads neighbouring values apart."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@jitable
def bits(stream: Record) -> np.uint64:
    stream.rng += _INCREMENT
    return mix(stream.rng)


@jitable
def uniform(stream: Record) -> float:
    """A draw from [0, 1). `stream` is the state record, or a `STREAM` nested in it."""
    return float(np.int64(bits(stream) >> np.uint64(11))) * 2.0**-53


@jitable
def below(stream: Record, count: int) -> int:
    """A whole number from 0 to `count` - 1."""
    return int(uniform(stream) * count)


@jitable
def shuffle(stream: Record, values: np.ndarray) -> None:
    """Puts (n,) `values` in a random order, in place."""
    for last in range(len(values) - 1, 0, -1):
        other = below(stream, last + 1)
        values[last], values[other] = values[other], values[last]
