"""Sensors: the chances of a cue on a hazard and on a safe cell."""

from typing import NamedTuple

from aigym.errors import UsageError

MAX_SENSORS = 32
SENSORS = "0.5/0.05 0.65/0.2 0.8/0.35 0.95/0.5 0.65/0.05 0.8/0.2 0.95/0.35 0.8/0.05 0.95/0.2"


class Sensor(NamedTuple):
    p_detect: float
    p_false: float

    @property
    def inverted(self) -> "Sensor":
        """The sensor that is silent exactly where this one gives a cue."""
        return Sensor(1 - self.p_detect, 1 - self.p_false)


def read_sensors(text: str) -> list[Sensor]:
    """Sensors from words such as '0.8/0.2'."""
    try:
        sensors = [Sensor(*map(float, word.split("/"))) for word in text.split()]
    except (TypeError, ValueError):
        sensors = []
    if not 0 < len(sensors) <= MAX_SENSORS or not all(0 <= p <= 1 for s in sensors for p in s):
        raise UsageError(
            f"sensors must be 1 to {MAX_SENSORS} pairs of chances, p_detect/p_false, "
            f"such as '0.8/0.2 0.6/0.1', not {text[:80]!r}."
        )
    return sensors
