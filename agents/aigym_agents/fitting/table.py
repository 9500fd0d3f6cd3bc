"""Splits a table into rows, as people and experiment software save it."""

import contextlib
import csv
import io
import itertools
import json
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from aigym.errors import UsageError
from aigym.tasks.rows import Header, Row

MAX_BYTES = 128 * 2**20
MAX_LINES = 10**6
HEADER_WITHIN = 100
"""The header is one of this many first lines."""

_DELIMITERS = ",;\t|"
_SPELLINGS = {"center": "centre", "color": "colour", "participant": "subject"}
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_TIME = re.compile(
    r"time|onset|latency|duration|(?<![a-z])(rt|ms|secs?|seconds|offset|started|stopped)(?![a-z])"
)


def read_rows(table: Any, known: Collection[str], renamed: Mapping[str, str]) -> list[Row]:
    """The rows under the header, less empty ones and repeats of the header.

    Args:
        table: a file or a pandas data frame.
        known: the names of the columns that can be read, by which the header is recognised.
        renamed: for some of them, the heading that the table has in its place.
    """
    is_frame = hasattr(table, "to_csv")
    source = "the data frame" if is_frame else str(table)
    lines = io.StringIO(table.to_csv() if is_frame else _text(Path(table)), None).readlines()
    with _cells_of_any_length():
        start, delimiter = _find_header(lines, {*known, *_SPELLINGS, *renamed.values()})
        records = list(_records(source, lines, start, delimiter))
    if not records:
        raise UsageError(f"{source} is empty.")
    (line, typed), *body = records
    header, headings = _header(source, line, typed, renamed), list(map(heading, typed))
    rows = []
    for line, cells in body:
        if any(cells[len(typed) :]):
            raise UsageError(
                f"{source}, line {line}: {len(cells)} cells under {len(typed)} headings. "
                f"A cell that holds {delimiter!r} needs double quotes."
            )
        if any(cells) and not _repeats(cells, headings):
            rows.append(Row(header, line, cells))
    if not rows:
        raise UsageError(f"{source} has no rows under its header, at line {header.line}.")
    return rows


def heading(cell: str) -> str:
    return "_".join(cell.lstrip("\ufeff").casefold().split())


def _repeats(cells: list[str], headings: list[str]) -> bool:
    pairs = itertools.zip_longest(cells, headings, fillvalue="")
    return all(heading(cell) == name for cell, name in pairs)


def _header(source: str, line: int, typed: list[str], renamed: Mapping[str, str]) -> Header:
    headings = list(map(heading, typed))
    usual = {other: name for other, name in _SPELLINGS.items() if name not in headings}
    names = [usual.get(each, each) for each in headings]
    for name, own in renamed.items():
        if own in headings:
            names = [
                name if each == own else "" if old == name else old
                for each, old in zip(headings, names, strict=True)
            ]
    columns = {name: index for index, name in enumerate(names) if name}
    repeated = {name for index, name in enumerate(names) if name and columns[name] != index}
    times = [name for name in columns if _TIME.search(name) and name not in repeated]
    return Header(source, line, columns, repeated, times)


def _text(path: Path) -> str:
    if not path.is_file():
        raise UsageError(f"{path} is not a file.")
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES // 2**20} MB. Split it.")
    data = path.read_bytes()
    if data.startswith(_WORKBOOKS):
        raise UsageError(f"{path} is a workbook or an archive. Save the table as CSV.")
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise UsageError(f"{path} is over the limit of {MAX_LINES:,} lines. Split it.")
    # UTF-8, -16 or -32, with any mark. `Row` refuses a damaged cell only if it is read.
    return data.decode(json.detect_encoding(data), "replace")


@contextlib.contextmanager
def _cells_of_any_length() -> Iterator[None]:
    before = csv.field_size_limit(MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _find_header(lines: list[str], known: set[str]) -> tuple[int, str]:
    """The line, from 0, and the delimiter that give the most known names, and then most cells."""

    def merit(place: tuple[int, str]) -> tuple[int, int]:
        cells = next(csv.reader([lines[place[0]]], delimiter=place[1], skipinitialspace=True))
        return len(known.intersection(map(heading, cells))), sum(map(bool, cells))

    places = itertools.product(range(min(len(lines), HEADER_WITHIN)), _DELIMITERS)
    return max(places, key=merit, default=(0, ","))


def _records(
    source: str, lines: list[str], start: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    line, width = start + 1, 0
    for cells in reader:
        width = width or len(cells)
        # A quote left open swallows the rows below, which must not pass for a long note.
        inner = (text for cell in cells if "\n" in cell for text in cell.split("\n")[1:])
        if any(max(width - 3, 3) <= text.count(delimiter) <= width + 1 for text in inner):
            raise UsageError(f"{source}, line {line}: a double quote is not closed.")
        yield line, [cell.strip() for cell in cells]
        line = start + reader.line_num + 1
