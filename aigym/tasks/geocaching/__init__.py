"""The `geocaching` and `geocaching-open` tasks."""

from aigym.tasks.geocaching.model import GeocachingModel
from aigym.tasks.geocaching.task import GEOCACHING

__all__ = ["GEOCACHING", "GeocachingModel"]
