"""The forms of an observation: a `Dict`, one flat vector for networks, or text."""

import collections
import contextlib
import string
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.errors import UsageError, load, unknown
from aigym.jit import compiled, specialised

FORMS = ("dict", "flat", "text")
CHARACTERS = string.digits + string.ascii_letters + string.punctuation + " \n"


def checked_form(form: Any) -> str:
    if not isinstance(form, str) or form not in FORMS:
        raise unknown("observation form", form, FORMS)
    return form


def space_in(form: str, space: spaces.Space) -> Any:
    """The space of observations of `space`, in this form."""
    if checked_form(form) == "dict":
        return space
    flat = None
    with contextlib.suppress(NotImplementedError):  # as a custom space raises
        flat = spaces.flatten_space(space)
    if form == "text":
        numbers = flat.low.size if isinstance(flat, spaces.Box) else 4096
        return spaces.Text(1024 + 16 * numbers, charset=CHARACTERS)
    if not isinstance(flat, spaces.Box):
        raise UsageError(f"These observations have no flat form: {space!r:.200}")
    return spaces.Box(flat.low.astype(np.float32), flat.high.astype(np.float32))


def text_writer(world: Any, display: Any) -> Callable[[Any], str]:
    """From a `Dict` observation to its text. Scenes belong to tasks, which load on demand."""
    return load("aigym.tasks.text:text_writer")(world, display)


@compiled
def _set_ones(words: np.ndarray, parts: np.ndarray, out: np.ndarray) -> None:
    """`words` is the records as int64. A row of `parts` is a field, its size and its place."""
    width = len(out) // len(words)
    for lane in range(len(words)):
        for part in range(len(parts)):
            value = np.uint64(words[lane, parts[part, 0]])  # a negative one wraps round
            if value >= np.uint64(parts[part, 1]):
                raise UsageError("An observation lies outside its space.")
            out[np.uint64(lane * width + parts[part, 2]) + value] = 1


@compiled
def _copy_boxes(items: np.ndarray, parts: np.ndarray, out: np.ndarray) -> None:
    """Likewise, with the records seen as the boxes' own type."""
    width = len(out) // len(items)
    for lane in range(len(items)):
        for part in range(len(parts)):
            source, target = np.uint64(parts[part, 0]), np.uint64(lane * width + parts[part, 2])
            for offset in range(np.uint64(parts[part, 1])):  # unsigned, so that it vectorises
                out[target + offset] = items[lane, source + offset]


class Flattener:
    """Reads records as `gymnasium.spaces.flatten` would their observations, in float32."""

    def __init__(self, space: spaces.Dict, *sources: Any) -> None:
        """Each key of `space` is a field of one of the `sources`, which are (lanes,) records."""
        groups = collections.defaultdict(list)
        width, lanes = 0, len(sources[0])
        for key, part in space.items():
            number = next(n for n, records in enumerate(sources) if key in records.dtype.names)
            dtype, offset = sources[number].dtype.fields[key][:2]
            kernel = _set_ones if isinstance(part, spaces.Discrete) else _copy_boxes
            size = spaces.flatdim(part)
            groups[kernel, number, dtype.base].append((offset // dtype.base.itemsize, size, width))
            width += size
        self._size, self._shape = lanes * width, (lanes, width)
        self._passes = []
        for (kernel, number, dtype), parts in groups.items():
            arguments = sources[number].view(dtype).reshape(lanes, -1), np.array(parts)
            self._passes.append(
                (specialised(kernel, *arguments, np.zeros(0, np.float32)), *arguments)
            )

    def row(self) -> np.ndarray:
        """(lanes × width,)"""
        flat = np.zeros(self._size, np.float32)
        for kernel, records, parts in self._passes:
            kernel(records, parts, flat)
        return flat

    def rows(self) -> np.ndarray:
        """(lanes, width)"""
        return self.row().reshape(self._shape)
