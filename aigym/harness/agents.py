"""Turns a registered name, a `module:name` string or a factory into an entrant for a task."""

import dataclasses
import functools
import importlib
import sys
from pathlib import Path
from typing import Any

from aigym.errors import AgentError, UsageError, load, require_extra, unknown
from aigym.harness.result import MAX_NAME
from aigym.registry import AGENTS, YARDSTICKS
from aigym.settings import checked
from aigym.tasks.task import Factory, Task
from aigym.tasks.yardsticks import RandomAgent

MAX_RUNS = 100


@dataclasses.dataclass(frozen=True)
class Entrant:
    name: str
    factory: Factory
    sees_hidden: bool = False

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
    def informed(self) -> bool:
        return bool(self.attribute("informed", False))

    @property
    def runs(self) -> int:
        return checked("runs", self.attribute("runs", 1), int, (1, MAX_RUNS))


def _unwrapped(factory: Any) -> Any:
    return factory.func if isinstance(factory, functools.partial) else factory


def fits(agent: str, task: str) -> bool:
    """Yardsticks and users' agents fit every task."""
    return agent not in AGENTS or task in AGENTS[agent].factories


def is_built_in(agent: str) -> bool:
    return agent in AGENTS or agent in YARDSTICKS


def package_of(agent: str) -> str:
    """The one of our packages that holds a built-in agent. For any other, the harness's own."""
    if agent not in AGENTS:
        return "aigym"
    return next(iter(AGENTS[agent].factories.values())).partition(".")[0]


def resolve(agent: str | Factory | Entrant, task: Task) -> Entrant:
    if isinstance(agent, Entrant):
        return agent
    if callable(agent):
        named = _unwrapped(agent)
        return Entrant(f"{named.__module__}:{getattr(named, '__name__', 'agent')}", agent)
    if not isinstance(agent, str):
        raise UsageError(
            f"An agent is given as a name, a class or a function of the briefing, not as {agent!r}."
        )
    if ":" in agent:
        return Entrant(agent, _import_from_working_folder(agent))
    if agent in YARDSTICKS:
        factories = {"random": RandomAgent, "reference": task.reference, "oracle": task.oracle}
        return Entrant(agent, factories[agent], sees_hidden=agent == "oracle")
    if agent not in AGENTS:
        if agent.endswith(".py") or Path(f"{agent[:MAX_NAME]}.py").exists():
            raise _misspelt_target(agent)
        raise unknown("agent", agent, [*YARDSTICKS, *AGENTS])
    entry = AGENTS[agent]
    if not fits(agent, task.name):
        raise UsageError(f"{agent} does not fit {task.name}. It fits {', '.join(entry.factories)}.")
    if entry.extra:
        require_extra(entry.extra, agent)
    return Entrant(agent, load(entry.factories[task.name]))


def _misspelt_target(target: str) -> UsageError:
    return UsageError(f"{target!r} must read module:name, such as my_module:MyAgent.")


def _import_from_working_folder(target: str) -> Factory:
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    module = target.partition(":")[0]
    if not all(part.isidentifier() for part in module.split(".")) or module.endswith(".py"):
        raise _misspelt_target(target)
    importlib.invalidate_caches()  # the file may be newer than Python's listing of the folder
    try:
        factory = load(target)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise UsageError(f"No module {module!r} is installed or in {Path.cwd()}.") from None
        raise AgentError(f"Importing {module} raised {type(error).__name__}: {error}") from error
    if not callable(factory):
        raise UsageError(f"{target} is neither a class nor a function.")
    return factory
