"""How an agent fared on the hazard grid."""

import numpy as np

from aigym.tasks.task import Episode


def hazard_metrics(episode: Episode) -> dict[str, float]:
    """In a team, means per player."""
    states, last = episode.states, episode.states[-1]
    hits = states["hit"][1:] * (states["battery"][:-1] > 0)  # a stranded player's record lingers
    return {
        "goals": float(np.mean(last["goals"])),
        "hits": float(np.mean(hits.sum(axis=0))),
        "stranded": float(np.mean(last["battery"] == 0)),
    }
