"""The `rooms` task."""

from aigym.tasks.rooms.task import ROOMS, RoomsModel

__all__ = ["ROOMS", "RoomsModel"]
