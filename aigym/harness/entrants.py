"""Turns a built-in name, a `module:name` string or a factory into an entrant for a task."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

from aigym.errors import AgentError, UsageError, import_users, load, unknown
from aigym.harness.storage.result import MAX_NAME, Knowledge
from aigym.roster import AGENTS, YARDSTICKS
from aigym.settings import checked
from aigym.tasks.task import Factory, Task
from aigym.tasks.yardsticks import RandomAgent

MAX_RUNS = 100


@dataclasses.dataclass(frozen=True)
class Entrant:
    """A named factory of agents, with what it declares about itself."""

    name: str
    factory: Factory
    built_in: str = ""
    """Its own name, if it is one of ours."""

    def __post_init__(self) -> None:
        name = checked("An agent's name", self.name, str)
        if not (0 < len(name) <= MAX_NAME and name.isprintable()):
            raise UsageError(
                f"An agent's name must be 1 to {MAX_NAME} printable characters, not {name[:80]!r}."
            )

    def attribute(self, name: str, default: Any) -> Any:
        """An optional attribute of the factory, or of the class that a `partial` wraps."""
        return getattr(self.factory, name, getattr(_unwrapped(self.factory), name, default))

    @property
    def ours(self) -> bool:
        """Whether it is our code, which a yardstick of a user's task need not be."""
        module = getattr(_unwrapped(self.factory), "__module__", "")
        return bool(self.built_in) and module.startswith(("aigym.", "aigym_"))

    @property
    def knowledge(self) -> Knowledge:
        if self.attribute("informed", False):
            return "informed"
        return "tailored" if self.attribute("tailored", False) else "general"

    @property
    def runs(self) -> int:
        return checked("runs", self.attribute("runs", 1), int, (1, MAX_RUNS))

    @property
    def repeatable(self) -> bool:
        return bool(self.attribute("repeatable", True))


def _unwrapped(factory: Any) -> Any:
    return factory.func if isinstance(factory, functools.partial) else factory


def is_built_in(agent: object) -> bool:
    return isinstance(agent, str) and (agent in AGENTS or agent in YARDSTICKS)


def fits(agent: object, task: Task) -> bool:
    """Users' agents fit every task. Ours fit the worlds that their entries name."""
    return not is_built_in(agent) or _built_in_factory(str(agent), task) is not None


def _built_in_factory(agent: str, task: Task) -> Factory | str | None:
    if agent in YARDSTICKS:
        return {"random": RandomAgent, "reference": task.reference, "oracle": task.oracle}[agent]
    worlds = (f"{c.__module__}:{c.__name__}" for c in (task.world_class or object).__mro__)
    return next(filter(None, map(AGENTS[agent].factories.get, worlds)), None)


def resolve(agent: str | Factory | Entrant, task: Task, name: str | None = None) -> Entrant:
    """`name` replaces the one that the agent comes with."""
    entrant = agent if isinstance(agent, Entrant) else _entrant(agent, task)
    return entrant if name is None else dataclasses.replace(entrant, name=name)


def _entrant(agent: str | Factory, task: Task) -> Entrant:
    if callable(agent):
        named = _unwrapped(agent)
        return Entrant(f"{named.__module__}:{getattr(named, '__name__', 'agent')}", agent)
    if not isinstance(agent, str):
        raise UsageError(
            f"An agent is given as a name, a class or a function of the briefing, not as {agent!r}."
        )
    if ":" in agent:
        import_users(agent.partition(":")[0], raises=AgentError)
        if not callable(factory := load(agent)):
            raise UsageError(f"{agent} is neither a class nor a function.")
        return Entrant(agent, factory)
    if not is_built_in(agent):
        if agent.endswith(".py") or Path(f"{agent[:MAX_NAME]}.py").exists():
            raise UsageError(f"{agent!r} must read module:name, such as my_module:MyAgent.")
        raise unknown("agent", agent, [*YARDSTICKS, *AGENTS])
    factory = _built_in_factory(agent, task)
    if factory is None and agent in YARDSTICKS:
        raise UsageError(f"{task.name} has no {agent}.")
    if factory is None:
        raise UsageError(
            f"{agent} does not fit {task.name}. It fits {', '.join(AGENTS[agent].tasks)}."
        )
    factory = load(factory) if isinstance(factory, str) else factory
    # Shipped weights are chosen by the task.
    return Entrant(
        agent, factory.for_task(task) if hasattr(factory, "for_task") else factory, agent
    )
