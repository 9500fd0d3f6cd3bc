"""Environments that test how fast an agent learns hidden structure, and a harness to rank it.

Importing this package registers the environments. Everything heavier loads on first use.
To write a task, see `aigym.authoring`. To check one, or an agent, see `aigym.testing`.
"""

from typing import TYPE_CHECKING, Any

from aigym.errors import AgentError, UsageError, load
from aigym.registry import register_task

if TYPE_CHECKING:
    from aigym.harness.evaluation import evaluate
    from aigym.harness.job import Job
    from aigym.harness.storage.result import Result
    from aigym.suites import Suite, get_suite
    from aigym.tasks.briefing import Agent, Briefing
    from aigym.tasks.episode import Episode
    from aigym.tasks.lookup import get_task
    from aigym.tasks.task import Task

__all__ = [
    "Agent",
    "AgentError",
    "Briefing",
    "Episode",
    "Job",
    "Result",
    "Suite",
    "Task",
    "UsageError",
    "evaluate",
    "get_suite",
    "get_task",
    "register_task",
]

_LAZY = {
    "Agent": "aigym.tasks.briefing",
    "Briefing": "aigym.tasks.briefing",
    "Episode": "aigym.tasks.episode",
    "Job": "aigym.harness.job",
    "Result": "aigym.harness.storage.result",
    "Suite": "aigym.suites",
    "Task": "aigym.tasks.task",
    "evaluate": "aigym.harness.evaluation",
    "get_suite": "aigym.suites",
    "get_task": "aigym.tasks.lookup",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'aigym' has no attribute {name!r}")
    return load(f"{_LAZY[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
