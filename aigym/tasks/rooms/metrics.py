"""How well an agent foraged."""

import numpy as np

from aigym.envs.rooms.settings import KIND_OF_ROOM, MOVES_PER_VISIT
from aigym.tasks.episode import Episode, Metric

RATE_WINDOW = 20

GLOSSARY = {
    "reward_per_visit": Metric("the mean reward of a visit"),
    "late_reward_per_visit": Metric("the same, over the last 20 visits"),
    "visits_rewarded": Metric("the share of visits that paid at all"),
}
OPEN_GLOSSARY = GLOSSARY | {
    "early_first_visit_reward": Metric(
        "the reward of a first visit, for the first half of colours"
    ),
    "late_first_visit_reward": Metric("the same, for the second half of the colours met"),
}


def rooms_metrics(episode: Episode) -> dict[str, float]:
    visits = episode.rewards.reshape(-1, MOVES_PER_VISIT).sum(axis=1)
    metrics = {
        "reward_per_visit": visits.mean(),
        "late_reward_per_visit": visits[-RATE_WINDOW:].mean(),
        "visits_rewarded": (visits > 0).mean(),
    }
    if episode.world.settings.draw_concepts:
        kinds = np.take(KIND_OF_ROOM, episode.states["room"][:-1:MOVES_PER_VISIT])
        # Only what other kinds have taught can help in a kind that is met for the first time.
        firsts = visits[np.sort(np.unique(kinds, return_index=True)[1])]
        early, late = np.array_split(firsts, 2)
        metrics["early_first_visit_reward"] = early.mean()
        metrics["late_first_visit_reward"] = late.mean() if len(late) else np.nan
    return metrics
