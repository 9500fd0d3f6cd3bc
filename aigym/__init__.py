"""Environments that test how fast an agent learns hidden structure, and a harness to rank it.

Importing this package registers the environments. Everything heavier loads on first use.
"""

from typing import TYPE_CHECKING, Any

from aigym.errors import AgentError, UsageError, load
from aigym.registry import register_task

if TYPE_CHECKING:
    from aigym.harness.evaluation import evaluate
    from aigym.harness.result import Result
    from aigym.tasks.briefing import Agent, Briefing
    from aigym.tasks.task import get_task

__all__ = [
    "Agent",
    "AgentError",
    "Briefing",
    "Result",
    "UsageError",
    "evaluate",
    "get_task",
    "register_task",
]

_LAZY = {
    "Agent": "aigym.tasks.briefing",
    "Briefing": "aigym.tasks.briefing",
    "Result": "aigym.harness.result",
    "evaluate": "aigym.harness.evaluation",
    "get_task": "aigym.tasks.task",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'aigym' has no attribute {name!r}")
    return load(f"{_LAZY[name]}:{name}")
