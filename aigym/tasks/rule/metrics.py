"""How well an agent learned the rule."""

import itertools
from collections.abc import Iterable

from aigym.envs.rule.settings import CORRECT
from aigym.tasks.task import Episode

DISCOVERY_STREAK = 10
"""The thesis' criterion (section 5.4.2): this many correct answers in a row, within a block."""


def longest_streak(correct: Iterable[bool]) -> int:
    return max((len(list(run)) for right, run in itertools.groupby(correct) if right), default=0)


def rule_metrics(episode: Episode) -> dict[str, float]:
    feedback = episode.states["feedback"]
    correct = feedback[feedback > 0] == CORRECT
    blocks = correct.reshape(-1, episode.world.settings.trials).tolist()
    return {
        "accuracy": correct.mean(),
        "reveals_per_trial": len(episode.actions) / len(correct) - 1,
        "discovered": float(max(map(longest_streak, blocks)) >= DISCOVERY_STREAK),
    }
