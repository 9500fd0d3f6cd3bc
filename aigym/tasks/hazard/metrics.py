"""How an agent fared on the hazard grid."""

import numpy as np

from aigym.envs.hazard.maps import FLOOR, HAZARD
from aigym.tasks.episode import Episode


def hazard_metrics(episode: Episode) -> dict[str, float]:
    """In a team, means per player."""
    states, last = episode.states, episode.states[-1]
    hits = states["hit"][1:] * (states["battery"][:-1] > 0)  # a stranded player's record lingers
    metrics = {
        "goals": float(np.mean(last["goals"])),
        "hits": float(np.mean(hits.sum(axis=0))),
        "stranded": float(np.mean(last["battery"] == 0)),
    }
    if episode.world.settings.is_open:
        half = episode.world.horizon // 2
        metrics["early_hits"] = float(np.mean(hits[:half].sum(axis=0)))
        metrics["late_hits"] = float(np.mean(hits[half:].sum(axis=0)))
        cue_chances = last["cue_chances"]
        inverted = np.any(cue_chances[..., HAZARD] < cue_chances[..., FLOOR])
        metrics["upright_hits"] = np.nan if inverted else metrics["hits"]
        metrics["inverted_hits"] = metrics["hits"] if inverted else np.nan
    return metrics
