"""Chapter 3: navigation, local search and their simulated neural responses."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from aigym.envs.geocaching.settings import CELLS, FORMS, SIDE, START
from aigym.harness.job import Job
from aigym.tasks.episode import Episode
from aigym.tasks.lookup import get_task
from aigym_agents.engine.neural import simulate_responses
from aigym_agents.papers.report import Report, effect, mean_and_interval
from aigym_agents.papers.structure.experiments import job
from aigym_agents.papers.structure.responses import draw_responses
from aigym_agents.structure.geocaching import AIF, AIF_PL

_DOUBT = 0.1
_TARGETS = (54, 27)
_LONGEST_ROUTE = 14
_LEAST_POINTS = 20
"""The least rise in the percentage of moves to new ground that would look like figure 3.2b."""


def add_to(report: Report) -> None:
    task, played = get_task("geocaching"), report.seeds(report.sized(3, 100))
    navigation, search = (task.with_settings(**FORMS[name]) for name in ("navigation", "search"))
    navigator = job(AIF_PL, navigation.with_settings(steps=_LONGEST_ROUTE))
    direct = sum(_went_straight(navigator.play(seed)) for seed in played)
    report.claim(
        "Preferences lead to the target by a shortest path (figure 3.2a)",
        "two examples",
        f"{direct} of {len(played)} routes",
        direct == len(played),
    )

    searchers = job(AIF_PL, search, doubt=_DOUBT), Job("random", search), job(AIF, search)
    searches = [[one.play(seed, {"start": seed % CELLS}) for seed in played] for one in searchers]
    curious, random, late = (np.array(list(map(_new_ground, some))) for some in searches)
    report.claim(
        "Novelty drives the search to new ground (figure 3.2b)",
        "two examples",
        f"{mean_and_interval(curious, 1)}% of moves reach a new cell; "
        f"a random walk, {mean_and_interval(random, 1)}%",
        effect(curious - random, _LEAST_POINTS),
    )
    report.claim(
        "The same, with counts updated only after the 30 moves, as section 3.3 has it",
        "the same examples",
        f"{mean_and_interval(late, 1)}%",
        effect(late - random, _LEAST_POINTS),
    )
    if report.illustrated:
        _add_figures(report, job(AIF_PL, navigation), searchers[0], played[0])


def _add_figures(report: Report, walker: Job, searcher: Job, first: int) -> None:
    starts = (START, _TARGETS[0])
    routes = [
        walker.play(first, {"start": start, "hint": target})
        for start, target in zip(starts, _TARGETS, strict=True)
    ]
    figure = Figure((11, 3.1), layout="constrained")
    panels = figure.subplots(1, 4).reshape(2, 2)
    for (left, right), route, target in zip(panels, routes, _TARGETS, strict=True):
        hunts = (searcher.play(seed, {"start": target}) for seed in report.seeds(1000))
        hunt = next(hunt for hunt in hunts if hunt.rewards.any())
        _draw_path(left, route, "Navigation")
        _draw_path(right, hunt, "Local search")
    caption = "After figure 3.2: the first searches to succeed in 30 moves. A star is the goal."
    report.figure("geocaching", figure, caption)
    _add_responses(report, walker, routes[0], first)


def _went_straight(episode: Episode) -> bool:
    distance = episode.world.settings.steps_to_window(episode.states["hint"][0])[START]
    return bool(episode.rewards[distance - 1])


def _path(episode: Episode) -> np.ndarray:
    """The cells up to the first find."""
    moves = episode.rewards.argmax() + 1 if episode.rewards.any() else len(episode.rewards)
    return episode.states["cell"][: moves + 1]


def _new_ground(episode: Episode) -> float:
    """The percentage of moves that reach a new cell."""
    cells = _path(episode)
    return 100 * (len(set(cells)) - 1) / (len(cells) - 1)


def _draw_path(axes: Any, episode: Episode, title: str) -> None:
    rows, columns = np.divmod(_path(episode), SIDE)
    axes.plot(columns, rows, color="tab:blue")
    axes.plot(columns[0], rows[0], "o", color="tab:purple")
    axes.plot(*divmod(episode.states["cache"][0], SIDE)[::-1], "*", color="tab:orange", ms=14)
    edges = np.arange(SIDE + 1) - 0.5
    axes.set(title=title, aspect=1, xticks=edges, yticks=edges, xticklabels=[], yticklabels=[])
    axes.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]])
    axes.tick_params(length=0)
    axes.grid(alpha=0.4)


def _add_responses(report: Report, walker: Job, route: Episode, seed: int) -> None:
    agent, rng = walker.fresh_agent(seed)
    agent.reset({name: route.states[name][0] for name in ("cell", "hint")}, rng)
    outcomes = route.states[["cell", "rewarded"]].tolist()
    responses = simulate_responses(agent.engine, outcomes, route.actions.tolist())

    figure = Figure((11, 6), layout="constrained")
    panels = figure.subplot_mosaic("AAABBB;CCDDEE")
    _draw_path(panels["A"], route, "Path")
    draw_responses([panels[name] for name in "CDEB"], responses, factor=0)
    report.figure(
        "navigation-responses",
        figure,
        "After figure 3.3: 1,100 units, for 100 cells at 11 times. White lines are the mean "
        "response before (dotted) and after filtering at 4 Hz. A step is taken to last a quarter "
        "of a second, so that rhythm is put in, not found.",
    )
    by_step = responses.dopamine.reshape(len(outcomes), -1)
    bursts = np.flatnonzero(by_step[:, 0] > 1.5 * responses.precision[0] / 8)
    report.claim(
        "Dopamine bursts at some steps of a route, as policies are ruled out (figure 3.3)",
        "steps 1, 4, 6 and 8 of one route",
        f"steps {', '.join(map(str, bursts)) or 'none'} of ours",
        "no test",
    )
