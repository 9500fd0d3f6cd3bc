"""A board's three charts, as SVG. Each labels its agents in the margin, and needs no legend."""

import io
import itertools
import warnings
from collections.abc import Mapping
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aigym.roster import family
from aigym_leaderboard.crossover import Crossover
from aigym_leaderboard.ranking import Board
from aigym_leaderboard.tables import count, duration

MAX_AGENTS = 20
_LABEL_LENGTH = 15
_INK, _FAINT = "#212530", "#e4e1d8"
_PALETTES = {
    "yardstick": ("#212530", "#5c6272", "#858a96"),
    "control": ("#6b6a2f", "#8a7f6a"),
    "inference": ("#0b6e75", "#1d8f5f", "#0f8fb5", "#3d7a1f", "#134e4a", "#5a9a2e", "#2a9d9f"),
    "model-based": ("#2563c9", "#5446b8", "#16407f", "#4f86d9", "#7a6fd0", "#33308a", "#46679b"),
    "rl": (
        "#c8481c",
        "#b57a00",
        "#9c2f2f",
        "#d9730d",
        "#7d5a2b",
        "#d14b5c",
        "#e0592a",
        "#8a4a00",
        "#b3365f",
        "#a86f4c",
    ),
    "other": ("#b01e96", "#7d22c3", "#d6337a"),
}
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "aigym",
    "text.parse_math": False,
    "font.size": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#a9a69c",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": _FAINT,
    "grid.linewidth": 0.6,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color"), _INK),
}


def charts(board: Board, crossover: Crossover | None) -> dict[str, str]:
    """Those of `episode`, `compute` and `crossover` that the board has the data for."""
    palettes = {name: itertools.cycle(colours) for name, colours in _PALETTES.items()}
    # On a crowded board, the leaders and the yardsticks.
    shown = sorted(board.results, key=lambda agent: family(agent) != "yardstick")[:MAX_AGENTS]
    colours = {agent: next(palettes[family(agent)]) for agent in shown}
    with matplotlib.rc_context({**matplotlib.rcParamsDefault, **_STYLE}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser sets the text, in its own fonts
        drawn = {"episode": _within_episode(board, colours)}
        if board.example.scored:
            drawn["compute"] = _against_compute(board, colours)
        if crossover:
            drawn["crossover"] = _against_training(crossover, colours)
    return drawn


def _within_episode(board: Board, colours: Mapping[str, str]) -> str:
    axes = _axes("Share of the episode", "Reward in each tenth")
    ends = {}
    for agent, colour in colours.items():
        result = board.results[agent]
        # A rate would favour agents whose episodes take fewer steps. These add up to the return.
        curve = np.array(result.curve) * result.lengths.mean() / 10
        # Tasks that pay on a fixed beat would show that beat, and hide the learning.
        parts = np.array_split(np.arange(len(curve)), min(10, len(curve)))
        shares = [(part.mean() + 0.5) / len(curve) for part in parts]
        rewards = [curve[part].mean() for part in parts]
        axes.plot(shares, rewards, color=colour, linestyle=_line(agent), linewidth=1.6)
        ends[agent] = shares[-1], rewards[-1]
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    return _finish(axes, ends, colours)


def _against_compute(board: Board, colours: Mapping[str, str]) -> str:
    axes = _axes("Time a step, with the environment's", "Score")
    points = {}
    for agent, colour in colours.items():
        result = board.results[agent]
        points[agent] = x, y = result.seconds_per_step, result.score
        axes.plot([x, x], result.interval, color=colour, linewidth=1.2, scaley=False)
        axes.plot(x, y, "o", color=colour, markersize=6)
    times, scores = np.array(list(points.values())).T
    axes.set_ylim(min(0, scores.min()) - 0.05, max(1, scores.max()) + 0.05)
    _log_axis(axes, times.min(), times.max(), ticker.FuncFormatter(lambda x, _: duration(x)))
    return _finish(axes, points, colours)


def _against_training(crossover: Crossover, colours: Mapping[str, str]) -> str:
    axes = _axes("Training steps", "Score")
    steps = np.concatenate([learner.steps for learner in crossover.learners])
    _log_axis(axes, steps.min(), steps.max(), ticker.FuncFormatter(lambda x, _: count(x)))
    ends = {}
    for agent, score in crossover.targets.items():
        if agent in colours:
            axes.axhline(score, color=colours[agent], linestyle="--", linewidth=1)
            ends[agent] = axes.get_xlim()[1], score
    for learner in crossover.learners:
        if learner.name in colours:
            line = learner.steps, learner.scores, "o-"
            axes.plot(*line, color=colours[learner.name], markevery=[-1], markersize=5)
            ends[learner.name] = learner.steps[-1], learner.scores[-1]
    axes.update_datalim([(steps.max(), 0), (steps.max(), 1)])
    axes.autoscale(axis="y")
    return _finish(axes, ends, colours)


def _line(agent: str) -> str:
    return "--" if family(agent) == "yardstick" else "-"


def _axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(5.4, 4.2)).add_axes((0.125, 0.115, 0.59, 0.865))
    # Placing the labels ourselves spares matplotlib from measuring every tick.
    axes.set_xlabel(x_label)
    axes.set_ylabel(y_label)
    axes.xaxis.set_label_coords(0.5, -0.08)
    axes.yaxis.set_label_coords(-0.155, 0.5)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    return axes


def _log_axis(axes: Axes, low: float, high: float, formatter: ticker.Formatter) -> None:
    axes.set_xscale("log")
    axes.set_xlim(10 ** np.floor(np.log10(low)), max(2 * high, 10 ** np.ceil(np.log10(low * 1.01))))
    axes.xaxis.set_major_formatter(formatter)
    axes.xaxis.set_minor_locator(ticker.NullLocator())


def _finish(axes: Axes, ends: Mapping[str, tuple[float, float]], colours: Mapping[str, str]) -> str:
    """Leads a faint line from each agent's last point to its name."""
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    agents = sorted(ends, key=lambda agent: ends[agent][1])
    to_axes = axes.transData + axes.transAxes.inverted()
    points = [to_axes.transform(ends[agent]) for agent in agents]
    heights = _spread(np.array([y for _, y in points]), gap=0.048)
    for agent, (x, y), height in zip(agents, points, heights, strict=True):
        style: dict[str, Any] = {
            "color": colours[agent],
            "transform": axes.transAxes,
            "clip_on": False,
        }
        axes.plot([x, 1, 1.05], [y, y, height], linewidth=0.6, alpha=0.4, **style)
        axes.text(1.06, height, _shortened(agent), va="center", **style)
    svg = io.StringIO()
    cast(Figure, axes.figure).savefig(svg, format="svg", transparent=True, metadata={"Date": None})
    return svg.getvalue()


def _shortened(agent: str) -> str:
    if len(agent) <= _LABEL_LENGTH:
        return agent
    return "…" + agent[max(agent.rfind(":"), len(agent) - _LABEL_LENGTH + 3) :]


def _spread(heights: np.ndarray, gap: float) -> np.ndarray:
    """Moves rising heights at least `gap` apart, within 0 to 1."""
    room = gap * np.arange(len(heights))
    pushed_up = np.maximum.accumulate(heights - room)
    pushed_down = np.minimum.accumulate((heights - room)[::-1])[::-1]
    return ((pushed_up + pushed_down) / 2).clip(gap / 2, 1 - gap * (len(heights) - 1)) + room
