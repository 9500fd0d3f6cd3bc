"""How efficiently an agent ran a maze's loops."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np

from aigym.tasks.episode import Episode, Metric

RATE_WINDOW = 250

GLOSSARY = {
    "early_rate": Metric(
        "rewards a step in a block's first half, or first 250 steps if fewer, over the best rate"
    ),
    "late_rate": Metric("the same, at its end"),
    "steps_per_trial": Metric("steps for a whole pass through the sequence", "lower"),
    "path_ratio": Metric("steps from reward to reward, over the fewest possible", "lower"),
    "zero_shot": Metric("how often the first trip from the last goal to A is a shortest path"),
}
OPEN_GLOSSARY = GLOSSARY | {
    "first_block_rate": Metric("rewards a step in the first block, as a share of the best rate"),
    "late_blocks_rate": Metric("the same, over the last half of the blocks"),
}


@dataclasses.dataclass(frozen=True)
class Block:
    """A leg is the trip to one reward, from the last one or from the start of the block."""

    rewards: np.ndarray
    """(steps,)"""
    optimal_rate: float
    """Rewards a step on the shortest loop."""
    phases: int
    legs: np.ndarray
    """(rewards,) the steps that each leg took."""
    shortest_legs: np.ndarray

    @property
    def trials(self) -> np.ndarray:
        """The steps that each complete pass through the sequence took."""
        whole = len(self.legs) // self.phases * self.phases
        return self.legs[:whole].reshape(-1, self.phases).sum(axis=1)


def blocks_of(episode: Episode) -> Iterator[Block]:
    maze, length = episode.world, episode.world.settings.block_steps
    for first in range(0, len(episode.rewards), length):
        rewards = episode.rewards[first : first + length]
        wells = maze.goal_wells(episode.states[first])
        marks = np.concatenate([[0], np.flatnonzero(rewards) + 1])
        origins = episode.states["tile"][first + marks[:-1]]
        shortest = maze.layout.steps_to[np.resize(wells, len(origins)), origins]
        rate = len(wells) / maze.layout.loop_steps(wells)
        yield Block(rewards, rate, len(wells), np.diff(marks), shortest)


def maze_metrics(episode: Episode) -> dict[str, float]:
    """Means over the blocks that define each metric."""
    blocks = list(blocks_of(episode))
    window = min(RATE_WINDOW, math.ceil(episode.world.settings.block_steps / 2))
    values = {
        "early_rate": [b.rewards[:window].mean() / b.optimal_rate for b in blocks],
        "late_rate": [b.rewards[-window:].mean() / b.optimal_rate for b in blocks],
        "steps_per_trial": [b.trials.mean() for b in blocks if len(b.trials)],
        "path_ratio": [b.legs.sum() / b.shortest_legs.sum() for b in blocks if len(b.legs)],
        # The first trip from the last goal back to the first, which no reward has yet taught.
        "zero_shot": [
            b.legs[b.phases] == b.shortest_legs[b.phases] for b in blocks if len(b.legs) > b.phases
        ],
    }
    if episode.world.settings.is_open:
        rates = [b.rewards.mean() / b.optimal_rate for b in blocks]
        values["first_block_rate"] = rates[:1]
        values["late_blocks_rate"] = rates[(len(rates) + 1) // 2 :]
    return {name: float(np.mean(each)) if each else math.nan for name, each in values.items()}
