"""How quickly an agent found caches."""

import numpy as np

from aigym.tasks.episode import Episode, Metric

GLOSSARY = {
    "caches": Metric("caches found"),
    "steps_per_cache": Metric("steps up to the last find, over the number of finds", "lower"),
    "cells_visited": Metric("different cells, the start included", ""),
}
OPEN_GLOSSARY = GLOSSARY | {
    "early_caches": Metric("caches found in the first third of the episode"),
    "late_caches": Metric("caches found in the last third"),
}


def geocaching_metrics(episode: Episode) -> dict[str, float]:
    finds = np.flatnonzero(episode.rewards) + 1
    if not episode.world.settings.renew:
        finds = finds[:1]
    metrics = {
        "caches": len(finds),
        "steps_per_cache": finds[-1] / len(finds) if len(finds) else np.nan,
        "cells_visited": len(np.unique(episode.states["cell"])),
    }
    if episode.world.settings.offsets:
        steps = len(episode.rewards)
        metrics["early_caches"] = np.sum(finds <= steps // 3)
        metrics["late_caches"] = np.sum(finds > steps - steps // 3)
    return metrics
