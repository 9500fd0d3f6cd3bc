"""Times our code beside a peer's, on one core and in one run."""

import dataclasses
import os
import time
from collections.abc import Callable

ROUNDS = 7
ROUND_SECONDS = 0.05

Call = Callable[[], object]


@dataclasses.dataclass(frozen=True)
class Comparison:
    """One row of the sweep, in seconds for the same amount of work."""

    subject: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target_ratio: float | None = None
    target_seconds: float | None = None

    def per(self, count: int) -> "Comparison":
        """For one of the `count` like things that each timed call did."""
        peer_seconds = self.peer_seconds and self.peer_seconds / count
        return dataclasses.replace(self, seconds=self.seconds / count, peer_seconds=peer_seconds)

    @property
    def ratio(self) -> float | None:
        return self.peer_seconds and self.peer_seconds / self.seconds

    @property
    def missed(self) -> bool:
        too_slow = self.target_seconds is not None and self.seconds > self.target_seconds
        return too_slow or (self.ratio or 0) < (self.target_ratio or 0)


def use_one_core() -> None:
    """Call this before NumPy, torch or JAX is imported."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def seconds_per_call(*calls: Call) -> list[float]:
    """The median CPU time of each call. Rounds alternate, so that drift hits all alike."""
    for call in calls:
        call()  # compiles
    repeats = [max(1, int(ROUND_SECONDS / _time(call, 3))) for call in calls]
    rounds = [list(map(_time, calls, repeats)) for _ in range(ROUNDS)]
    return [sorted(times)[ROUNDS // 2] for times in zip(*rounds, strict=True)]


def compare(
    subject: str, ours: Call, peer: str, theirs: Call, target_ratio: float | None = 2
) -> Comparison:
    seconds, peer_seconds = seconds_per_call(ours, theirs)
    return Comparison(subject, seconds, peer, peer_seconds, target_ratio)


def _time(call: Call, repeats: int) -> float:
    started = time.process_time()
    for _ in range(repeats):
        call()
    return max(time.process_time() - started, 1e-7) / repeats
