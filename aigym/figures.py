"""Saves matplotlib figures in the formats that journals take."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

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


def legends_below(figure: Figure) -> None:
    """Moves each legend that lies on its panel to under the panel's labels, clear of the data."""
    for axes in figure.axes:
        legend = axes.get_legend()
        if legend is not None and legend.get_window_extent().overlaps(axes.bbox):
            depth = 72 * (axes.bbox.y0 - (axes.xaxis.get_tightbbox() or axes.bbox).y0) / figure.dpi
            legend.set_loc("upper center")
            below = offset_copy(axes.transAxes, figure, y=-depth, units="points")
            legend.set_bbox_to_anchor((0.5, 0), below)


@contextlib.contextmanager
def plain_text() -> Iterator[None]:
    """For figures with users' names: no $ starts a formula, and a missing letter is no fault."""
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield
