"""Agents as models of a subject: they see what the subject saw, and never act."""

import bisect
import copy
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from aigym.envs.core.world import Observation
from aigym.errors import UsageError
from aigym.harness.entrants import Entrant, fits, resolve
from aigym.harness.job import Job
from aigym.roster import AGENTS
from aigym.tasks.briefing import has_method
from aigym.tasks.task import Factory, Task
from aigym_agents.fitting.data import Block

DEFAULT_AGENTS = ("aif", "aif-pl", "aif-bmr")
MAX_AGENTS = 100

Agents = str | Factory | Sequence[str | Factory] | Mapping[str, str | Factory] | None


class Adoption(NamedTuple):
    block: str
    trial: int
    """Within the block, from 1: a rule trial, a room visit or, in other tasks, a step."""
    hypothesis: str


class Replay(NamedTuple):
    values: np.ndarray
    """(steps, actions) before each of the subject's actions."""
    adoptions: list[Adoption]


class Candidate:
    """An agent, built once for each variant of the task that the data hold."""

    def __init__(self, entrant: Entrant, form: str | None) -> None:
        self.entrant, self.form = entrant, form
        self._jobs: dict[str, Job] = {}

    def job_for(self, task: Task) -> Job:
        key = repr(task.departures)
        if key not in self._jobs:
            job = Job(self._for(task), task)
            if job.batched or job.form != "dict":
                raise UsageError(
                    f"{job.entrant.name} cannot be fitted: it must play one episode at a time, on "
                    "dict observations."
                )
            if not has_method(job.agent, "action_values"):
                raise UsageError(f"{job.entrant.name} cannot be fitted: it has no action_values().")
            self._jobs[key] = job
        return self._jobs[key]

    def start(self, task: Task, first: Observation) -> Any:
        job = self.job_for(task)
        try:
            agent, rng = job.fresh_agent(0)
            agent.reset(copy.copy(first), rng)
        except Exception as error:
            raise job.failure("at its reset", error) from error
        return agent

    def _for(self, task: Task) -> Entrant:
        """An agent may have other settings as a model of people. Those given to it still hold."""
        factory, for_fitting = self.entrant.factory, self.entrant.attribute("for_fitting", None)
        if for_fitting is None:
            return self.entrant
        settings = for_fitting(task, self.form) | getattr(factory, "keywords", {})
        return dataclasses.replace(self.entrant, factory=functools.partial(factory, **settings))

    def replay(self, subject: str, block: Block) -> Replay:
        job, agent = self.job_for(block.task), self.start(block.task, block.first)
        values = np.empty((len(block.steps), int(job.briefing.action_space.n)))
        adoptions: list[Adoption] = []
        held: tuple[Any, ...] = ()
        number = 0
        try:
            for number, (action, observation, reward) in enumerate(block.steps):
                values[number] = np.reshape(agent.action_values(), values.shape[1])
                agent.observe(action, copy.copy(observation), reward)
                if (adopted := tuple(getattr(agent, "adopted", ()))) != held:
                    trial = bisect.bisect_left(block.trial_ends, number) + 1
                    new = (str(name) for name in adopted if name not in held)
                    adoptions += [Adoption(block.label, trial, name) for name in new]
                    held = adopted
            chosen = values[np.arange(len(values)), [step.action for step in block.steps]]
            unusable = ~(values < np.inf).all(axis=1) | (chosen == -np.inf)
            if unusable.any():
                number = int(unusable.argmax())
                raise ValueError(
                    f"action_values() gave {values[number].tolist()}, but none may be NaN or +inf, "
                    f"nor -inf for the subject's action, {block.steps[number].action}"
                )
        except Exception as error:
            where = f"for subject {subject!r}, block {block.label}, step {number + 1}"
            raise job.failure(where, error) from error
        return Replay(values, adoptions)


def candidates(agents: Agents, task: Task, form: str | None) -> dict[str, Candidate]:
    if agents is None:
        agents = [name for name in DEFAULT_AGENTS if fits(name, task)]
        if not agents:
            usual = (name for name, entry in AGENTS.items() if task.name in entry.tasks)
            example = next(usual, "my_module:MyAgent")
            raise UsageError(f"{task.name} has no default agents. Name some: --agent {example}")
    if isinstance(agents, str) or callable(agents):
        agents = [agents]
    if not 0 < len(agents) <= MAX_AGENTS:
        raise UsageError(
            f"Name 1 to {MAX_AGENTS} agents that have action_values(), to fit to {task.name}."
        )
    if isinstance(agents, Mapping):
        entrants = [resolve(agent, task, name) for name, agent in agents.items()]
    else:
        entrants = [resolve(agent, task) for agent in agents]
    names = [entrant.name for entrant in entrants]
    for name in names:
        if names.count(name) > 1:
            raise UsageError(f"Two agents are named {name}. In Python, name them in a dict.")
    return {entrant.name: Candidate(entrant, form) for entrant in entrants}
