"""The `rooms` and `rooms-open` tasks."""

from aigym.tasks.rooms.display import rooms_display
from aigym.tasks.rooms.metrics import rooms_metrics
from aigym.tasks.rooms.model import RoomsModel
from aigym.tasks.rooms.yardsticks import RoomsOracle, proven_optimum, reference
from aigym.tasks.task import Task

ROOMS = Task(
    summary="Learn which cell pays in each colour of room, in visits of four moves",
    oracle=RoomsOracle,
    reference=reference,
    model=RoomsModel.of,
    display=rooms_display,
    metrics=rooms_metrics,
    proven_optimum=proven_optimum,
)
