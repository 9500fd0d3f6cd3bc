"""The hazard tasks for one player."""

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
OPEN = dataclasses.replace(
    HAZARD, summary="The hazard grid with an unknown sensor, whose cues may mean safety"
)
TRANSFER = dataclasses.replace(HAZARD, summary="Train on hazard, and play hazard-open")
