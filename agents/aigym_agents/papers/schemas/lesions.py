"""The discussion's prediction: lesions of phase and of grounding have dissociable effects.

The paper runs no lesion, so their form is ours. Each strikes at a reward, with some chance.
"""

import functools
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from aigym.harness.job import Job
from aigym.harness.storage.statistics import half_width
from aigym.tasks.briefing import Briefing
from aigym.tasks.lookup import get_task
from aigym.tasks.maze.metrics import blocks_of
from aigym_agents.papers.report import Report, all_of, effect, mean_and_interval, within
from aigym_agents.papers.schemas.truth import tiles_of
from aigym_agents.schemas.agent import HierarchicalAgent
from aigym_agents.schemas.goals import SchemaGoals

Site = Literal["none", "phase", "grounding"]

STRENGTH = 0.3
_LEAST = 0.05
"""The share of legs below which a rise in errors counts as none."""
_STEPS = 1500


class LesionedGoals(SchemaGoals):
    """Loses its belief about the phase, or what it has learned of the next goal's place."""

    def __init__(self, intact: SchemaGoals, site: Site, strength: float) -> None:
        vars(self).update(vars(intact))
        self.site, self.strength = site, strength

    def observe(self, place: int | None, rewarded: bool, rng: np.random.Generator) -> bool:
        changed = super().observe(place, rewarded, rng)
        if rewarded and rng.random() < self.strength:
            if self.site == "phase":
                self.schema.expect(rng.dirichlet(np.ones(len(self.schema.symbols))))
            elif self.site == "grounding":
                self.grounding.forget(self.schema.options[0])
        return changed


def lesioned(briefing: Briefing, site: Site, strength: float) -> HierarchicalAgent:
    """S-HAI K, trained intact."""
    agent: Any = HierarchicalAgent(briefing)
    agent.goals = LesionedGoals(agent.goals, site, strength)
    return agent


class Deficits(NamedTuple):
    """Each is (blocks,). Errors are shares of the legs that follow the first trial."""

    order: np.ndarray
    """Legs that set out for another of the block's goals."""
    place: np.ndarray
    """Legs that set out for a tile that is no goal."""
    rate: np.ndarray
    """The reward rate, as a share of the optimum."""


def deficits(site: Site, strength: float, seeds: range, run: int = 0) -> Deficits:
    """Holds the target that the agent sets at each reward against the true goals."""
    factory = functools.partial(lesioned, site=site, strength=strength)
    job = Job(factory, get_task("abcd").with_settings(block_steps=_STEPS), run)
    layout, rows = job.task.world().layout, []
    tiles: Any = tiles_of(job.agent.map.graph, layout)
    for seed in seeds:
        targets: list[int] = []
        episode = job.play(seed, watch=lambda _, agent, kept=targets: kept.append(agent.target))  # type: ignore[misc]
        goals = layout.centres[episode.world.goal_wells(episode.states[0])]
        starts = np.flatnonzero(episode.rewards)[len(goals) - 1 :] + 1
        aims = tiles[[targets[step] for step in starts]]
        is_goal, is_next = np.isin(aims, goals), aims == goals[episode.states["phase"][starts]]
        (block,) = blocks_of(episode)
        errors = np.sum([is_goal & ~is_next, ~is_goal], axis=1) / max(len(starts), 1)
        rows.append((*errors, block.rewards.mean() / block.optimal_rate))
    return Deficits(*np.transpose(rows))


def add_to(report: Report, strength: float = STRENGTH) -> None:
    seeds = report.seeds(report.sized(2, 100))
    sites: tuple[Site, ...] = ("none", "phase", "grounding")
    groups = {site: deficits(site, strength, seeds, report.seed) for site in sites}
    sham = groups["none"]
    order, place = (
        {site: getattr(groups[site], kind) - getattr(sham, kind) for site in sites}
        for kind in ("order", "place")
    )
    for subject, rise in (
        ("A lesion of phase sends the agent to the wrong goal", order["phase"]),
        ("A lesion of grounding sends the agent to tiles that are no goal", place["grounding"]),
    ):
        measured = f"a rise of {mean_and_interval(rise)} in the share of legs"
        report.claim(subject, "predicted", measured, effect(rise, _LEAST))
    own = order["phase"] - order["grounding"], place["grounding"] - place["phase"]
    report.claim(
        "The lesions dissociate: each brings more of its own error than the other does",
        "predicted",
        f"wrong goal: {mean_and_interval(own[0])} more; no goal: {mean_and_interval(own[1])} more",
        all_of(effect(excess, _LEAST) for excess in own),
    )
    other = place["phase"], order["grounding"]
    report.claim(
        "Each lesion spares the other's function",
        "a stronger reading of that",
        f"phase: {mean_and_interval(other[0])} more to no goal; "
        f"grounding: {mean_and_interval(other[1])} more to the wrong goal",
        all_of(within(rise, -np.inf, _LEAST) for rise in other),
    )
    if report.illustrated:
        caption = f"Lesions of S-HAI K that strike at {strength:.0%} of rewards."
        report.figure("lesions", _figure(groups), caption)


def _figure(groups: dict[Site, Deficits]) -> Figure:
    figure = Figure((9, 3), layout="constrained")
    labels = "Legs begun to the wrong goal", "Legs begun to no goal", "Reward rate / optimum"
    by_measure = zip(*groups.values(), strict=True)
    for axes, label, samples in zip(figure.subplots(1, 3), labels, by_measure, strict=True):
        axes.bar(list(groups), np.mean(samples, axis=1), yerr=list(map(half_width, samples)))
        axes.set(xlabel="Lesion", ylabel=label, ylim=(0, 1 if label == labels[-1] else 0.4))
    return figure
