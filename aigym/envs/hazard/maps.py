"""Worlds given as text."""

from typing import NamedTuple

import numpy as np

from aigym.envs.core.grid import MOVES, UNREACHABLE, distances_from, successor_table
from aigym.errors import UsageError

MAX_SIZE = 128
MAX_CHARACTERS = 16 * MAX_SIZE**2
FLOOR, CHARGER, HAZARD, WALL = range(4)
"""Kinds of tile. Those below HAZARD are safe."""
SYMBOLS = ".CX#"
_KINDS = {symbol: kind for kind, symbol in enumerate(SYMBOLS)} | {"S": FLOOR}
_LEGEND = ". floor, C charger, X hazard, # wall, S start"


class Map(NamedTuple):
    tiles: np.ndarray
    """(size, size). Walls pad an oblong map to a square."""
    starts: tuple[int, ...]


class _Mark(NamedTuple):
    symbol: str
    line: int
    column: int

    def refusal(self, cause: str) -> UsageError:
        return UsageError(f"Map line {self.line}, column {self.column}: {cause}")


def read_map(text: str) -> Map:
    """Blanks and letter case do not count. Every safe cell needs a safe route from the start."""
    rows = _rows(text)
    size = max(len(rows), len(rows[0]))
    marks = {size * r + c: mark for r, row in enumerate(rows) for c, mark in enumerate(row)}
    tiles = np.full((size, size), WALL, np.uint8)
    tiles.flat[list(marks)] = [_KINDS[mark.symbol] for mark in marks.values()]
    starts = tuple(cell for cell, mark in marks.items() if mark.symbol == "S")
    if not starts:
        raise marks[0].refusal("the map that begins here has no start. Mark one with S.")
    distances = distances_from(successor_table(tiles < HAZARD, len(MOVES)), starts[0])
    cut_off = np.flatnonzero((tiles < HAZARD).ravel() & (distances == UNREACHABLE))
    if len(cut_off):
        raise marks[cut_off[0]].refusal("no safe route leads here from the start.")
    if (tiles == FLOOR).sum() < 3:
        raise marks[starts[0]].refusal("no safe route leads from here to two cells for goals.")
    return Map(tiles, starts)


def _rows(text: str) -> list[list[_Mark]]:
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"A map may have at most {MAX_CHARACTERS:,} characters.")
    rows: list[list[_Mark]] = []
    for line, written in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        row: list[_Mark] = []
        for column, symbol in enumerate(written, 1):
            if symbol.isspace():
                continue
            mark = _Mark(symbol.upper(), line, column)
            if mark.symbol not in _KINDS or not symbol.isascii():
                raise mark.refusal(f"unknown symbol {symbol!r}. Known: {_LEGEND}.")
            if MAX_SIZE in (len(row), len(rows)):
                raise mark.refusal(f"a map may have at most {MAX_SIZE} rows and columns.")
            row.append(mark)
        if row and rows and len(row) != len(rows[0]):
            ragged = row[min(len(rows[0]), len(row) - 1)]
            raise ragged.refusal(
                f"this row has {len(row)} cells, but the first has {len(rows[0])}."
            )
        if row:
            rows.append(row)
    if not rows:
        raise _Mark("", 1, 1).refusal(f"the map is empty. Draw it with {_LEGEND}.")
    return rows
