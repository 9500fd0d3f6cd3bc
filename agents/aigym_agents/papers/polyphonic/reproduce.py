"""The paper argues for its parts but measures none, so each is tested by taking it away."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aigym.harness.job import Job
from aigym.tasks.lookup import get_task
from aigym.tasks.seeds import evaluation_seeds
from aigym.tasks.task import Factory, Task
from aigym_agents.papers.polyphonic.figures import ablation_figure, run_figure
from aigym_agents.papers.report import Report, above_zero, mean_and_interval, verdict_of
from aigym_agents.polyphonic.agent import POLYPHONIC, POLYPHONIC_PLUS, PolyphonicAgent
from aigym_agents.polyphonic.voices import MODES, VOICES, averaged

SOURCE = 'Alexander D. Shaw, "Hierarchical Polyphonic Active Inference in a Gridworld".'
SEED = 2
"""Of the episodes, which are neither the official ones nor those used for tuning."""
EPISODES, TEAM_EPISODES, QUICK_EPISODES = 500, 200, 3

ABLATIONS: dict[str, dict[str, Any]] = {
    "one averaged voice": {"voices": [averaged(VOICES)]},
    "no modes": {"modes": False},
    "no reset memory": {"reset_memory": False},
    "no exclusion": {"exclusion": 0},
    "no persistence": {"persistence": 1},
    "no latch": {"latch": 0},
    "distances ignore walls": {"path_aware": False},
    **{f"horizon {horizon}": {"horizon": horizon} for horizon in (1, 2, 6, 8)},
}
ARGUED = {
    "no modes": "Modes let behaviour follow context (1.5)",
    "no reset memory": "Beliefs alone are too soft (1.4)",
    "no exclusion": "High costs alone are not enough (1.12)",
    "distances ignore walls": "Path-aware distance is critical (1.7)",
}


@dataclasses.dataclass
class Trial:
    """An agent's results, with an entry an episode."""

    returns: np.ndarray
    metrics: dict[str, np.ndarray]


def trial(agent: str | Factory, task: str | Task, seeds: Sequence[int]) -> Trial:
    job, returns, metrics = Job(agent, task), [], []
    for episode in map(job.play, seeds):
        returns.append(episode.rewards.sum())
        metrics.append(job.task.metrics(episode))
    by_name = {name: np.array([each[name] for each in metrics]) for name in metrics[0]}
    return Trial(np.array(returns), by_name)


def inner_life(seeds: Sequence[int], **settings: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each episode, subgoal changes in 100 steps, and the share of steps that each mode won."""
    job = Job(functools.partial(POLYPHONIC, **settings), "hazard")
    changes, shares = [], []
    log: list[tuple[tuple[int, ...], int]] = []

    def note(env: Any, agent: PolyphonicAgent) -> None:
        log.append((agent.subgoal, int(agent.modes.argmax())))

    for seed in seeds:
        log.clear()
        job.play(seed, watch=note)
        subgoals, modes = zip(*log, strict=True)
        changes.append(100 * np.mean([a != b for a, b in itertools.pairwise(subgoals)]))
        shares.append(np.bincount(modes, minlength=len(MODES)) / len(modes))
    return np.array(changes), np.array(shares)


def reproduce(folder: Path, quick: bool = False) -> Report:
    report = Report("Polyphonic active inference", SOURCE, folder)
    seeds = evaluation_seeds(QUICK_EPISODES if quick else EPISODES, SEED)
    caption = "The first episode. On the left, its end: the world, and the agent's hazard beliefs."
    report.figure("run", run_figure(Job("polyphonic", "hazard"), seeds[0]), caption)
    full = trial("polyphonic", "hazard", seeds)
    report.claim("Return of `polyphonic`", "No figures", mean_and_interval(full.returns), "ours")
    _ablate(report, full, seeds)
    _look_inside(report, seeds[:TEAM_EPISODES])
    _extend(report, full, seeds)
    _share(report, seeds[:TEAM_EPISODES])
    return report


def _ablate(report: Report, full: Trial, seeds: Sequence[int]) -> None:
    trials = {
        name: trial(functools.partial(POLYPHONIC, **settings), "hazard", seeds)
        for name, settings in ABLATIONS.items()
    }
    changes = {name: ablated.returns - full.returns for name, ablated in trials.items()}
    for name, change in changes.items():
        verdict: Any = above_zero(-change) if name in ARGUED else "ours"
        measured = mean_and_interval(change)
        report.claim(f"Change in return: {name}", ARGUED.get(name, ""), measured, verdict)
    caption = f"Paired changes in return over {len(seeds)} episodes of `hazard`."
    report.figure("ablations", ablation_figure(changes), caption)
    _tabulate(report, "Ablations", {"polyphonic": full, **trials})


def _look_inside(report: Report, seeds: Sequence[int]) -> None:
    changes, shares = inner_life(seeds)
    extra = inner_life(seeds, **ABLATIONS["no persistence"])[0] - changes
    report.claim(
        "Subgoal changes in 100 steps: rise with no persistence",
        "The subgoal jumps about (1.6)",
        f"{mean_and_interval(extra)}, from {changes.mean():.2f}",
        above_zero(extra),
    )
    won = dict(zip(MODES, shares.mean(axis=0), strict=True))
    report.claim(
        "Steps on which each mode is likeliest",
        "Five modes take turns (1.5)",
        ", ".join(f"{mode} {share:.1%}" for mode, share in won.items()),
        verdict_of([share >= 0.01 for share in won.values()]),
    )


def _extend(report: Report, full: Trial, seeds: Sequence[int]) -> None:
    agents: dict[str, str | Factory] = {
        "polyphonic-plus, no foresight": functools.partial(POLYPHONIC_PLUS, foresight=False),
        **{name: name for name in ("polyphonic-plus", "reference", "oracle", "random")},
    }
    trials = {name: trial(agent, "hazard", seeds) for name, agent in agents.items()}
    plus = trials["polyphonic-plus"].returns
    gain = mean_and_interval(plus - full.returns)
    report.claim("`polyphonic-plus` less `polyphonic`", "Future work (1.18)", gain, "ours")
    for subject, other in (
        ("`polyphonic-plus`: gain from foresight", "polyphonic-plus, no foresight"),
        ("`polyphonic-plus` less `reference`", "reference"),
    ):
        report.claim(subject, "", mean_and_interval(plus - trials[other].returns), "ours")
    _tabulate(report, "Extensions and yardsticks", trials)


def _share(report: Report, seeds: Sequence[int]) -> None:
    team = get_task("hazard-team")
    for agent in ("polyphonic", "polyphonic-plus", "reference"):
        shared, alone = (
            trial(agent, team.with_settings(share_cues=share), seeds).returns
            for share in (True, False)
        )
        gain = mean_and_interval(shared - alone)
        report.claim(f"Team of `{agent}`: gain from shared cues", "", gain, "ours")


def _tabulate(report: Report, title: str, trials: dict[str, Trial]) -> None:
    rows = [
        [name, *map(mean_and_interval, (each.returns, *each.metrics.values()))]
        for name, each in trials.items()
    ]
    report.table(title, ("Agent", "Return", "Goals", "Hits", "Stranded"), rows)
