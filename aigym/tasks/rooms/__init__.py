"""The `rooms` and `rooms-open` tasks."""

from aigym.tasks.rooms.model import RoomsModel
from aigym.tasks.rooms.task import ROOMS

__all__ = ["ROOMS", "RoomsModel"]
