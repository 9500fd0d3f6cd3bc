"""The rows of a lab's table. Each knows its line, so that an error can name the place."""

import dataclasses
import itertools
import math
import re
import unicodedata
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from aigym.errors import UsageError

MISSING = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "-", "–", "—", "[]"))
"""What software and people put in a cell that has no value."""

_VERDICTS = dict.fromkeys(("true", "yes", "y", "correct"), True)
_VERDICTS |= dict.fromkeys(("false", "no", "n", "incorrect"), False)
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
"""A thousand or so in some countries, and one or so in others."""
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,\s'])\d{3}(?=.)(\1\d{3})*((?!\1)[.,]\d+)?")
"""As in 1,200.5 or 1.200.000, where a second mark shows what the first means."""
_WHOLE_BELOW = 1e15

Value = TypeVar("Value")


class DataWarning(UserWarning):
    """The data can be fitted, but may not be what was meant."""


@dataclasses.dataclass(frozen=True)
class Header:
    source: str
    """The file's name."""
    line: int
    columns: Mapping[str, int]
    repeated: Collection[str] = ()
    """Names that several columns have, which matters only if one is read."""
    times: Sequence[str] = ()
    """The columns that hold times."""


@dataclasses.dataclass(frozen=True, slots=True)
class Row:
    header: Header
    line: int
    cells: Sequence[str]

    def __contains__(self, column: str) -> bool:
        return column in self.header.columns

    def __getitem__(self, column: str) -> str:
        header = self.header
        if column in header.repeated:
            raise UsageError(
                f"{header.source}, line {header.line}: two columns are named {column!r}."
            )
        index = header.columns[column]
        cell = self.cells[index] if index < len(self.cells) else ""
        if "\N{REPLACEMENT CHARACTER}" in cell:
            raise UsageError(f"{self}: not UTF-8. Save it as 'CSV UTF-8'.")
        return cell

    def __str__(self) -> str:
        return f"{self.header.source}, line {self.line}"

    def error(self, column: str, reason: str) -> UsageError:
        return UsageError(f"{self}, column {column}: {reason}")

    def warn(self, column: str, reason: str) -> None:
        warnings.warn(str(self.error(column, reason)), DataWarning, stacklevel=2)

    def expected(self, column: str, what: str) -> UsageError:
        found = repr(self[column][:40]) if self[column] else "an empty cell"
        return self.error(column, f"expected {what}, but found {found}.")

    def word(self, column: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", self[column]).casefold().split())

    def lacks(self, column: str) -> bool:
        return self.word(column) in MISSING

    def is_blank(self, columns: Sequence[str]) -> bool:
        """Whether it lacks them all. The last is an outcome, for which software may put 0."""
        *others, outcome = columns
        return all(map(self.lacks, others)) and (self.lacks(outcome) or self.number(outcome) == 0)

    def number(self, column: str) -> float:
        """NaN if the cell holds none."""
        return _number(self[column])

    def whole(self, column: str, below: float = _WHOLE_BELOW) -> int:
        number = self.number(column)
        if _GROUPED.fullmatch(self[column]) and number.is_integer():  # one, or a thousand?
            raise self.expected(column, "a whole number, with no separator or decimals")
        if not (0 <= number < below and number.is_integer()):
            limits = "" if below == _WHOLE_BELOW else f" from 0 to {below - 1}"
            raise self.expected(column, f"a whole number{limits}")
        return int(number)

    def choice(self, column: str, meanings: Mapping[str, Value], what: str) -> Value:
        word = self.word(column)
        if word not in meanings:
            raise self.expected(column, what)
        return meanings[word]

    def verdict(self, column: str) -> bool:
        number = self.number(column)
        return bool(number) if number in (0, 1) else self.choice(column, _VERDICTS, "1 or 0")

    def times(self) -> dict[str, float | str]:
        """Numbers where they read as such. `1,234` stays as it was typed, as it could be either."""
        found: dict[str, float | str] = {}
        for column in self.header.times:
            index = self.header.columns[column]
            cell = self.cells[index] if index < len(self.cells) else ""
            if cell.casefold() not in MISSING:
                number = math.nan if "," in cell and _GROUPED.fullmatch(cell) else _number(cell)
                found[column] = cell if math.isnan(number) else number
        return found


def _number(cell: str) -> float:
    if grouping := _THOUSANDS.fullmatch(cell):
        cell = cell.replace(grouping[1], "")
    try:
        return float(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def grouped(rows: Sequence[Row], column: str) -> dict[str, list[Row]]:
    """The rows under each label of an optional column, in the labels' order. Without it, "1"."""
    # Among numbered groups, a word is a fault and not a group of its own.
    numbered = any(row.number(column).is_integer() for row in rows if column in row)
    groups: dict[str, list[Row]] = {}
    for row in rows:
        if column not in row:
            label = "1"
        elif numbered:
            label = str(row.whole(column))
        elif not ((label := row.word(column)) and label.isprintable()):
            raise row.expected(column, "a number or a name")
        groups.setdefault(label, []).append(row)
    return {label: groups[label] for label in sorted(groups, key=lambda text: (len(text), text))}


def in_order(rows: Sequence[Row], column: str, grouping: str = "session") -> list[Row]:
    """Sorted by a column that counts them. A repeat is refused, and a gap brings a warning."""
    by_number: dict[int, Row] = {}
    for row in rows:
        earlier = by_number.setdefault(number := row.whole(column), row)
        if earlier is not row:
            hint = "" if grouping in row else f" Is a {grouping} column missing?"
            raise row.error(column, f"{column} {number} is also at {earlier}.{hint}")
    numbers = sorted(by_number)
    for before, number in itertools.pairwise(numbers):
        if number > before + 1:
            reason = f"{column} {number} follows {before}, so agents miss those between."
            by_number[number].warn(column, reason)
            break
    return [by_number[number] for number in numbers]


def rewards_of(rows: Sequence[Row]) -> list[float]:
    """1 or 0 for each row. A cell may be empty for no reward, unless others say 0."""
    given = [row.verdict("reward") if row["reward"] else None for row in rows]
    if None in given and False in given:
        raise rows[given.index(None)].expected("reward", "1 or 0, as in the other rows")
    if not any(each is not None for each in given):
        rows[0].warn("reward", "it is empty throughout this session, which is read as no reward.")
    return [float(bool(each)) for each in given]


def check_start(rows: Sequence[Row]) -> None:
    """A walk's first row is where it starts, and the others are its steps."""
    if len(rows) == 1:
        raise rows[0].error("step", "this session has a start and no move. Leave it out.")
    if not rows[0].lacks("reward") and rows[0].verdict("reward"):
        rows[0].warn("reward", "no move led to a session's first row, so agents miss its reward.")
