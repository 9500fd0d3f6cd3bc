"""A board's three charts, laid out for `chart.svg`.

Across the plot, places are shares of its width, so that it can stretch while its text keeps one
size. Down it, they are pixels. Each agent is named in the margin, so there is no legend.
"""

import colorsys
import dataclasses
import math
import textwrap
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from aigym.roster import AGENTS, YARDSTICKS, family
from aigym_leaderboard.crossover import Crossover
from aigym_leaderboard.formats import count, duration
from aigym_leaderboard.ranking import Board

_LEAST_HEIGHT, _LINE_HEIGHT, _LINE_LENGTH, _LETTER_WIDTH = 300, 16, 18, 6.6
_BINS = 10
_HUES = {
    "inference": (150, 225),
    "model-based": (235, 275),
    "rl": (-12, 48),
    "control": (60, 90),
    "other": (290, 330),
}
_BUILT_IN = [*YARDSTICKS, *AGENTS]


class Trace(NamedTuple):
    agent: str
    x: Any
    y: Any
    dashed: bool = False
    dot: float | None = None
    """The height of a mark at its last x, where the line to its name then starts."""


class Series(NamedTuple):
    trace: Trace
    """In the plot's own places."""
    label: list[str]
    label_top: float
    colours: tuple[str, str]


@dataclasses.dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    axes: tuple[str, str]
    ticks: tuple[dict[float, str], dict[float, str]]
    height: int
    series: list[Series]
    line_height = _LINE_HEIGHT

    @property
    def margin(self) -> int:
        """The width that the names need."""
        longest = max(len(line) for each in self.series for line in each.label)
        return round(20 + _LETTER_WIDTH * longest)


def charts(board: Board, crossover: Crossover | None) -> dict[str, Chart]:
    """Those of `episode`, `compute` and `crossover` that the board has the data for."""
    drawn = {"episode": _within_episode(board)}
    if board.example.scored:
        drawn["compute"] = _against_compute(board)
    if crossover:
        drawn["crossover"] = _against_training(crossover)
    return drawn


def colours(agent: str) -> tuple[str, str]:
    """On a light page and on a dark one. They depend on the agent's name and family alone."""
    number = _BUILT_IN.index(agent) if agent in _BUILT_IN else zlib.crc32(agent.encode())
    low, high = _HUES.get(family(agent), (220, 220))
    hue = (low + (high - low) * (number * 0.618 % 1)) / 360 % 1
    saturation, shade = 0.8 if family(agent) in _HUES else 0.1, 0.05 * (number % 3)
    shine = 0.12 * (0.08 < hue < 0.55)  # yellow to cyan look lighter than they are
    light, dark = (
        bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, saturation)).hex()
        for lightness in (0.42 - shine - shade, 0.78 - shine - shade)
    )
    return f"#{light}", f"#{dark}"


def _within_episode(board: Board) -> Chart:
    traces = []
    for agent, result in board.results.items():
        # A rate would favour agents whose episodes take fewer steps. These add up to the return.
        earned = np.cumsum([0, *result.curve]) * result.lengths.mean() / len(result.curve)
        edges = np.linspace(0, 1, _BINS + 1)
        rewards = np.diff(np.interp(edges, np.linspace(0, 1, len(earned)), earned))
        traces.append(Trace(agent, edges[1:] - 0.5 / _BINS, rewards, agent in YARDSTICKS))
    caption = (
        "Each episode starts on a new problem. Tenths count trials, where a task has them, and an "
        "agent's ten points add up to its mean return over all the episodes that it played."
    )
    axes = "Share of the episode", "Reward in each tenth"
    ticks = {float(x): f"{x:.0%}" for x in np.linspace(0, 1, 5)}
    return _laid_out("Learning within an episode", caption, axes, ticks, traces)


def _against_compute(board: Board) -> Chart:
    traces = [
        Trace(agent, np.log10([result.seconds_per_step] * 2), result.interval, dot=result.score)
        for agent, result in board.results.items()
    ]
    caption = (
        "Bars are 95% intervals. Times include the environment and leave out training. They are "
        "comparable only when taken on one machine. The RL baselines play 100 episodes at once."
    )
    scores = [0, 1, *(result.score for result in board.results.values())]
    axes, ticks = ("Time a step", "Score"), _decades(traces, duration)
    return _laid_out("Score against compute", caption, axes, ticks, traces, scores)


def _against_training(crossover: Crossover) -> Chart:
    traces = [
        Trace(learner.name, np.log10(learner.steps), learner.scores, dot=learner.scores[-1])
        for learner in crossover.learners
    ]
    ticks = _decades(traces, count)
    across = [min(ticks), max(ticks)]
    traces += [Trace(each.agent, across, [each.score] * 2, True) for each in crossover.targets]
    caption = (
        "Curves are the learners' own training returns, averaged over runs. Each ends on its "
        "measured score. Dashed lines are the scores of the other agents."
    )
    return _laid_out("Score against training", caption, ("Training steps", "Score"), ticks, traces)


def _decades(traces: Sequence[Trace], spell: Callable[[float], str]) -> dict[float, str]:
    powers = np.concatenate([trace.x for trace in traces])
    first = math.floor(powers.min())
    return {p: spell(10.0**p) for p in range(first, max(math.ceil(powers.max()), first + 1) + 1)}


def _round_numbers(low: float, high: float) -> np.ndarray:
    """Up to nine, evenly spaced, that reach past both ends."""
    span = (high - low) or 1
    decade = 10.0 ** math.floor(math.log10(span / 7))
    step = next(decade * each for each in (1, 2, 5, 10) if span / (decade * each) <= 7)
    first = math.floor(low / step + 0.1)
    return step * np.arange(first, max(math.ceil(high / step - 0.1), first + 1) + 1)


def _laid_out(
    title: str,
    caption: str,
    axes: tuple[str, str],
    x_ticks: dict[float, str],
    traces: Sequence[Trace],
    shown: Sequence[float] = (),
) -> Chart:
    """The vertical axis covers `shown` or, by default, every trace."""
    values = shown or np.concatenate([trace.y for trace in traces])
    y_ticks = _round_numbers(min(values), max(values))
    traces = sorted(traces, key=lambda trace: -(trace.y[-1] if trace.dot is None else trace.dot))
    labels = [textwrap.wrap(trace.agent, _LINE_LENGTH) or [""] for trace in traces]
    sizes = _LINE_HEIGHT * np.array([len(label) for label in labels])
    height = max(_LEAST_HEIGHT, int(sizes.sum()))

    def across(x: Any) -> Any:
        return np.interp(x, [min(x_ticks), max(x_ticks)], [0, 1])

    def down(y: Any) -> Any:
        return np.interp(y, y_ticks[[0, -1]], [height, 0]).round(1)

    placed = [
        Trace(agent, across(x), down(y), dashed, None if dot is None else down(dot))
        for agent, x, y, dashed, dot in traces
    ]
    ends = np.array([trace.y[-1] if trace.dot is None else trace.dot for trace in placed])
    tops = _apart(ends - _LINE_HEIGHT / 2, sizes, height)
    series = list(map(Series, placed, labels, tops, (colours(trace.agent) for trace in traces)))
    ticks = {across(x): text for x, text in x_ticks.items()}, {down(y): f"{y:zg}" for y in y_ticks}
    return Chart(title, caption, axes, ticks, height, series)


def _apart(tops: np.ndarray, sizes: np.ndarray, height: int) -> np.ndarray:
    """Moves labels, which are in order, until none overlaps another or leaves the plot."""
    above = sizes.cumsum() - sizes
    pushed_down = np.maximum.accumulate(tops - above)
    pushed_up = np.minimum.accumulate((tops - above)[::-1])[::-1]
    return ((pushed_down + pushed_up) / 2).clip(0, height - sizes.sum()).round(1) + above
