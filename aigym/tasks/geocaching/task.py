"""The `geocaching`, `geocaching-open` and `geocaching-transfer` tasks."""

import dataclasses

from aigym.envs.geocaching.settings import FORMS
from aigym.tasks.geocaching.display import geocaching_display
from aigym.tasks.geocaching.metrics import GLOSSARY, OPEN_GLOSSARY, geocaching_metrics
from aigym.tasks.geocaching.model import GeocachingModel
from aigym.tasks.geocaching.trials import Searches
from aigym.tasks.geocaching.yardsticks import GeocachingOracle, reference
from aigym.tasks.task import Task

GEOCACHING = Task(
    summary="Travel to a hint, search the cells around it for a cache, and get a new hint",
    rewards="1 for each cache",
    oracle=GeocachingOracle,
    reference=reference,
    model=GeocachingModel.of,
    display=geocaching_display,
    forms=FORMS,
    trials=Searches(),
    metrics=geocaching_metrics,
    glossary=GLOSSARY,
)
OPEN = dataclasses.replace(
    GEOCACHING,
    summary="Caches that favour three offsets from the hint, drawn in each episode",
    glossary=OPEN_GLOSSARY,
)
TRANSFER = dataclasses.replace(OPEN, summary="Train on geocaching, and play geocaching-open")
