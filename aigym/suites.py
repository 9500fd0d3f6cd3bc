"""Suites: named sets of tasks, on which agents get one overall rank."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from aigym.errors import UsageError, unknown
from aigym.registry import BUILT_IN

if TYPE_CHECKING:
    from aigym.tasks.task import Task


@dataclasses.dataclass(frozen=True)
class Suite:
    """Tasks that are run and ranked together: `bench(suite=Suite("mine", ["abcd", "rule"]))`.

    Attributes:
        name: what its overall table is called.
        tasks: each in any spelling that `get_task` takes.
        composites: entries that field another agent on each task. Each is a name, and an agent
            for each of `tasks`, in order.
        summary: what it tests, for the site.
    """

    name: str
    tasks: "Sequence[str | Task]"
    composites: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    summary: str = ""

    def __post_init__(self) -> None:
        several = isinstance(self.tasks, Iterable) and not isinstance(self.tasks, str)
        object.__setattr__(self, "tasks", tuple(self.tasks) if several else (self.tasks,))
        if not self.tasks:
            raise UsageError(f"The suite {self.name} has no tasks.")
        for name, agents in self.composites.items():
            if len(agents) != len(self.tasks):
                raise UsageError(f"{name} needs an agent for each of {len(self.tasks)} tasks.")


_WORLDS = ("maze", "rooms", "rule", "geocaching", "hazard")

# fmt: off
CORE = Suite(
    "core",
    ("abcd", "abcb", "geocaching", "rooms", "rule", "hazard"),
    {
        "papers": ("shai-k", "shai-2c-k", "aif-pl", "aif-bmr", "aif-bmr", "polyphonic"),
        "active-inference": ("aif-general", "aif-general", "aif-open", "aif-open", "aif-open", "aif-open"),
        "model-based": ("shai-plus", "shai-plus", "aif-open", "aif-open", "aif-open", "polyphonic-plus"),
        "ppo-general": ("ppo", "ppo", "ppo-general", "ppo", "ppo", "ppo-general"),
        "rl2-general": ("rl2", "rl2", "rl2-general", "rl2", "rl2-general", "rl2-general"),
    },
    "The structure is fixed. Can an agent find this episode's goals, rule or map?",
)
_PAPERS = {"papers": ("shai-k", "aif-bmr", "aif-bmr", "aif-pl", "polyphonic")}
OPEN = Suite(
    "open",
    tuple(f"{world}-open" for world in _WORLDS),
    {
        **_PAPERS,
        "active-inference": ("aif-general", "aif-open", "aif-open", "aif-open", "aif-open"),
        "model-based": ("shai-mix", "aif-open", "aif-open", "aif-open", "polyphonic-plus"),
    },
    "Each episode draws the structure too. Can an agent learn it in time to use it?",
)
TRANSFER = Suite(
    "transfer",
    tuple(f"{world}-transfer" for world in _WORLDS),
    {
        **_PAPERS,
        "active-inference": ("aif-general", "aif-bma", "aif-bma", "aif-pl", "polyphonic"),
        "model-based": ("shai-plus", "aif-bma", "aif-bma", "aif-pl", "polyphonic-plus"),
        "ppo-general": ("ppo", "ppo", "ppo", "ppo-general", "ppo-general"),
        "rl2-general": ("rl2", "rl2", "rl2-general", "rl2-general", "rl2-general"),
    },
    "An agent trains on a core task, and is scored on its open world. What carries over?",
)
# fmt: on
RANKED = (CORE, OPEN, TRANSFER)
"""The suites that have an overall table on the leaderboard."""
SUITES = {suite.name: suite for suite in (*RANKED, Suite("all", BUILT_IN))}


def get_suite(suite: str | Suite) -> Suite:
    """`core`, `open`, `transfer` or `all`. A `Suite` is returned as it is."""
    if isinstance(suite, Suite):
        return suite
    if suite not in SUITES:
        raise unknown("suite", suite, SUITES)
    return SUITES[suite]
