"""How quickly an agent found caches."""

import numpy as np

from aigym.tasks.task import Episode


def geocaching_metrics(episode: Episode) -> dict[str, float]:
    finds = np.flatnonzero(episode.rewards) + 1
    if not episode.world.settings.renew:
        finds = finds[:1]
    return {
        "caches": len(finds),
        "steps_per_cache": finds[-1] / len(finds) if len(finds) else np.nan,
        "cells_visited": len(np.unique(episode.states["cell"])),
    }
