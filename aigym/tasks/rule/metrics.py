"""How well an agent learned the rule."""

import itertools
from collections.abc import Iterable

import numpy as np

from aigym.envs.rule.settings import CORRECT, FIRST_ANSWER
from aigym.tasks.episode import Episode, Metric

DISCOVERY_STREAK = 10
"""The thesis' criterion (section 5.4.2): this many correct answers in a row, within a block."""
NEW_RULE_TRIALS, SETTLED_TRIALS = 8, 16

GLOSSARY = {
    "accuracy": Metric("the share of trials marked correct"),
    "reveals_per_trial": Metric("reveals that showed an image", ""),
    "discovered": Metric("the thesis' criterion: 10 correct answers in a row, within a block"),
}
OPEN_GLOSSARY = GLOSSARY | {
    "true_accuracy": Metric("the share of trials answered by the rule, whatever the feedback"),
    "new_rule_accuracy": Metric("the same, over the first 8 trials of each rule"),
    "settled_accuracy": Metric("the same, once a rule has held for 16 trials"),
}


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
        **(_learning(episode) if episode.world.settings.is_open else {}),
    }


def _learning(episode: Episode) -> dict[str, float]:
    """Accuracy before the noise, by how long the rule had held."""
    ends = np.flatnonzero(episode.states["feedback"][1:])
    states, trials = episode.states[ends], np.arange(len(ends))
    block, images = states["block"], states["images"]
    cue, rule = states["cue"][trials, block], states["rule"][trials, block]
    right = (
        episode.actions[ends] - FIRST_ANSWER == images[trials, rule[trials, images[trials, cue]]]
    )
    changed = np.diff(np.column_stack([block, cue, rule]), axis=0, prepend=0).any(axis=1)
    age = trials - np.maximum.accumulate(trials * changed)
    settled = right[age >= SETTLED_TRIALS]
    return {
        "true_accuracy": right.mean(),
        "new_rule_accuracy": right[age < NEW_RULE_TRIALS].mean(),
        "settled_accuracy": settled.mean() if len(settled) else np.nan,
    }
