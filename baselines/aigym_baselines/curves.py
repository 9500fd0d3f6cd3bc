"""Learning curves: the mean return of training episodes, by counted environment steps."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from aigym.tasks.lookup import get_task
from aigym_baselines.shipped import Shipped
from aigym_baselines.storage import RunFiles, RunRecord

Points = list[tuple[int, float]]

SPACING = 1.05
"""Each point is at least this many times as far along as the last, so early ones are dense."""
FEWEST_EPISODES = 30


def learning_curve(task: str, agent: str, run: int = 0) -> Points:
    """The curve of a shipped run."""
    return RunFiles(Shipped(agent).folder_for(get_task(task)), run).load_record().curve


class Curve:
    """A point stands at the step where its last episode ended, so it never credits early."""

    def __init__(self, points: Iterable[tuple[int, float]] = ()) -> None:
        self.points = list(points)
        self._total, self._episodes = 0.0, 0

    def add(self, steps: int, returns: Sequence[float]) -> None:
        self._total += sum(returns)
        self._episodes += len(returns)
        if not self.points or steps >= SPACING * self.points[-1][0]:
            self.close_point(steps)

    def close_point(self, steps: int) -> None:
        if self._episodes >= FEWEST_EPISODES:
            self.points.append((steps, round(self._total / self._episodes, 4)))
            self._total, self._episodes = 0.0, 0


def plot(record: RunRecord, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.semilogx(*zip(*record.curve, strict=True), marker=".")
    axes.set(xlabel="Environment steps", ylabel="Mean return on training seeds")
    axes.set_title(f"{record.agent} on {record.trained_on}, run {record.run}", parse_math=False)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=120)
