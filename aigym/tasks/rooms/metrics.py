"""How well an agent foraged."""

from aigym.envs.rooms.settings import (
    MOVES_PER_VISIT,
)
from aigym.tasks.task import Episode

RATE_WINDOW = 20


def rooms_metrics(episode: Episode) -> dict[str, float]:
    visits = episode.rewards.reshape(-1, MOVES_PER_VISIT).sum(axis=1)
    return {
        "reward_per_visit": visits.mean(),
        "late_reward_per_visit": visits[-RATE_WINDOW:].mean(),
        "visits_rewarded": (visits > 0).mean(),
    }
