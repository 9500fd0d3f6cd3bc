"""Figure 1: the transitions learned at each level."""

import contextlib
import time

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aigym.errors import AgentError
from aigym.harness.job import Job
from aigym.tasks.lookup import get_task
from aigym_agents.papers.report import Report
from aigym_agents.papers.schemas.experiments import Results
from aigym_agents.papers.schemas.hai import task_graph
from aigym_agents.papers.schemas.plots import LETTERS, title
from aigym_agents.papers.schemas.truth import tiles_of
from aigym_agents.schemas.navigation import Map
from aigym_agents.schemas.schema import Schema
from aigym_agents.schemas.variants import SHAI_K


def add_colourings(report: Report) -> None:
    recovered, seconds, colourings = 0, [], report.sized(1, 20)
    for seed in report.seeds(20)[:colourings]:
        task, started = get_task("abcd").with_settings(layout_seed=seed), time.process_time()
        with contextlib.suppress(AgentError):  # it found no map
            recovered += (
                tiles_of(Job(SHAI_K, task).agent.map.graph, task.world().layout) is not None
            )
        seconds.append(time.process_time() - started)
    report.claim(
        "Level 1 recovers the map from colours (figure 1d)",
        "105 places, by EM and Viterbi training",
        f"isomorphic for {recovered} of {colourings} colourings, with merging and splitting "
        f"added; median {np.median(seconds):.1f} CPU-seconds",
        # At best partly, as the paper's own method is not what recovers it.
        "partly" if recovered >= 0.95 * colourings else "not reproduced",
    )


def add_to(report: Report, abcd: Results, abcb: Results) -> None:
    plain, cloned = abcd["S-HAI K"].agent.goals.schema, abcb["S-HAI-2C K"].agent.goals.schema
    graph = task_graph(abcd["Random"].rewarded_places[:2], restarts=10)
    per_block = Schema.of(graph, np.ones(len(graph)))
    if report.illustrated:
        places = graph.labels.astype(str).tolist()
        _add_figure(report, abcd["S-HAI K"].agent.map, plain, per_block, cloned, places)
    for subject, schema, published in (
        ("The ABCD schema is one cycle (figure 1e)", plain, "ABCD"),
        ("Two clones tell the two visits to B apart (figure 1g)", cloned, "ABCB"),
    ):
        loops = _loops(schema)
        names = ["".join(LETTERS[symbol] for symbol in schema.symbols[loop]) for loop in loops]
        report.claim(subject, published, ", ".join(names), names == [published])
    lengths = [len(loop) for loop in _loops(per_block)]
    report.claim(
        "HAI-2 learns a cycle for each block (figure 1f)",
        "cycles of 4 and 4",
        f"cycles of {' and '.join(map(str, lengths))}",
        lengths == [4, 4],
    )


def _add_figure(
    report: Report, map: Map, plain: Schema, per_block: Schema, cloned: Schema, places: list[str]
) -> None:
    figure = Figure((13, 3.6), layout="constrained")
    axes = figure.subplots(1, 4)
    _draw_map(axes[0], map)
    _draw_schema(axes[1], plain, LETTERS, "e  S-HAI K on ABCD")
    _draw_schema(axes[2], per_block, places, "f  HAI-2, over places")
    _draw_schema(axes[3], cloned, LETTERS, "g  S-HAI-2C K on ABCB")
    report.figure(
        "figure-1",
        figure,
        "Figure 1d–g. The learned map, laid out by dead reckoning and coloured by what each state "
        "emits, and the transitions learned at level 2.",
    )


def _loops(schema: Schema) -> list[list[int]]:
    """The cycles that the likeliest transitions form, each from its lowest state."""
    following, loops = schema.counts.argmax(axis=1).tolist(), []
    for first in range(len(following)):
        loop = [first]
        while following[loop[-1]] not in loop:
            loop.append(following[loop[-1]])
        if following[loop[-1]] == first == min(loop):
            loops.append(loop)
    return loops


def _draw_map(axes: Axes, map: Map) -> None:
    rows, columns = map.coordinates.T
    for place, successors in enumerate(map.successors):
        for ahead in successors:
            if ahead > place:
                axes.plot(columns[[place, ahead]], -rows[[place, ahead]], "0.6", zorder=0)
    axes.scatter(columns, -rows, 60, map.colours, cmap="tab10", vmin=0, vmax=10)
    axes.set_aspect("equal")
    axes.set_axis_off()
    title(axes, f"d  Level 1: {map.size} states")


def _draw_schema(axes: Axes, schema: Schema, names: str | list[str], heading: str) -> None:
    states = np.arange(len(schema.symbols))
    order = list(dict.fromkeys([state for loop in _loops(schema) for state in loop] + [*states]))
    primes = states - np.searchsorted(schema.symbols, schema.symbols)
    labels = [names[schema.symbols[state]] + "′" * primes[state] for state in order]
    axes.imshow(schema.transitions[np.ix_(order, order)], cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(states, labels, fontsize=8)
    axes.set_yticks(states, labels, fontsize=8)
    axes.set(xlabel="To", ylabel="From")
    title(axes, heading)
