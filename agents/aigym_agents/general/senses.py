"""Reads any observation as a row of small whole numbers, its keys."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from aigym.errors import UsageError

MAX_KEYS = 32
MAX_VALUES = 4096
"""Of one key."""


class _Part(NamedTuple):
    """A space that holds no others. It has a key for each entry, or none if it is continuous."""

    path: tuple[Any, ...]
    shape: tuple[int, ...]
    lows: list[int]
    sizes: list[int]

    @property
    def name(self) -> str:
        named = self.path and isinstance(self.path[0], str)
        first, *rest = self.path if named else ("observation", *self.path)
        return first + "".join(f"[{step}]" for step in rest)


def _parts(space: spaces.Space, path: tuple[Any, ...] = ()) -> Iterator[_Part]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        inner: Any = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for step, child in inner:
            yield from _parts(child, (*path, step))
        return
    low: Any = []
    high: Any = []
    if isinstance(space, spaces.Discrete):
        low, high = space.start, space.start + space.n - 1
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + space.nvec - 1
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    elif isinstance(space, spaces.Box) and space.dtype.kind in "biu":
        low, high = space.low, space.high
    lows, highs = (list(map(int, np.ravel(bound)[: MAX_KEYS + 1])) for bound in (low, high))
    sizes = [last - first + 1 for first, last in zip(lows, highs, strict=True)]
    yield _Part(path, space.shape or (), lows, sizes)


class Senses:
    """Takes the discrete parts of a space, those with fewest entries first, while there is room.

    Attributes:
        names, sizes, lows: of the keys.
        ignored: the names of the parts that are continuous or too large.
    """

    def __init__(self, space: spaces.Space) -> None:
        self._parts: list[_Part] = []
        self.ignored: list[str] = []
        room = MAX_KEYS
        for part in sorted(_parts(space), key=lambda part: (len(part.sizes), part.name)):
            if 0 < len(part.sizes) <= room and max(part.sizes) <= MAX_VALUES:
                self._parts.append(part)
                room -= len(part.sizes)
            else:
                self.ignored.append(part.name)
        if not self._parts:
            raise UsageError(
                f"aif-general needs discrete observations, of at most {MAX_KEYS} entries with "
                f"{MAX_VALUES:,} values each, but {', '.join(self.ignored[:3]) or 'this'} is "
                "continuous or larger. Wrap the environment to discretise it."
            )
        self._parts.sort(key=lambda part: part.name)
        self.sizes = [size for part in self._parts for size in part.sizes]
        self.lows = [low for part in self._parts for low in part.lows]
        self.names = [
            part.name + f"[{entry}]" * bool(part.shape)
            for part in self._parts
            for entry in range(math.prod(part.shape))
        ]

    def read(self, observation: Any) -> list[int]:
        """Each key's value, counted from 0."""
        row: list[Any] = []
        for part in self._parts:
            value = observation
            for step in part.path:
                value = value[step]
            row += np.ravel(value).tolist() if part.shape else [value]
        return [int(value) - low for value, low in zip(row, self.lows, strict=True)]
