"""Results as a tidy CSV table, and users' text in cells, which must not run as a formula."""

import csv
import re
from collections.abc import Sequence
from typing import Any, TextIO

from aigym.harness.storage.result import Result

_FORMULA = r"['\s]*[=+\-@]"


def as_cell(text: str) -> str:
    return f"'{text}" if re.match(_FORMULA, text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def write_csv(results: Sequence[Result], file: TextIO) -> None:
    """A row for each episode of each run. A metric that an episode leaves undefined is empty."""
    columns = list(dict.fromkeys(name for result in results for name in next(result.episodes())))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    for result in results:
        writer.writerows([_inert(row.get(name)) for name in columns] for row in result.episodes())


def _inert(value: Any) -> Any:
    return as_cell(value) if isinstance(value, str) else value
