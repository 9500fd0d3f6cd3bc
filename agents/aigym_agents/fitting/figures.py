"""A fit as figures, after the thesis' figures 5.10 to 5.13."""

import textwrap
import warnings
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aigym_agents.fitting.result import Fit

_NAMED_SUBJECTS = 80
_LABEL_LENGTH = 26
_PANELS = 8
_MARKERS = "os^Dv<>P"


def _subject_panels(fit: Fit, panels: int) -> tuple[Figure, list[Axes]]:
    """Panels side by side, with a row for each subject."""
    count = len(fit.subjects)
    size = 4 + 2.6 * panels, 1.8 + 0.17 * min(count, _NAMED_SUBJECTS)
    figure = Figure(size, layout="constrained")
    axes = list(figure.subplots(1, panels, sharex=True, sharey=True, squeeze=False)[0])
    axes[0].set_ylim(count - 0.5, -0.5)
    if count <= _NAMED_SUBJECTS:
        axes[0].set_yticks(range(count), [_short(s.name) for s in fit.subjects], fontsize=8)
    for each in axes:
        each.grid(axis="y", alpha=0.3)
    return figure, axes


def _short(name: str) -> str:
    return name if len(name) <= _LABEL_LENGTH else name[: _LABEL_LENGTH - 1] + "…"


def evidence_figure(fit: Fit) -> Figure:
    figure, (axes,) = _subject_panels(fit, 1)
    gains = fit.log_evidence - [[subject.chance] for subject in fit.subjects]
    marks = [
        axes.plot(gain, range(len(gain)), _MARKERS[n % len(_MARKERS)], fillstyle="none")[0]
        for n, gain in enumerate(gains.T)
    ]
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.set_xlabel("log evidence above random choice (nats)")
    figure.legend(marks, map(_short, fit.agents), loc="outside upper center", ncols=3)
    return figure


def groups_figure(fit: Fit) -> Figure:
    height = 0.6 + len(fit.groups) * (0.6 + 0.3 * len(fit.agents))
    figure = Figure((8, height), layout="constrained")
    rows = figure.subplots(len(fit.groups), 2, sharex="col", sharey=True, squeeze=False)
    places = np.arange(len(fit.agents))
    colours = [f"C{place}" for place in places]
    for (pooled, protected), (name, group) in zip(rows, fit.groups.items(), strict=True):
        pooled.bar_label(pooled.barh(places, group.log_bayes_factors, color=colours), fmt="%.1f ")
        bars = protected.barh(places, group.selection.protected, color=colours)
        protected.bar_label(bars, fmt=" %.3f")
        pooled.set_title(f"{name} ({group.size})", loc="left")
        pooled.set_yticks(places, list(map(_short, fit.agents)))
        pooled.use_sticky_edges = False
        pooled.margins(x=0.2)
    pooled.set(xlabel="pooled log Bayes factor against the best", ylim=(len(places) - 0.5, -0.5))
    protected.set(xlabel="protected exceedance probability", xlim=(0, 1.2))
    protected.set_xticks(np.linspace(0, 1, 5))
    return figure


def adoptions_figure(fit: Fit) -> Figure:
    found = [
        (row, agent, adoption)
        for row, subject in enumerate(fit.subjects)
        for agent, adoptions in subject.adoptions.items()
        for adoption in adoptions
    ]
    panels = sorted({(agent, adoption.block) for _, agent, adoption in found})[:_PANELS]
    figure, axes = _subject_panels(fit, max(len(panels), 1))
    for (agent, block), each in zip(panels, axes, strict=False):
        shown = [(row, a) for row, by, a in found if (by, a.block) == (agent, block)]
        each.plot([a.trial for _, a in shown], [row for row, _ in shown], "o", markersize=4)
        each.set_title(textwrap.fill(f"{_short(agent)}, block {_short(block)}", 24))
        each.set_xlabel(fit.trial_noun)
        each.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        each.margins(x=0.15)
        if len(shown) <= min(len(fit.subjects), _NAMED_SUBJECTS):
            for row, adoption in shown:
                label = f"  {_short(adoption.hypothesis)}"
                each.text(adoption.trial, row, label, fontsize=7, va="center")
    figure.suptitle("When each hypothesis was adopted" if found else "No hypothesis was adopted")
    return figure


FIGURES = {
    "evidence.png": evidence_figure,
    "groups.png": groups_figure,
    "adoptions.png": adoptions_figure,
}


def save_figures(fit: Fit, folder: Path) -> None:
    # Names are text: no $ starts a formula, and a letter that the font lacks is no fault.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, draw in FIGURES.items():
            draw(fit).savefig(folder / name, dpi=110)
