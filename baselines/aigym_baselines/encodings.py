"""What the learners see: small whole numbers, computed from their observations.

Networks take them one-hot, and the Q-table numbers its states by them. `raw` works on any task.
The encodings that were made for one task are in `tailored.py`.
"""

import functools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from aigym.envs.core.world import Observation
from aigym.errors import UsageError, unknown
from aigym.jit import compiled

MAX_INPUTS = 2**15


class Field(NamedTuple):
    levels: int
    columns: int = 1


Derive = Callable[[Any], Observation]
"""From a batch of observations, the values of the fields."""


class Encoding:
    def __init__(self, fields: Mapping[str, Field], derive: Derive) -> None:
        self.fields, self.derive = fields, derive
        self._names = np.repeat(list(fields), [field.columns for field in fields.values()])
        self.levels = np.array([fields[name].levels for name in self._names])
        self.offsets = self.levels.cumsum() - self.levels
        """Where each column's one-hot block starts."""
        self.first = {name: self._names.tolist().index(name) for name in fields}
        """The first column of each field."""
        self.width = int(self.levels.sum())

    def columns(self, names: Sequence[str]) -> np.ndarray:
        for name in names:
            if name not in self.fields:
                raise unknown("field", name, self.fields)
        return np.flatnonzero(np.isin(self._names, names))

    def codes(self, observations: Any) -> np.ndarray:
        """A batch -> (lanes, columns)."""
        values = self.derive(observations)
        return np.column_stack([values[name] for name in self.fields])

    def codes_of_one(self, observation: Any) -> np.ndarray:
        return self.codes(batch_of_one(observation))[0]

    def read(self, observations: Any, notes: Any) -> tuple[np.ndarray, Any]:
        """The codes, and notes to pass back at the next step. Episodes start from None."""
        return self.codes(observations), None

    def one_hot(self, codes: np.ndarray, dtype: Any = np.int8) -> np.ndarray:
        """(..., columns) -> (..., width)"""
        ones = np.zeros((*codes.shape[:-1], self.width), dtype)
        rows = np.ascontiguousarray(codes).reshape(-1, len(self.levels))
        _set_ones(ones.reshape(-1, self.width), rows, self.offsets, self.levels)
        return ones

    def potential(self, codes: np.ndarray) -> np.ndarray:
        """(..., columns) -> (...): shaping pays for rises in this. Most tasks need none."""
        return np.zeros(codes.shape[:-1], np.float32)


@compiled
def _set_ones(ones: np.ndarray, codes: np.ndarray, offsets: np.ndarray, levels: np.ndarray) -> None:
    for row in range(len(codes)):
        for column in range(len(offsets)):
            if not 0 <= codes[row, column] < levels[column]:
                raise UsageError("An observation lies outside the environment's own space.")
            ones[row, offsets[column] + codes[row, column]] = 1


def batch_of_one(observation: Any) -> Any:
    if isinstance(observation, dict):
        return {key: batch_of_one(value) for key, value in observation.items()}
    if isinstance(observation, tuple):
        return tuple(map(batch_of_one, observation))
    return np.array([observation])


def raw(space: spaces.Space, bins: int) -> Encoding:
    """Each discrete part of the observation as it is, and each element of a `Box` in `bins`."""
    fields, readers = {}, {}
    for path, part in sorted(_parts(space), key=lambda each: isinstance(each[1], spaces.Box)):
        name = ".".join(map(str, path)) or "observation"
        fields[name], code = _field(part, bins)
        readers[name] = path, code
    inputs = sum(field.levels * field.columns for field in fields.values())
    if inputs > MAX_INPUTS:
        raise UsageError(
            f"The observation needs {inputs:,} one-hot inputs, and the limit is {MAX_INPUTS:,}."
        )

    def derive(seen: Any) -> Observation:
        return {
            name: code(functools.reduce(operator.getitem, path, seen))
            for name, (path, code) in readers.items()
        }

    return Encoding(fields, derive)


def _parts(space: Any, *path: Any) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _parts(part, *path, key)
    else:
        yield path, space


def _field(space: Any, bins: int) -> tuple[Field, Callable[[np.ndarray], np.ndarray]]:
    """The field of one part, and the function from a batch of its values to their codes."""
    if isinstance(space, spaces.Discrete):
        return Field(int(space.n)), (lambda seen: seen - space.start) if space.start else np.asarray
    if isinstance(space, spaces.MultiBinary):
        return Field(2, int(np.prod(space.shape))), _rows
    if isinstance(space, spaces.MultiDiscrete):
        return Field(int(space.nvec.max()), space.nvec.size), lambda seen: _rows(seen - space.start)
    if not isinstance(space, spaces.Box):
        raise UsageError(f"The RL baselines cannot read a {type(space).__name__} observation.")
    # An element without bounds is taken to lie mostly within 2 of zero.
    bounded = (np.abs(space.low) < 1e30) & (np.abs(space.high) < 1e30)
    low, high = np.where(bounded, space.low, -2.0), np.where(bounded, space.high, 2.0)
    if low.min() == low.max() and high.min() == high.max():
        shared = np.linspace(low.min(), high.max(), bins + 1)[1:-1]
        return Field(bins, low.size), lambda seen: shared.searchsorted(_rows(seen))
    edges = np.linspace(low.ravel(), high.ravel(), bins + 1, axis=1)[:, 1:-1]
    return Field(bins, low.size), lambda seen: (_rows(seen)[..., None] > edges).sum(-1)


def _rows(batch: np.ndarray) -> np.ndarray:
    return batch.reshape(len(batch), -1)
