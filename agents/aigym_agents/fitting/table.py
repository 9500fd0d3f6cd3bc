"""Reads a table as people save it, and keeps each row's line for error messages."""

import csv
import dataclasses
import io
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from aigym.errors import UsageError
from aigym.harness.storage.table import from_cell
from aigym.play.files import subject_name

MAX_BYTES = 128 * 2**20
MAX_LINES = 10**6
HEADER_WITHIN = 100
"""The header is one of this many first rows."""

_DELIMITERS = ",;\t|"
_SPELLINGS = {"center": "centre", "participant": "subject"}
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WHOLE_BELOW = 1e15

Value = TypeVar("Value")


@dataclasses.dataclass(frozen=True, slots=True)
class Row:
    path: Path
    line: int
    columns: Mapping[str, int]
    cells: Sequence[str]

    def __getitem__(self, column: str) -> str:
        index = self.columns[column]
        return self.cells[index] if index < len(self.cells) else ""

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}"

    def error(self, column: str, reason: str) -> UsageError:
        return UsageError(f"{self}, column {column}: {reason}")

    def expected(self, column: str, what: str) -> UsageError:
        found = repr(self[column][:40]) if self[column] else "an empty cell"
        return self.error(column, f"expected {what}, but found {found}.")

    def subject(self) -> str:
        try:
            return subject_name(from_cell(self["subject"]))
        except UsageError as error:
            raise self.error("subject", str(error)) from None

    def number(self, column: str) -> float:
        """NaN if the cell holds none."""
        try:
            return float(self[column].replace(",", ".").replace("−", "-"))
        except ValueError:
            return math.nan

    def whole(self, column: str) -> int:
        number = self.number(column)
        if not (0 <= number < _WHOLE_BELOW and number.is_integer()):
            raise self.expected(column, "a whole number")
        return int(number)

    def word(self, column: str) -> str:
        return " ".join(self[column].casefold().split())

    def choice(self, column: str, meanings: Mapping[str, Value], what: str) -> Value:
        word = self.word(column)
        if word not in meanings:
            raise self.expected(column, what)
        return meanings[word]


def require_columns(row: Row, columns: Sequence[str]) -> None:
    missing = [name for name in columns if name not in row.columns]
    if missing:
        raise UsageError(
            f"{row.path} has no column {missing[0]}. It needs {', '.join(columns)}, "
            f"and has {', '.join(map(repr, row.columns)):.200}."
        )


def read_rows(path: Path) -> list[Row]:
    """The rows under the header, less empty ones and repeats of the header."""
    text = _text(path)
    delimiter, header_line, names = _find_header(path, text)
    columns = {name: index for index, name in enumerate(names) if name}
    for name in columns:
        if names.count(name) > 1:
            raise UsageError(f"{path}, line {header_line}: two columns are named {name!r}.")
    rows, subject = [], columns["subject"]
    for line, cells in _records(path, text, delimiter):
        if line <= header_line or not any(cells):
            continue
        if any(cells[len(names) :]):
            raise UsageError(
                f"{path}, line {line}: {len(cells)} cells under {len(names)} headings. "
                f"A cell that holds {delimiter!r} needs double quotes."
            )
        row = Row(path, line, columns, cells)
        if _heading(row["subject"]) != names[subject] or list(map(_heading, cells)) != names:
            rows.append(row)
    if not rows:
        raise UsageError(f"{path} has no rows under its header.")
    return rows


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
    try:
        return data.decode(json.detect_encoding(data))  # UTF-8, -16 or -32, with any mark
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: not UTF-8. Save it as 'CSV UTF-8'.") from None


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # A quote left open swallows the rows below, which must not pass for a long note.
            if reader.line_num > line and _swallowed(cells, delimiter):
                raise csv.Error("a double quote is not closed")
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{path}, line {line}: {error}.") from None


def _swallowed(cells: list[str], delimiter: str) -> bool:
    inner = (line for cell in cells for line in cell.split("\n")[1:])
    return any(line.count(delimiter) >= max(len(cells) - 2, 5) for line in inner)


def _find_header(path: Path, text: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and names of the first widest row that has a `subject` column."""
    lines = io.StringIO(text, newline=None)
    candidates = [
        (delimiter, number, list(map(_heading, cells)))
        for number, line in zip(range(1, HEADER_WITHIN + 1), lines, strict=False)
        for delimiter in _DELIMITERS
        for cells in csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)
    ]
    headers = [each for each in candidates if "subject" in each[2]]
    if not headers:
        raise UsageError(
            f"{path} has no header with a subject column in its first {HEADER_WITHIN} lines."
        )
    return max(headers, key=lambda each: sum(map(bool, each[2])))


def _heading(cell: str) -> str:
    name = "_".join(cell.lstrip("\ufeff").casefold().split())
    return _SPELLINGS.get(name, name)
