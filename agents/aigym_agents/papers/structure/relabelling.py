"""A check that the benchmark's agents, unlike the thesis', were not handed the answer."""

import functools
from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.rooms.settings import KINDS
from aigym.harness.entrants import resolve
from aigym.harness.job import Job
from aigym.harness.storage.statistics import half_width
from aigym.tasks.briefing import Briefing
from aigym.tasks.lookup import get_task
from aigym.tasks.task import Factory
from aigym_agents.papers.report import Report, mean_and_interval

Labels = dict[str, list[int]]
"""For an observation's key, or for `action`, the name under which the agent knows each value."""

RELABELLINGS: dict[str, tuple[str, Labels]] = {
    "images": ("rule", {"what": [1, 2, 0, 3], "action": [0, 1, 2, 4, 5, 3]}),
    "slots": ("rule", {"where": [2, 1, 0, 3], "action": [2, 1, 0, 3, 4, 5]}),
    "colours": ("rooms", {"colour": [*range(1, KINDS), 0], "action": [0, 1, 2, 3]}),
}
"""The centre keeps its name, because people too are told that it is the cue."""


class Relabelled:
    """Shows an agent the task under other names."""

    informed = True

    def __init__(self, factory: Factory, labels: Labels, briefing: Briefing) -> None:
        self.agent, self.labels = factory(briefing), labels

    def _renamed(self, observation: Observation) -> dict[str, Any]:
        return {k: self.labels[k][v] if k in self.labels else v for k, v in observation.items()}

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.agent.reset(self._renamed(observation), rng)

    def act(self) -> int:
        return self.labels["action"].index(self.agent.act())

    def action_values(self) -> np.ndarray:
        return self.agent.action_values()[self.labels["action"]]

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.agent.observe(self.labels["action"][action], self._renamed(observation), reward)


def add_to(report: Report) -> None:
    names, played = ("aif", "aif-pl", "aif-bmr", "aif-bma"), report.seeds(report.sized(2, 100))
    rows, beyond = [], 0
    for subject, (task, labels) in RELABELLINGS.items():
        rows.append([f"{task}: {subject}"])
        for name in names:
            renamed = functools.partial(Relabelled, resolve(name, get_task(task)).factory, labels)
            usual, other = (
                np.array([player.play(seed).rewards.sum() for seed in played])
                for player in (Job(name, task), Job(renamed, task))
            )
            rows[-1].append(mean_and_interval(other - usual))
            beyond += abs(np.mean(other - usual)) > half_width(other - usual)
    report.table("The change in return when labels are swapped", ["", *names], rows)
    report.claim(
        "The benchmark's agents do not depend on the names of images, slots or colours",
        "–",
        f"{beyond} of {len(rows) * len(names)} changes in return lie outside their interval",
        "ours",
    )
