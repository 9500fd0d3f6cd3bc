"""The `hazard`, `hazard-easy`, `hazard-hard`, `hazard-open` and `hazard-team` tasks."""

import dataclasses

from aigym.tasks.hazard.display import hazard_display
from aigym.tasks.hazard.metrics import hazard_metrics
from aigym.tasks.hazard.model import hazard_model
from aigym.tasks.hazard.yardsticks import HazardOracle, HazardReference
from aigym.tasks.task import Task

HAZARD = Task(
    summary="Reach goals on a draining battery, among hazards known only by noisy cues",
    oracle=HazardOracle,
    reference=HazardReference,
    model=hazard_model,
    display=hazard_display,
    metrics=hazard_metrics,
)
TEAM = dataclasses.replace(
    HAZARD,
    summary="Three players on one hazard grid, who share their cues and compete for chargers",
    solo_env_id="aigym/HazardGrid-v0",
)
