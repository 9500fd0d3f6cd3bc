"""Saves matplotlib figures in the formats that journals take."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from aigym.errors import unknown

FORMATS = ("png", "svg", "pdf")


def checked_format(name: str) -> str:
    if name.lower() not in FORMATS:
        raise unknown("format for figures", name, FORMATS)
    return name.lower()


def save_figure(figure: Figure, path: Path) -> None:
    """In the format of the suffix. Text stays editable, in fonts that publishers accept."""
    with matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):
        figure.savefig(path, dpi=150)


@contextlib.contextmanager
def plain_text() -> Iterator[None]:
    """For figures with users' names: no $ starts a formula, and a missing letter is no fault."""
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield
