"""How a game of rules divides, for fitting."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aigym.envs.rule.settings import SLOTS, parse_rule
from aigym.registry import TEST
from aigym.tasks.blocks import Block
from aigym.tasks.episode import Episode, Trials
from aigym.tasks.rows import Row
from aigym.tasks.rule.metrics import DISCOVERY_STREAK, longest_streak
from aigym.tasks.rule.table import read_trials
from aigym.tasks.task import Task


class RuleTrials(Trials):
    columns = ("trial", *SLOTS, "reveals", "answer", "correct")

    def read(self, task: Task, rows: Sequence[Row]) -> list[Block]:
        return read_trials(task, rows)

    def ends(self, observations: Sequence[Any]) -> list[int]:
        return [step for step, seen in enumerate(observations) if seen["feedback"]]

    def boundaries(self, episode: Episode) -> np.ndarray:
        return np.concatenate([[0], episode.states["feedback"].nonzero()[0]])

    def block_tasks(self, task: Task) -> list[Task]:
        settings = task.world().settings
        if settings.blocks == 1:
            return [task]
        # Where training differs from the test, only the test is cut into blocks.
        prefix = "" if task.world() is task.training_world() else TEST
        single = task.with_settings(**{f"{prefix}blocks": 1})
        if settings.rule is None:
            return [single] * settings.blocks
        return [
            single.with_settings(**{f"{prefix}rule": "".join("LCR"[slot] for slot in slots)})
            for slots in parse_rule(settings.rule, settings.blocks)
        ]

    def split(self, observations: Sequence[Any]) -> list[list[Any]]:
        blocks: list[list[Any]] = [[]]
        for seen in observations:
            ends_block = seen["feedback"] and seen["progress"][0] == 0
            blocks[-1].append(seen | {"progress": np.ones(1, np.float32)} if ends_block else seen)
            if ends_block:
                blocks.append([])
        return [block for block in blocks if block]

    def discovered(self, paid: Sequence[bool]) -> bool:
        return longest_streak(paid) >= DISCOVERY_STREAK
