"""Panels that several figures share."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from aigym_agents.papers.schemas.experiments import Results, Series

LETTERS = "ABCDEFGHIJKLMNOP"
_COLOURS = {
    "Random": "0.5",
    "S-HAI K": "C0",
    "S-HAI L": "C1",
    "S-HAI-2C K": "C2",
    "S-HAI-2C L": "C3",
    "S-HAI K MoGL": "C4",
    "S-HAI L MoGL": "C6",
}


def _colours(results: Results) -> list[str]:
    others = iter(("C5", "C8"))
    return [_COLOURS.get(name) or next(others) for name in results]


def title(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", fontsize=10)


def reward_curves(axes: Axes, results: Results, heading: str, steps: int | None = None) -> None:
    for (name, series), colour in zip(results.items(), _colours(results), strict=True):
        curves = series.curves[:, 9:steps:10]
        at, mean = 10 * np.arange(1, curves.shape[1] + 1), curves.mean(axis=0)
        error = curves.std(axis=0, ddof=1) / np.sqrt(len(curves))
        axes.plot(at, mean, color=colour, label=name, linewidth=1.2)
        axes.fill_between(at, mean - error, mean + error, color=colour, alpha=0.2, linewidth=0)
    axes.set(xlabel="Step in the block", ylabel="Reward rate / optimum", ylim=(0, 1.08))
    axes.legend(fontsize=8, loc="lower right", bbox_to_anchor=(1, 0.26), ncols=2)
    title(axes, heading)


def boxes(
    axes: Axes, results: Results, measure: Callable[[Series], np.ndarray], heading: str
) -> None:
    drawn = axes.boxplot(
        [measure(series) for series in results.values()],
        patch_artist=True,
        medianprops={"color": "black"},
        flierprops={"markersize": 3},
    )
    for box, colour in zip(drawn["boxes"], _colours(results), strict=True):
        box.set_facecolor(colour)
    axes.set_xticklabels(results, rotation=35, ha="right", fontsize=8)
    title(axes, heading)


def groundings(axes: Axes, likelihoods: Sequence[np.ndarray], noun: str, heading: str) -> None:
    """Several (symbols, places) likelihoods, one under another, at their bound places alone."""
    names, rows = [], []
    for number, likelihood in enumerate(likelihoods, 1):
        for symbol in np.flatnonzero(likelihood.max(axis=1) > 0.2):
            names.append(f"{noun} {number}: {LETTERS[symbol]}")
            rows.append(likelihood[symbol])
    if rows:
        places = np.unique(np.argmax(rows, axis=1))
        axes.imshow(np.array(rows)[:, places], cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(range(len(places)), map(str, places), fontsize=8)
        axes.set_yticks(range(len(names)), names, fontsize=7)
    axes.set_xlabel("Place")
    title(axes, heading)
