"""What subjects did, in the terms that an agent replays."""

import dataclasses
import functools
from typing import NamedTuple

from aigym.envs.core.world import Observation
from aigym.envs.rooms.settings import MOVES_PER_VISIT
from aigym.envs.rule import settings as rule
from aigym.errors import unknown
from aigym.tasks.rule.metrics import DISCOVERY_STREAK, longest_streak
from aigym.tasks.task import Task, get_task

FORMS = ("experiment-1", "experiment-2")


class DataWarning(UserWarning):
    """The data can be fitted, but may not be what was meant."""


class Step(NamedTuple):
    action: int
    observation: Observation
    reward: float


@dataclasses.dataclass(frozen=True, eq=False)
class Block:
    """A stretch with one hidden problem, which an agent replays from fresh beliefs."""

    label: str
    task: Task
    first: Observation
    steps: list[Step]

    @functools.cached_property
    def trial_ends(self) -> list[int]:
        """The steps, from 0, that end a rule trial or a room visit. In other tasks, all."""
        if self.task.name == "rule":
            return [n for n, step in enumerate(self.steps) if step.observation["feedback"]]
        length = MOVES_PER_VISIT if self.task.name == "rooms" else 1
        return list(range(length - 1, len(self.steps), length))

    @property
    def correct(self) -> list[bool]:
        """Whether the last step of each trial paid."""
        return [self.steps[end].reward > 0 for end in self.trial_ends]


@dataclasses.dataclass(frozen=True, eq=False)
class Subject:
    name: str
    blocks: list[Block]

    @property
    def discovered(self) -> bool | None:
        """The thesis' criterion for the rule task, met in any block. None in other tasks."""
        if self.blocks[0].task.name != "rule":
            return None
        return max(longest_streak(block.correct) for block in self.blocks) >= DISCOVERY_STREAK


def form_task(form: str) -> Task:
    if form not in FORMS:
        raise unknown("form", form, FORMS)
    return get_task("rule").with_settings(**rule.FORMS[form])


def block_tasks(task: Task) -> list[Task]:
    """A task of one block for each block of the rule task. Any other task stays whole."""
    if task.name != "rule":
        return [task]
    settings = rule.RuleSettings.of(task.settings)
    if settings.rule is None:
        return [task.with_settings(blocks=1)] * settings.blocks
    return [
        task.with_settings(blocks=1, rule="".join("LCR"[slot] for slot in slots))
        for slots in rule.parse_rule(settings.rule, settings.blocks)
    ]
