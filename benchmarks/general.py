"""Training times, and the tables of docs/agents/general.md.

Run `python -m benchmarks.general TABLE [TASK ...]`. `ship` trains the shipped runs again, and the
others print a line for each task and condition.
"""

import dataclasses
import functools
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

import aigym
from aigym.harness.job import Job
from aigym.suites import CORE, OPEN, TRANSFER
from aigym.tasks.briefing import Briefing
from aigym_agents.general import GeneralAgent
from aigym_agents.general.agent import SHIPPED
from aigym_agents.general.trainer import train_and_save
from benchmarks.timing import Comparison

SEED = 15
LEARNED = CORE.tasks[:5]
FOREIGN = (
    "gym:FrozenLake-v1",
    "gym:CliffWalking-v1",
    "gym:popgym:popgym-RepeatFirstEasy-v0",
    "gym:popgym:popgym-MultiarmedBanditEasy-v0",
)


class Disguised:
    """The agent, with the keys renamed into the reverse order, and one more of pure noise."""

    runs = 3

    def __init__(self, briefing: Briefing) -> None:
        self.rng = np.random.default_rng(briefing.seed + 1)
        old = briefing.observation_space
        self.names = {name: f"key {99 - number}" for number, name in enumerate(sorted(old))}
        renamed = {new: old[name] for name, new in self.names.items()}
        space = spaces.Dict({**renamed, "key 97.5": spaces.Discrete(4)})

        def make_env() -> Any:
            return TransformObservation(briefing.make_env(), self.disguise, space)

        disguised = dataclasses.replace(briefing, observation_space=space, make_env=make_env)
        self.agent = GeneralAgent(disguised)

    def disguise(self, observation: Any) -> dict[str, Any]:
        renamed = {new: observation[name] for name, new in self.names.items()}
        return {**renamed, "key 97.5": int(4 * self.rng.random())}

    def reset(self, observation: Any, rng: np.random.Generator) -> None:
        self.rng = rng
        self.agent.reset(self.disguise(observation), rng)

    def act(self) -> int:
        return self.agent.act()

    def observe(self, action: int, observation: Any, reward: float) -> None:
        self.agent.observe(action, self.disguise(observation), reward)


def comparisons() -> Iterator[Comparison]:
    for task in ("abcb", "hazard"):
        start = time.process_time()
        Job(GeneralAgent, task)
        seconds = time.process_time() - start
        yield Comparison(f"aif-general trains on {task}", seconds, target_seconds=60)


def report(task: str, agent: Any, name: str) -> None:
    start = time.process_time()
    result = aigym.evaluate(agent, task, episodes=200, seed=SEED, name=name)
    print(f"{result.headline} [{time.process_time() - start:.0f} CPU-s]", flush=True)


def ship(task: str) -> None:
    for run in range(GeneralAgent.runs):
        (SHIPPED / task / f"run-{run}.json").unlink(missing_ok=True)
        start = time.process_time()
        train_and_save(aigym.get_task(task), SHIPPED / task, run, {})
        print(f"{task}, run {run}: {time.process_time() - start:.0f} CPU-s", flush=True)


def scores(task: str) -> None:
    report(task, "aif-general", "aif-general")
    if aigym.get_task(task).reference:
        report(task, "reference", "reference")


def ablations(task: str) -> None:
    for part in ("latches", "places", "counts"):
        ablated: Any = functools.partial(GeneralAgent, **{part: False})
        ablated.runs = 1
        report(task, ablated, f"no {part}")


TABLES = {
    "ship": (ship, (*CORE.tasks, *OPEN.tasks)),
    "scores": (scores, (*CORE.tasks, *OPEN.tasks, *TRANSFER.tasks, *FOREIGN)),
    "ablations": (ablations, LEARNED),
    "disguise": (functools.partial(report, agent=Disguised, name="disguised"), LEARNED),
}

if __name__ == "__main__":
    measure, usual = TABLES[sys.argv[1]]
    for each in sys.argv[2:] or usual:
        measure(str(each))
