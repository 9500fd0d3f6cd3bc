"""Users' text in CSV cells, which a spreadsheet must not run as a formula."""

import re

_FORMULA = r"['\s]*[=+\-@]"


def as_cell(text: str) -> str:
    return f"'{text}" if re.match(_FORMULA, text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell
