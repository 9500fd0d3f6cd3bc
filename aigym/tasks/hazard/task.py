"""The hazard tasks for one player."""

import dataclasses

from aigym.tasks.hazard.display import hazard_display
from aigym.tasks.hazard.metrics import GLOSSARY, OPEN_GLOSSARY, hazard_metrics
from aigym.tasks.hazard.model import hazard_model
from aigym.tasks.hazard.yardsticks import HazardOracle, HazardReference
from aigym.tasks.task import Task

HAZARD = Task(
    summary="Reach goals on a draining battery, among hazards known only by noisy cues",
    rewards="1 for each goal, −1 for each hazard, and −3 for an empty battery",
    oracle=HazardOracle,
    reference=HazardReference,
    model=hazard_model,
    display=hazard_display,
    metrics=hazard_metrics,
    glossary=GLOSSARY,
)
EASY = dataclasses.replace(
    HAZARD, summary="A smaller hazard grid, with clearer cues that reach further"
)
HARD = dataclasses.replace(
    HAZARD, summary="A larger hazard grid, with more hazards and noisier cues"
)
OPEN = dataclasses.replace(
    HAZARD,
    summary="The hazard grid with an unknown sensor, whose cues may mean safety",
    glossary=OPEN_GLOSSARY,
)
TRANSFER = dataclasses.replace(OPEN, summary="Train on hazard, and play hazard-open")
