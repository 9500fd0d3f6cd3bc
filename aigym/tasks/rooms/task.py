"""The `rooms`, `rooms-open` and `rooms-transfer` tasks."""

import dataclasses

from aigym.envs.rooms.settings import FORMS
from aigym.tasks.rooms.display import rooms_display
from aigym.tasks.rooms.metrics import GLOSSARY, OPEN_GLOSSARY, rooms_metrics
from aigym.tasks.rooms.model import RoomsModel
from aigym.tasks.rooms.trials import Visits
from aigym.tasks.rooms.yardsticks import RoomsOracle, proven_optimum, reference
from aigym.tasks.task import Task

ROOMS = Task(
    summary="Learn which cell pays in each colour of room, in visits of four moves",
    rewards="1 for each move that ends on the room's paying cell",
    oracle=RoomsOracle,
    reference=reference,
    model=RoomsModel.of,
    display=rooms_display,
    forms=FORMS,
    trials=Visits(),
    metrics=rooms_metrics,
    glossary=GLOSSARY,
    proven_optimum=proven_optimum,
)
OPEN = dataclasses.replace(
    ROOMS,
    summary="Rooms whose colours share a few paying cells, drawn in each episode",
    glossary=OPEN_GLOSSARY,
)
TRANSFER = dataclasses.replace(OPEN, summary="Train on rooms, and play rooms-open")
