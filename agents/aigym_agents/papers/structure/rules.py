"""Section 5.8: rule learning with and without model reduction."""

import copy
import dataclasses
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from aigym.envs.rule.settings import CORRECT, FIRST_ANSWER, FORMS
from aigym.harness.job import Job
from aigym.tasks.lookup import get_task
from aigym_agents.engine import Engine
from aigym_agents.engine.neural import simulate_responses
from aigym_agents.papers.report import SURE, Report, effect, mean_and_interval, within
from aigym_agents.papers.structure.experiments import error_bars, job
from aigym_agents.structure import rule

_THESIS_AGENTS = 50
_TRUE_RULE = "5"
_POINTS = 5
"""Percentages this close agree. It is about twice the margin of the thesis' own means."""
_SLOW, _TWENTY, _FOUR = "inference only, η = 1/512", "20 hypotheses", "4 hypotheses"
_AGENTS: dict[str, dict[str, Any]] = {
    "inference only, η = 0": {"learning_rate": 0},
    _SLOW: {"learning_rate": 1 / 512},
    "parameter learning": {},
    _TWENTY: {"structure": "reduce"},
    _FOUR: {"structure": "reduce", "hypotheses": 4},
}
_WORLDS = {
    "SPM's process": FORMS["simulation"],
    "the human task": FORMS["simulation"] | {"process": "human"},
    "sides swapped (RCL)": FORMS["mirrored"],
    "block 2's rule (RLC)": FORMS["simulation"] | {"rule": "RLC"},
}


@dataclasses.dataclass(frozen=True)
class Group:
    correct: np.ndarray
    """(agents, trials)"""
    adoptions: list[list[rule.Adoption]]

    @property
    def accuracy(self) -> np.ndarray:
        return 100 * self.correct.mean(axis=1)


def _job(agent: str, world: str = "SPM's process", **lengths: int) -> Job:
    task = get_task("rule").with_settings(**_WORLDS[world], **lengths)
    return job(rule.RuleAgent, task, **rule.FORMS["simulation"], **_AGENTS[agent])


def _simulate(player: Job, seeds: range) -> Group:
    correct, adoptions = [], []

    def keep(_: Any, agent: rule.RuleAgent) -> None:
        if agent.trial == agent.engine.time == 0:
            adoptions.append(agent.adoptions)  # which the agent goes on to fill

    for seed in seeds:
        feedback = player.play(seed, watch=keep).states["feedback"]
        correct.append(feedback[feedback > 0] == CORRECT)
    return Group(np.array(correct), adoptions)


def _reaction_times(player: Job, seed: int) -> list[float]:
    """For each trial, the seconds that its steps' beliefs took to settle."""
    engines: list[Engine] = []

    def keep(_: Any, agent: rule.RuleAgent) -> None:
        if agent.engine.time == 0:
            engines.append(copy.deepcopy(agent.engine))

    states = player.play(seed, watch=keep).states[1:]
    trials = np.split(states, np.flatnonzero(states["feedback"]) + 1)[:-1]
    times = []
    for engine, steps in zip(engines, trials, strict=False):
        steps = steps[(steps["last_action"] >= FIRST_ANSWER) | (steps["feedback"] == 0)]
        outcomes = [[None] * 3, *steps[["what", "where", "feedback"]].tolist()]
        responses = simulate_responses(engine, outcomes, steps["last_action"].tolist())
        times.append(responses.reaction_times.sum())
    return times


def add_to(report: Report) -> None:
    seeds = report.seeds(report.sized(4, 500))
    simulated = {agent: _simulate(_job(agent), seeds) for agent in (_SLOW, _TWENTY, _FOUR)}
    slow, twenty, _ = (group.accuracy for group in simulated.values())
    for subject, samples, mean in (
        ("Correct with structure learning (section 5.8.3)", twenty, 87.6),
        ("Correct with inference only, which learns at 1/512", slow, 74.9),
    ):
        verdict = within(samples, mean - _POINTS, mean + _POINTS)
        report.claim(subject, f"{mean}%", f"{mean_and_interval(samples, 1)}%", verdict)
    report.claim(
        "Structure learning beats inference only",
        "by 12.7 points",
        f"by {mean_and_interval(twenty - slow, 1)}",
        effect(twenty - slow, _POINTS),
    )
    true = [bool(a) and a[0].hypothesis == _TRUE_RULE for a in simulated[_FOUR].adoptions]
    report.claim(
        "With 4 hypotheses, agents adopt the true rule (figure 5.18)",
        "47 of 50",
        f"{sum(true)} of {len(true)}",
        within(true, stats.binomtest(47, _THESIS_AGENTS).proportion_ci(SURE).low),
    )
    times = _add_reaction_times(report)
    if report.illustrated:
        _add_figure(report, _add_controls(report, seeds), times)


def _add_controls(report: Report, seeds: range) -> dict[str, Group]:
    """Every agent in every world. Returns the groups of the thesis' own world."""
    groups = {
        agent: {world: _simulate(_job(agent, world), seeds) for world in _WORLDS}
        for agent in _AGENTS
    }
    rows = [
        [agent, *(mean_and_interval(group.accuracy, 1) for group in worlds.values())]
        for agent, worlds in groups.items()
    ]
    report.table("Rules: % correct with the thesis' model", ["Agent", *_WORLDS], rows)
    simulated = {agent: worlds["SPM's process"] for agent, worlds in groups.items()}
    none, _, parameters, *_ = (group.accuracy for group in simulated.values())
    report.claim(
        "Most of BMR's lead is parameter learning, which section 5.8 does not run alone",
        "–",
        f"{mean_and_interval(parameters, 1)}% without BMR, {mean_and_interval(none, 1)}% with no "
        "learning",
        "ours",
    )
    report.claim(
        "The model is built around the true rule: that a house is its own answer is given",
        "–",
        "; ".join(
            f"{mean_and_interval(groups[_TWENTY][world].accuracy, 1)}% with {world}"
            for world in list(_WORLDS)[2:]
        ),
        "ours",
    )
    return simulated


def _add_reaction_times(report: Report) -> dict[str, np.ndarray]:
    seeds, trials = report.seeds(report.sized(2, 10)), report.sized(2, 32)
    times = {
        agent: np.array([_reaction_times(_job(agent, trials=trials), s) for s in seeds])
        for agent in (_TWENTY, _SLOW)
    }
    for agent, name in ((_TWENTY, "structure learning"), (_SLOW, "inference only")):
        slopes = 1000 * np.polyfit(np.arange(trials), times[agent].T, 1)[0]
        report.claim(
            f"Reaction times fall over trials, with {name} (figure 5.16c)",
            "−1 ms a trial, of computer time",
            f"{mean_and_interval(slopes, 1)} ms a trial, of settling time",
            effect(-slopes, least=0.5),
        )
    return times


def _add_figure(report: Report, groups: dict[str, Group], times: dict[str, np.ndarray]) -> None:
    figure = Figure((11, 6.6), layout="constrained")
    panels = figure.subplot_mosaic("AABBCC;DDDEEE")
    for name, agent in zip("ABC", (_SLOW, _TWENTY, _FOUR), strict=True):
        group = groups[agent]
        shown = group.correct[:_THESIS_AGENTS]
        extent = 0.5, shown.shape[1] + 0.5, len(shown) + 0.5, 0.5
        panels[name].imshow(shown, "gray", vmin=0, vmax=1.1, aspect="auto", extent=extent)
        panels[name].locator_params(integer=True)
        for row, adoptions in enumerate(group.adoptions[:_THESIS_AGENTS]):
            for _, trial, hypothesis in adoptions:
                colour = "tab:blue" if hypothesis == _TRUE_RULE else "tab:red"
                panels[name].plot(trial + 1, row + 1, "o", color=colour, markersize=3)
        panels[name].set(title=agent, xlabel="trial", ylabel="agent")
    for agent, group in groups.items():
        means = 100 * group.correct.mean(axis=0)
        panels["D"].plot(1 + np.arange(len(means)), means, label=agent)
    panels["D"].set(ylim=(0, 102))
    for agent, seconds in times.items():
        error_bars(panels["E"], 1 + np.arange(seconds.shape[1]), seconds, agent)
    for name, label in (("D", "% correct"), ("E", "reaction time in seconds")):
        panels[name].set(xlabel="trial", ylabel=label)
        panels[name].legend(fontsize="small", loc="lower right")
    report.figure(
        "rules",
        figure,
        "After figures 5.16 to 5.18. Black is an error. A dot marks the adoption of a hypothesis: "
        "blue for the true rule, red for another.",
    )
