"""How an agent fared on the hazard grid."""

import numpy as np

from aigym.envs.hazard.maps import FLOOR, HAZARD
from aigym.tasks.episode import Episode, Metric

GLOSSARY = {
    "goals": Metric("goals reached"),
    "hits": Metric("hazards entered", "lower"),
    "stranded": Metric("whether the battery ran out", "lower"),
}
OPEN_GLOSSARY = GLOSSARY | {
    "early_hits": Metric("hazards entered in the first half of the step limit", "lower"),
    "late_hits": Metric("hazards entered in the second half", "lower"),
    "upright_hits": Metric("hazards entered, in episodes where a cue means danger", "lower"),
    "inverted_hits": Metric("hazards entered, in episodes where a cue means safety", "lower"),
}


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
