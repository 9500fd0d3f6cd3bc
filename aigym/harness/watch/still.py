"""One moment of an episode as a figure for print: the world, and a panel for each belief."""

import math
import textwrap
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aigym.figures import plain_text, save_figure
from aigym.harness.watch.panels import Captions, Moment

_COLUMNS = 3


def save_still(title: str, moment: Moment, captions: Captions, path: Path) -> None:
    beliefs = {name: values for name, values in moment.beliefs.items() if values.size}
    columns, rows = min(1 + len(beliefs), _COLUMNS), math.ceil((1 + len(beliefs)) / _COLUMNS)
    with plain_text():
        figure = Figure((3.8 * columns, 0.4 + 3.1 * rows), layout="constrained")
        figure.suptitle(f"{title}, return {round(moment.earned, 1):g}", wrap=True)
        world = figure.add_subplot(rows, columns, 1)
        world.imshow(moment.world(), interpolation="none")
        world.set_axis_off()
        for place, (name, values) in enumerate(beliefs.items(), 2):
            axes = figure.add_subplot(rows, columns, place)
            axes.set_title(textwrap.shorten(name, 40, placeholder="…"), fontsize="medium")
            finite = np.where(abs(values) < 1e100, values, np.nan)
            draw = _bars if values.ndim == 1 else _heat_map
            draw(axes, finite, name, moment.shapes[name], captions)
        save_figure(figure, path)


def _bars(axes: Axes, values: np.ndarray, name: str, _: object, captions: Captions) -> None:
    labels = captions.labels.get(name, ())
    axes.barh(range(len(values)), values)
    axes.set_yticks(range(len(values)), [*labels, *range(len(labels), len(values))][: len(values)])
    axes.set(xlabel="value", ylim=(len(values) - 0.5, -0.5))


def _heat_map(
    axes: Axes, values: np.ndarray, name: str, shape: tuple[int, ...], captions: Captions
) -> None:
    rows, columns = shape if len(shape) == 2 else values.shape
    edges = np.linspace(0, columns, values.shape[1] + 1), np.linspace(0, rows, len(values) + 1)
    low, high = np.nanmin(values, initial=0), np.nanmax(values, initial=0)
    cells = axes.pcolormesh(edges[0] - 0.5, edges[1] - 0.5, values, cmap="Blues", vmin=low)
    axes.figure.colorbar(cells, ax=axes, label="value", shrink=0.8)
    axes.invert_yaxis()
    if len(shape) == 1:
        axes.set(xticks=[], yticks=[], xlabel="in reading order")
        for (row, column), label in captions.in_cells(name, shape, values):
            ink = "white" if values[row, column] > 0.4 * low + 0.6 * high else "black"
            axes.text(column, row, label, color=ink, ha="center", va="center", fontsize="small")
        return
    down, across = captions.axes_of(name)
    axes.set(xlabel=across, ylabel=down)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
