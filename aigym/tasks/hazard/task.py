"""The `hazard`, `hazard-easy`, `hazard-hard` and `hazard-team` tasks."""

import dataclasses
import operator

import numpy as np

from aigym.tasks.hazard.yardsticks import HazardOracle, HazardReference
from aigym.tasks.task import Episode, Task


def hazard_metrics(episode: Episode) -> dict[str, float]:
    """In a team, means per player."""
    states, last = episode.states, episode.states[-1]
    hits = states["hit"][1:] * (states["battery"][:-1] > 0)  # a stranded player's record lingers
    return {
        "goals": float(np.mean(last["goals"])),
        "hits": float(np.mean(hits.sum(axis=0))),
        "stranded": float(np.mean(last["battery"] == 0)),
    }


HAZARD = Task(
    summary="Reach goals on a draining battery, among hazards known only by noisy cues",
    oracle=HazardOracle,
    reference=HazardReference,
    model=operator.attrgetter("level"),
    metrics=hazard_metrics,
)
TEAM = dataclasses.replace(
    HAZARD,
    summary="Three players on one hazard grid, who share their cues and compete for chargers",
    solo_env_id="aigym/HazardGrid-v0",
)
