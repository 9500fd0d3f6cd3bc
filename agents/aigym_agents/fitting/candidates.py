"""An agent as a model of people: which of its settings are free, and how it is built with them."""

import copy
import dataclasses
import functools
import inspect
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.errors import UsageError, unknown
from aigym.harness.entrants import Entrant, fits, resolve
from aigym.harness.job import Job
from aigym.roster import AGENTS
from aigym.tasks.briefing import has_method
from aigym.tasks.task import Factory, Task
from aigym_agents.fitting.laplace import THESIS_PRIOR
from aigym_agents.fitting.parameters import (
    CHOICE_RULE,
    LAPSE,
    LEARNING_RATE,
    PRECISION,
    Between,
    Free,
    Parameter,
    Prior,
    priors_of,
)

DEFAULT_AGENTS = ("aif", "aif-pl", "aif-bmr")
MAZE_AGENTS = ("random-goals", "shai-k", "shai-l")
MAX_AGENTS = 100
MAX_FREE_SETTINGS = 6
_KEPT_JOBS = 128

Agents = str | Factory | Sequence[str | Factory] | Mapping[str, str | Factory] | None
Values = Mapping[str, float]


@dataclasses.dataclass
class Candidate:
    """An agent, with the parameters that are fitted to each subject.

    Attributes:
        choice_rule: precision and, if it is free, the lapse rate.
        settings: the free ones of its own.
    """

    entrant: Entrant
    form: str | None
    choice_rule: Sequence[Parameter] = ()
    settings: Sequence[Parameter] = ()

    def __post_init__(self) -> None:
        self._jobs: dict[str, Job] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Candidate, (self.entrant, self.form, self.choice_rule, self.settings)

    @property
    def parameters(self) -> list[Parameter]:
        return [*self.choice_rule, *self.settings]

    def job_for(self, task: Task, values: Values | None = None) -> Job:
        """The agent, built with any of its settings that are among `values`."""
        own = {name: value for name, value in (values or {}).items() if name not in CHOICE_RULE}
        key = repr((task.departures, own))
        self._jobs[key] = self._jobs.pop(key) if key in self._jobs else self._built(task, own)
        if len(self._jobs) > _KEPT_JOBS:
            del self._jobs[next(iter(self._jobs))]
        return self._jobs[key]

    def _built(self, task: Task, own: Mapping[str, Any]) -> Job:
        factory = self.entrant.factory
        keywords = self._for_fitting(task) | getattr(factory, "keywords", {})
        whole = _keywords(factory).get("settings") if own else None
        if whole is not None and dataclasses.is_dataclass(whole.default):
            own = {"settings": dataclasses.replace(whole.default, **own)}  # type: ignore[type-var]
        if keywords or own:
            factory = functools.partial(factory, **{**keywords, **own})
        job = Job(dataclasses.replace(self.entrant, factory=factory), task)
        if job.batched or job.form != "dict":
            raise UsageError(
                f"{job.entrant.name} cannot be fitted: it must play one episode at a time, on "
                "dict observations."
            )
        if not has_method(job.agent, "action_values"):
            raise UsageError(f"{job.entrant.name} cannot be fitted: it has no action_values().")
        return job

    def _for_fitting(self, task: Task) -> dict[str, Any]:
        """An agent may have other settings as a model of people. Those given to it still hold."""
        for_fitting = self.entrant.attribute("for_fitting", None)
        return {} if for_fitting is None else for_fitting(task, self.form)

    def numeric_settings(self, task: Task) -> dict[str, tuple[Parameter, float, float]]:
        """For each: the parameter that it would be, its value, and its value by default.

        They are the numbers among its factory's keywords, and among the fields of `settings`.
        """
        job = self.job_for(task)
        found = [
            (name, each.default, each.default, None, each.annotation)
            for name, each in _keywords(job.entrant.factory).items()
        ]
        plain = _keywords(getattr(job.entrant.factory, "func", job.entrant.factory))
        defaults = {name: each.default for name, each in plain.items()} | self._for_fitting(task)
        if dataclasses.is_dataclass(settings := getattr(job.agent, "settings", None)) and (
            "settings" in plain or any(each.kind is each.VAR_KEYWORD for each in plain.values())
        ):
            found += [
                (f.name, getattr(settings, f.name), f.default, f.metadata.get("limits"), f.type)
                for f in dataclasses.fields(settings)
            ]
        return {
            name: (
                Parameter.around(name, float(value), limits, kind in (int, "int", int | None)),
                float(value),
                defaults.get(name, default),
            )
            for name, value, default, limits, kind in found
            if isinstance(value, numbers.Real) and not isinstance(value, bool)
        }

    def freed(
        self, task: Task, priors: Mapping[str, Prior | Between | None], by_default: bool
    ) -> "Candidate":
        """With each of `priors` free that it has.

        A setting that it turns off with 0, as `aif` does its learning rate, is what makes it a
        model of its own, and stays so. `by_default`, so does any other that it changes, and all
        those of an agent that trains.
        """
        self.choice_rule = [CHOICE_RULE[n].under(priors[n]) for n in CHOICE_RULE if n in priors]
        trains = self.job_for(task).counted_steps > 0
        self.settings = [
            parameter.under(priors[name])
            for name, (parameter, value, default) in self.numeric_settings(task).items()
            if name in priors.keys() - CHOICE_RULE.keys()
            and (value == default and not trains if by_default else value != 0 or default == 0)
        ]
        if len(self.settings) > MAX_FREE_SETTINGS:
            raise UsageError(f"At most {MAX_FREE_SETTINGS} settings of an agent can be free.")
        return self


def _keywords(factory: Any) -> dict[str, inspect.Parameter]:
    return dict(list(inspect.signature(factory).parameters.items())[1:])


def started(
    job: Job, first: Observation, *stream: int, undecided: bool = False
) -> tuple[Any, np.random.Generator]:
    """A fresh copy of the agent after its reset, and the generator that `stream` names."""
    agent, rng = job.fresh_agent(*stream)
    if undecided and has_method(agent, "intentions"):
        agent.undecided = True
    agent.reset(copy.copy(first), rng)
    return agent, rng


def candidates(
    agents: Agents,
    task: Task,
    form: str | None,
    free: Free = None,
    prior: Prior | None = None,
    legal_only: bool = False,
) -> dict[str, Candidate]:
    """Each agent by name, with `free` and `prior` as `fit` takes them."""
    usual = (
        [LEARNING_RATE, LAPSE] if task.trials.tells_lapses or not legal_only else [LEARNING_RATE]
    )
    priors = priors_of(([] if form else usual) if free is None else free)
    if prior is not None and priors.get(PRECISION) is not None:
        raise UsageError("Precision has been given two priors.")
    priors[PRECISION] = priors.get(PRECISION) or prior or (THESIS_PRIOR if form else None)
    priors = priors_of(priors)
    found = {
        entrant.name: Candidate(entrant, form).freed(task, priors, free is None)
        for entrant in _entrants(agents, task)
    }
    fitted = {each.name for model in found.values() for each in model.parameters}
    for name in priors.keys() - fitted if free is not None else ():
        known = {*CHOICE_RULE}.union(*(model.numeric_settings(task) for model in found.values()))
        if name in known:
            raise UsageError(f"{name} cannot be free, as every agent here turns it off.")
        raise unknown("numeric setting", name, sorted(known))
    return found


def _entrants(agents: Agents, task: Task) -> list[Entrant]:
    if agents is None:
        agents = [name for name in (*DEFAULT_AGENTS, *MAZE_AGENTS) if fits(name, task)]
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
    return entrants
