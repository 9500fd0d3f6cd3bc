"""Draws any named arrays beside a picture of the world: bars for a few values, else a heat map."""

import dataclasses
import math
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from aigym.envs.core.canvas import INK, PAPER, WALL, WHITE, Colour, lettering
from aigym.errors import UsageError

MAX_PANELS = 12
_MAX_BARS, _MAX_SIDE = 12, 128
_WIDTH, _MARGIN, _LINE, _HEADER, _AXIS = 208, 12, 17, 30, 28
_MAX_LABELLED = 36
_BLUE: Colour = (38, 92, 168)
_TRACK: Colour = (226, 224, 216)
_FAINT: Colour = (108, 112, 124)
_SHADES = 20
RAMP = np.vstack([np.linspace(WHITE, _BLUE, _SHADES), WALL]).astype(np.uint8)
"""The colours of a heat map. The last is for masked entries and NaN."""


@dataclasses.dataclass(frozen=True)
class Moment:
    size: tuple[int, int]
    pixels: bytes
    """Of the world, compressed: a long film would otherwise take gigabytes."""
    beliefs: dict[str, np.ndarray]
    shapes: dict[str, tuple[int, ...]]
    """Of the beliefs, before they were shrunk or wrapped."""
    earned: float = 0.0

    @classmethod
    def of(cls, picture: np.ndarray, beliefs: Any) -> "Moment":
        height, width, _ = picture.shape
        drawable = snapshot(beliefs)
        shapes = {str(name): np.shape(values) for name, values in beliefs.items()}
        return cls((width, height), zlib.compress(picture.tobytes(), 1), drawable, shapes)

    def world(self) -> Image.Image:
        return Image.frombytes("RGB", self.size, zlib.decompress(self.pixels))


@dataclasses.dataclass(frozen=True)
class Captions:
    """An agent's `belief_labels` and `belief_axes`."""

    labels: Mapping[str, Sequence[str]]
    axes: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, agent: object) -> "Captions":
        given = [getattr(agent, name, {}) for name in ("belief_labels", "belief_axes")]
        if not all(isinstance(each, Mapping) for each in given):
            raise UsageError("belief_labels and belief_axes must map a belief's name to its words.")
        return cls(*({str(k): list(map(str, v)) for k, v in each.items()} for each in given))

    def axes_of(self, name: str) -> Sequence[str]:
        """What a matrix's rows stand for, and its columns."""
        return [*self.axes.get(name, ()), "row", "column"][:2]

    def in_cells(
        self, name: str, shape: tuple[int, ...], grid: np.ndarray
    ) -> list[tuple[tuple[int, int], str]]:
        """The place and label of each entry of a vector that was wrapped, if there is room."""
        labels = self.labels.get(name) or list(map(str, range(min(shape[0], _MAX_LABELLED))))
        shown = labels[: shape[0]] if shape[0] <= _MAX_LABELLED else ()
        return [(divmod(n, grid.shape[1]), label) for n, label in enumerate(shown)]


def snapshot(beliefs: Any) -> dict[str, np.ndarray]:
    """Small copies of the first `MAX_PANELS` arrays, as vectors of bars or as matrices."""
    if not isinstance(beliefs, Mapping):
        raise TypeError(f"beliefs() must return a dict of arrays, not {type(beliefs).__name__}")
    named = list(beliefs.items())[:MAX_PANELS]
    return {str(name): _drawable(np.ma.array(values, float, copy=True)) for name, values in named}


def _drawable(belief: np.ma.MaskedArray) -> np.ndarray:
    values = np.atleast_1d(belief.filled(np.nan))
    if values.size == 0 or (values.ndim == 1 and len(values) <= _MAX_BARS):
        return values.ravel()
    if values.ndim == 1:  # wrapped like text, so that a flattened square grid is a grid again
        columns = math.ceil(math.sqrt(len(values)))
        values = np.pad(values, (0, -len(values) % columns), constant_values=np.nan)
        values = values.reshape(-1, columns)
    values = values.reshape(-1, values.shape[-1])
    for axis, side in enumerate(values.shape):
        values = np.fmax.reduceat(values, np.arange(0, side, math.ceil(side / _MAX_SIDE)), axis)
    return values


@dataclasses.dataclass
class _Panel:
    """One belief's place and scale, which hold for the whole animation."""

    name: str
    captions: Captions
    low: float
    high: float
    height: int
    left: int = 0
    top: int = 0

    @classmethod
    def fitting(cls, name: str, history: list[np.ndarray], captions: Captions) -> "_Panel":
        finite = [values[np.isfinite(values)] for values in history]
        low = min(float(values.min(initial=0)) for values in finite)
        high = max(float(values.max(initial=0)) for values in finite)
        if high == low or (low == 0 and high <= 1 and history[0].ndim == 1):
            high = low + 1
        return cls(name, captions, low, high, _LINE + max(map(_height, history)))

    def draw(self, image: Image.Image, values: np.ndarray, shape: tuple[int, ...]) -> None:
        shares = ((values - self.low) / (self.high - self.low)).clip(0, 1)
        scale = f"{self.low:.2g} to {self.high:.2g}" if values.ndim == 2 else ""
        room = _WIDTH - lettering(scale, 11).width - 4
        _write(image, self.name, self.left, self.top - 2, room, 13)
        _write(image, scale, self.left + room + 4, self.top, _WIDTH, 11, _FAINT)
        if values.ndim == 2:
            self._heat_map(image, shares, shape)
        else:
            self._bars(image, values, np.nan_to_num(shares))

    def _heat_map(self, image: Image.Image, shares: np.ndarray, shape: tuple[int, ...]) -> None:
        shades = np.where(np.isnan(shares), _SHADES, shares * (_SHADES - 1) + 0.5).astype(int)
        width, height = _heat_map_size(shares)
        cells = Image.fromarray(RAMP[shades]).resize((width, height), Image.Resampling.NEAREST)
        left, top = self.left + _AXIS * (len(shape) > 1), self.top + _LINE
        image.paste(cells, (left, top))
        ImageDraw.Draw(image).rectangle(
            (left - 1, top - 1, left + width, top + height), None, _FAINT
        )
        if len(shape) > 1:
            self._axes(image, (left, top, left + width, top + height), shape)
            return
        side = width // shares.shape[1]
        for (row, column), label in self.captions.in_cells(self.name, shape, shares):
            ink = WHITE if shares[row, column] > 0.6 else INK
            _write(image, label, left + column * side + 1, top + row * side + 8, side - 1, 11, ink)

    def _axes(self, image: Image.Image, box: tuple[int, ...], shape: tuple[int, ...]) -> None:
        """Numbers the first and last row and column, and says what they stand for."""
        left, top, right, bottom = box
        down, across = (lettering(text[:40], 10) for text in self.captions.axes_of(self.name))
        first, row, column = (
            lettering(str(n), 10) for n in (0, math.prod(shape[:-1]) - 1, shape[-1] - 1)
        )
        down = down.transpose(Image.Transpose.ROTATE_90)
        for stamp, x, y in (
            (first, left - first.width - 3, top - 2),
            (row, left - row.width - 3, bottom - row.height),
            (first, left, bottom + 1),
            (column, right - column.width, bottom + 1),
            (down, self.left - 2, max((top + bottom - down.height) // 2, top)),
            (across, max((left + right - across.width) // 2, self.left), bottom + 1),
        ):
            image.paste(_FAINT, (x, y), stamp)

    def _bars(self, image: Image.Image, values: np.ndarray, shares: np.ndarray) -> None:
        labels = self.captions.labels.get(self.name, ())
        indent = 76 if labels else 18 * (len(values) > 1)
        left, length = self.left + indent, _WIDTH - indent - 38
        for row, (value, share) in enumerate(zip(values.tolist(), shares.tolist(), strict=True)):
            top = self.top + _LINE * (row + 1)
            if indent:
                label = labels[row] if row < len(labels) else str(row)
                _write(image, label, self.left, top, indent - 2, 11)
            image.paste(_TRACK, (left, top + 2, left + length, top + 13))
            image.paste(_BLUE, (left, top + 2, left + round(share * length), top + 13))
            shown = f"{value:.2f}" if abs(value) < 10 else f"{value:.3g}"
            _write(image, shown, left + length + 4, top, 44, 11, _FAINT)


def _heat_map_size(values: np.ndarray) -> tuple[int, int]:
    """Square cells, unless they would be too thin to see."""
    rows, columns = values.shape
    room = _WIDTH - _AXIS
    side = min(room // max(rows, columns), 30)
    return columns * max(side, min(room // columns, 8)), rows * max(side, min(room // rows, 8))


def _height(values: np.ndarray) -> int:
    return _heat_map_size(values)[1] + _MARGIN if values.ndim == 2 else _LINE * len(values)


def _write(
    image: Image.Image, text: str, left: int, top: int, room: int, size: int, colour: Colour = INK
) -> None:
    # The built-in font has no multiplication sign.
    text = " ".join(text[:200].replace("×", "x").split())
    while size > 9 and lettering(text, size).width > room:
        size -= 1
    stamp = lettering(text, size)
    image.paste(colour, (left, top), stamp.crop((0, 0, min(room, stamp.width), stamp.height)))


class Board:
    """Lays out columns of panels to the right of the world, once for all `moments`."""

    def __init__(self, title: str, moments: Sequence[Moment], captions: Captions) -> None:
        self.title = title
        width, height = moments[0].size
        names = dict.fromkeys(name for moment in moments for name in moment.beliefs)
        self.panels = []
        left, top, bottom = width + _MARGIN, _HEADER, _HEADER + height
        for name in list(names)[:MAX_PANELS]:
            history = [moment.beliefs[name] for moment in moments if name in moment.beliefs]
            panel = _Panel.fitting(name, history, captions)
            if top > _HEADER and top + panel.height > bottom:
                left, top = left + _WIDTH + _MARGIN, _HEADER
            panel.left, panel.top = left, top
            top += panel.height + _MARGIN
            bottom = max(bottom, top - _MARGIN + 2)
            self.panels.append(panel)
        self.size = (left + _WIDTH + _MARGIN if self.panels else width, bottom)

    def draw(self, moment: Moment) -> Image.Image:
        image = Image.new("RGB", self.size, PAPER)
        image.paste(moment.world(), (0, _HEADER))
        _write(image, self.title, 8, 5, moment.size[0] - 110, 15)
        _write(image, f"return {round(moment.earned, 1):g}", moment.size[0] - 96, 5, 96, 15)
        for panel in self.panels:
            if panel.name in moment.beliefs:
                panel.draw(image, moment.beliefs[panel.name], moment.shapes[panel.name])
        return image
