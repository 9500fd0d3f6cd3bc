"""The annotated run and the ablations."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from aigym.harness.job import Job
from aigym.harness.storage.statistics import half_width
from aigym.harness.watch import film


def run_figure(job: Job, seed: int) -> Figure:
    episode, moments = film(job, seed, job.briefing.horizon + 1)
    figure = Figure(figsize=(10, 5.4), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(1, 2.7))[0]
    world, belief = left.subplots(2)
    world.imshow(moments[-1].world())
    shades = colormaps["Blues"].with_extremes(bad="#3a4050")
    belief.imshow(moments[-1].beliefs["hazard"], cmap=shades, vmin=0, vmax=1)
    world.set(title="World", xticks=[], yticks=[])
    belief.set(title="Hazard belief", xticks=[], yticks=[])

    battery, *stacks = right.subplots(3, sharex=True)
    states, steps = episode.states, np.arange(len(moments))
    battery.plot(steps, states["battery"], color="0.3")
    goals, hits = np.flatnonzero(np.diff(states["goals"])) + 1, np.flatnonzero(states["hit"])
    battery.plot(goals, states["battery"][goals], "o", color="goldenrod", label="goal")
    battery.plot(hits, states["battery"][hits], "X", color="crimson", label="hit")
    battery.set(ylabel="Battery", ylim=(0, None), xlim=(0, steps[-1]))
    for axes, name in zip(stacks, ("mode", "voice weights"), strict=True):
        history = np.transpose([moment.beliefs[name] for moment in moments])
        axes.stackplot(steps, history, labels=job.agent.belief_labels[name])
        axes.set(ylabel=name.capitalize(), ylim=(0, 1))
    stacks[-1].set_xlabel("Step")
    for axes in (battery, *stacks):
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, reverse=True)
    return figure


def ablation_figure(changes: Mapping[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(7.4, 4.2), layout="constrained")
    axes = figure.subplots()
    means = [change.mean() for change in changes.values()]
    widths = [half_width(change) for change in changes.values()]
    axes.axvline(0, color="0.7")
    axes.errorbar(means, list(changes), xerr=widths, fmt="o", capsize=3)
    axes.invert_yaxis()
    axes.set_xlabel("Change in return, with its 95% interval")
    return figure
