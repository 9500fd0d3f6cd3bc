"""Fits and recoveries as figures. The first three follow the thesis' figures 5.10 to 5.13."""

import collections
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from aigym_agents.fitting.laplace import Estimate
from aigym_agents.fitting.parameters import Parameter
from aigym_agents.fitting.recovery import Recovery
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
    axes[0].set_ylabel("subject")
    if count <= _NAMED_SUBJECTS:
        axes[0].set_yticks(range(count), [_short(s.name) for s in fit.subjects], fontsize=8)
    else:
        axes[0].yaxis.set_major_formatter(lambda row, _: f"{row + 1:g}")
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
    for row, subject in enumerate(fit.subjects):
        for gain, found in zip(gains[row], subject.posteriors.values(), strict=True):
            if found.trouble:
                axes.text(gain, row, "  ?", color="red", va="center")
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
        doubt = f", with {sum(group.unconverged)} unconverged fits" * any(group.unconverged)
        pooled.set_title(f"{name} ({group.size}){doubt}", loc="left")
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


def _parameter_panels(rows: dict[str, int]) -> tuple[Figure, list[Axes]]:
    """A row of panels for each agent, with as many as it has parameters."""
    widest = max(rows.values())
    figure = Figure((max(3 * widest, 5), 0.5 + 2.5 * len(rows)), layout="constrained")
    panels = []
    for row, (agent, count) in enumerate(rows.items()):
        panels += [
            figure.add_subplot(len(rows), widest, row * widest + n + 1) for n in range(count)
        ]
        panels[-count].set_title(_short(agent), loc="left")
    return figure, panels


def _draw_estimates(axes: Axes, at: Any, estimates: list[Estimate], parameter: Parameter) -> None:
    values, low, high, identified = map(np.array, zip(*estimates, strict=True))
    axes.vlines(at, low, high, color="C0", linewidth=0.7, alpha=0.6)
    axes.scatter(at, values, 14, np.where(identified, "C0", "white"), edgecolors="C0", zorder=2)
    if parameter.scale != "linear" and parameter.limits[0] >= 0 and not parameter.whole:
        axes.set_yscale("log")
        _plain_numbers(axes.yaxis)


def _plain_numbers(axis: Axis) -> None:
    """For a log axis, whose own labels are formulas."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
    if high < 4 * low:
        axis.set_major_locator(MaxNLocator(4))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def _explain_estimates(figure: Figure) -> None:
    marks = [Line2D([], [], color="C0", marker="o", mfc=fill, lw=0.7) for fill in ("C0", "white")]
    labels = "estimate and 95% interval", "not identified"
    figure.legend(marks, labels, loc="outside upper center", ncols=2)


def parameters_figure(fit: Fit) -> Figure:
    figure, panels = _parameter_panels({n: len(m.parameters) for n, m in fit.models.items()})
    shown = [(agent, each) for agent, model in fit.models.items() for each in model.parameters]
    for axes, (agent, parameter) in zip(panels, shown, strict=True):
        found = [subject.posteriors[agent].estimates[parameter.name] for subject in fit.subjects]
        _draw_estimates(axes, np.arange(1, len(found) + 1), found, parameter)
        axes.set(xlabel="subject", ylabel=_short(parameter.name), xlim=(0.3, len(found) + 0.7))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    _explain_estimates(figure)
    return figure


def predictive_figure(fit: Fit) -> Figure:
    figure = Figure((6.4, 4.4), layout="constrained")
    axes, (observed, predicted) = figure.subplots(), fit.learning_curves
    trials, mean, half_width = observed
    marks: list[Any] = [axes.errorbar(trials, mean, half_width, fmt="ko", markersize=4, zorder=3)]
    for trials, mean, half_width in predicted.values():
        marks += axes.plot(trials, mean, marker=".")
        colour = marks[-1].get_color()
        axes.fill_between(trials, mean - half_width, mean + half_width, color=colour, alpha=0.15)
    axes.set(xlabel=f"{fit.trial_noun} of the block", ylabel=f"mean reward a {fit.trial_noun}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    labels = ["subjects", *(f"simulated {_short(agent)}" for agent in predicted)]
    figure.legend(marks, labels, loc="outside upper center", ncols=2)
    return figure


def confusion_figure(recovery: Recovery) -> Figure:
    names = list(map(_short, recovery.fits))
    figure = Figure((4.5 + 1.3 * len(names), 2.2 + 0.6 * len(names)), layout="constrained")
    titles = "share of subjects fitted best", "protected exceedance probability"
    matrices = recovery.confusion, recovery.protected
    for axes, title, matrix in zip(figure.subplots(1, 2), titles, matrices, strict=True):
        axes.pcolormesh(matrix, cmap="Blues", vmin=0, vmax=1)
        for (row, column), value in np.ndenumerate(matrix):
            ink = "white" if value > 0.6 else "black"
            axes.text(column + 0.5, row + 0.5, f"{value:.2f}", color=ink, ha="center", va="center")
        axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=30, ha="right")
        axes.set_yticks(np.arange(len(names)) + 0.5, names)
        axes.set(title=title, xlabel="fitted agent", ylabel="simulated from", ylim=(len(names), 0))
    return figure


def recovered_figure(recovery: Recovery) -> Figure:
    counts = collections.Counter(each.agent for each in recovery.parameters)
    figure, panels = _parameter_panels(counts)
    for axes, (_, parameter, true, estimates) in zip(panels, recovery.parameters, strict=True):
        _draw_estimates(axes, true, estimates, parameter)
        axes.plot(sorted(true), sorted(true), color="grey", linewidth=0.8)
        if axes.get_yscale() == "log":
            axes.set_xscale("log")
            _plain_numbers(axes.xaxis)
        axes.set(xlabel=f"true {_short(parameter.name)}", ylabel=f"fitted {_short(parameter.name)}")
    _explain_estimates(figure)
    return figure


OF_FIT = {
    "evidence": evidence_figure,
    "groups": groups_figure,
    "adoptions": adoptions_figure,
    "parameters": parameters_figure,
    "predictive": predictive_figure,
}
OF_RECOVERY = {"confusion": confusion_figure, "recovered": recovered_figure}
