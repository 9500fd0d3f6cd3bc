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
from aigym.tasks.task import Factory, Task
from aigym_agents.papers.polyphonic.figures import ablation_figure, run_figure
from aigym_agents.papers.report import Report, Size, effect, mean_and_interval, within
from aigym_agents.polyphonic.agent import POLYPHONIC, POLYPHONIC_PLUS, PolyphonicAgent
from aigym_agents.polyphonic.voices import MODES, VOICES, averaged

SOURCE = 'Alexander D. Shaw, "Hierarchical Polyphonic Active Inference in a Gridworld".'
TEAM_EPISODES = 200
_LEAST_RETURN = 0.5
"""Half a goal an episode: a part counts as needed if it is surely worth more."""
_DOUBLED = [voice.scaled(hazard=2) for voice in VOICES]

ABLATIONS: dict[str, dict[str, Any]] = {
    "one averaged voice": {"voices": [averaged(VOICES)]},
    "no modes": {"modes": False},
    "no reset memory": {"reset_memory": False},
    "no exclusion": {"exclusion": 0},
    "no persistence": {"persistence": 1},
    "no latch": {"latch": 0},
    "distances ignore walls": {"path_aware": False},
    **{f"horizon {horizon}": {"horizon": horizon} for horizon in (1, 2, 6, 8)},
    "doubled hazard costs": {"voices": _DOUBLED},
    "doubled hazard costs, no exclusion": {"voices": _DOUBLED, "exclusion": 0},
    "no exclusion, no reset memory": {"exclusion": 0, "reset_memory": False},
}
ARGUED = {
    "Modes let behaviour follow context (1.5)": ("polyphonic", "no modes"),
    "Path-aware distance is critical (1.7)": ("polyphonic", "distances ignore walls"),
    # Exclusion would hide the loss of reset memory, and ordinary costs would not be high ones.
    "Beliefs alone may be too soft (1.4)": ("no exclusion", "no exclusion, no reset memory"),
    "High costs are sometimes not enough (1.12)": (
        "doubled hazard costs",
        "doubled hazard costs, no exclusion",
    ),
}
"""For each of the paper's arguments, an agent with the part and one without."""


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


def reproduce(folder: Path, size: Size = "full", seed: int = 0) -> Report:
    report = Report("Polyphonic active inference", SOURCE, folder, size, seed)
    seeds = report.seeds(report.sized(3, 500))

    @functools.cache
    def played(name: str) -> Trial:
        return trial(functools.partial(POLYPHONIC, **ABLATIONS.get(name, {})), "hazard", seeds)

    for argument, (whole, ablated) in ARGUED.items():
        loss = played(whole).returns - played(ablated).returns
        subject = f"Return of `{whole}`, less that of `{ablated}`"
        report.claim(subject, argument, mean_and_interval(loss), within(loss, _LEAST_RETURN))
    _look_inside(report, seeds[:TEAM_EPISODES])
    if report.illustrated:
        caption = "The first episode. On the left, its end: the world, and the hazard beliefs."
        report.figure("run", run_figure(Job("polyphonic", "hazard"), seeds[0]), caption)
        _ablate(report, played("polyphonic"), {name: played(name) for name in ABLATIONS})
        _extend(report, played("polyphonic"), seeds)
        _share(report, seeds[:TEAM_EPISODES])
    return report


def _ablate(report: Report, full: Trial, trials: dict[str, Trial]) -> None:
    report.claim("Return of `polyphonic`", "No figures", mean_and_interval(full.returns), "ours")
    changes = {name: ablated.returns - full.returns for name, ablated in trials.items()}
    for name, change in changes.items():
        report.claim(f"Change in return: {name}", "", mean_and_interval(change), "ours")
    caption = f"Paired changes in return over {len(full.returns)} episodes of `hazard`."
    report.figure("ablations", ablation_figure(changes), caption)
    _tabulate(report, "Ablations", {"polyphonic": full, **trials})


def _look_inside(report: Report, seeds: Sequence[int]) -> None:
    changes, shares = inner_life(seeds)
    extra = inner_life(seeds, **ABLATIONS["no persistence"])[0] - changes
    report.claim(
        "Subgoal changes in 100 steps: rise with no persistence",
        "The subgoal jumps about (1.6)",
        f"{mean_and_interval(extra)}, from {changes.mean():.2f}",
        effect(extra, least=0.5),
    )
    won = zip(MODES, shares.mean(axis=0), strict=True)
    measured = ", ".join(f"{mode} {share:.1%}" for mode, share in won)
    report.claim("Steps on which each mode is likeliest", "", measured, "ours")


def _extend(report: Report, full: Trial, seeds: Sequence[int]) -> None:
    lesser: dict[str, dict[str, Any]] = {
        "no foresight": {"foresight": False},
        "routes that ignore hazards": {"aversion": 0},
        "one voice at horizon 1": {
            "voices": [averaged(POLYPHONIC_PLUS.keywords["voices"])],
            "horizon": 1,
        },
    }
    names = "polyphonic-plus", "reference", "oracle", "random"
    trials = {name: trial(name, "hazard", seeds) for name in names}
    plus = trials["polyphonic-plus"].returns
    for name, other in (("polyphonic", full), ("reference", trials["reference"])):
        lead = mean_and_interval(plus - other.returns)
        report.claim(f"`polyphonic-plus` less `{name}`", "", lead, "ours")
    for name, settings in lesser.items():
        ablated = trial(functools.partial(POLYPHONIC_PLUS, **settings), "hazard", seeds)
        trials[f"polyphonic-plus, {name}"] = ablated
        change = mean_and_interval(ablated.returns - plus)
        report.claim(f"Change in `polyphonic-plus`: {name}", "", change, "ours")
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
