"""The record of one agent's evaluation on one task."""

import json
from collections.abc import Hashable, Iterator, Mapping
from typing import Annotated, Any, Self

import numpy as np
import pydantic
from pydantic import AfterValidator, Field

from aigym.harness import statistics
from aigym.harness.plain import digest
from aigym.harness.statistics import Estimate
from aigym.tasks.seeds import OFFICIAL

MAX_NAME = 200
MAX_CURVE_POINTS = 1000
MAX_METRICS = 64
_LARGEST = 1e15


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it holds a control character")
    return text


def _array(dimensions: int, *, gaps: bool = False) -> Any:
    """With `gaps`, NaN marks an undefined value, which a file holds as null."""

    def validate(values: Any) -> np.ndarray:
        try:
            array = np.array(values, float)
        except (TypeError, ValueError, OverflowError):
            raise ValueError("it is not a full table of numbers") from None
        if array.ndim != dimensions or not array.size:
            raise ValueError(f"it must have {dimensions} dimensions, none of them empty")
        if not ((abs(array) < _LARGEST) | (gaps & np.isnan(array))).all():
            raise ValueError("it holds a missing or huge number")
        return array

    return pydantic.PlainValidator(validate)


def _listed(array: np.ndarray) -> list[Any]:
    if (array == array.round()).all():
        return array.astype(np.int64).tolist()
    return np.where(np.isnan(array), np.array(None), array).tolist()


Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), AfterValidator(_printable)]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Number = Annotated[float, Field(gt=-_LARGEST, lt=_LARGEST)]
_AS_LISTS = pydantic.PlainSerializer(_listed)
Row = Annotated[np.ndarray, _array(1), _AS_LISTS]
Table = Annotated[np.ndarray, _array(2), _AS_LISTS]
TableWithGaps = Annotated[np.ndarray, _array(2, gaps=True), _AS_LISTS]
LearningCurve = Annotated[list[tuple[Count, Number]], Field(max_length=MAX_CURVE_POINTS)]


def defined_means(metrics: Mapping[str, Any]) -> dict[str, float]:
    """The mean of each metric over the episodes that define it, if any do."""
    arrays = {name: np.array(values, float) for name, values in metrics.items()}
    return {name: float(np.nanmean(a)) for name, a in arrays.items() if not np.isnan(a).all()}


class Result(pydantic.BaseModel, frozen=True, extra="forbid"):
    """Tables are indexed by run, then episode."""

    task: Name
    task_version: Count
    task_settings: dict[Name, Any]
    agent: Name
    agent_settings: dict[str, Any]
    informed: bool
    sees_teammates: bool
    training_steps: Count
    training_declared: bool
    package_version: Name
    seconds_per_step: Annotated[Number, Field(gt=0)]
    seeds: Annotated[list[Count], Field(min_length=2)]
    returns: Table
    random_returns: Row
    oracle_returns: Row
    lengths: Table
    episode_metrics: Annotated[dict[Name, TableWithGaps], Field(max_length=MAX_METRICS)]
    curve: Annotated[list[Number], Field(min_length=1, max_length=MAX_CURVE_POINTS)]
    """Mean reward a step, in each equal share of an episode."""
    learning_curves: list[LearningCurve]
    """For each run, the agent's own (training steps, mean return) pairs, if it gave any."""

    @pydantic.model_validator(mode="after")
    def _check_shapes(self) -> Self:
        shape = len(self.learning_curves), len(self.seeds)
        tables = self.returns, self.lengths, *self.episode_metrics.values()
        rows = self.random_returns, self.oracle_returns
        if any(t.shape != shape for t in tables) or any(len(row) != shape[1] for row in rows):
            raise ValueError("it needs one value for each run and seed")
        if (np.diff(self.seeds) != 1).any():
            raise ValueError("its seeds must be consecutive")
        return self

    @property
    def metrics(self) -> dict[str, float]:
        return defined_means(self.episode_metrics)

    @property
    def scored(self) -> bool:
        """False if the oracle did no better than random, which leaves a score without a scale."""
        return statistics.has_scale(self.random_returns, self.oracle_returns)

    @property
    def score(self) -> float:
        return self.score_estimate().value

    @property
    def interval(self) -> tuple[float, float]:
        """95%, over what `interval_over` says."""
        return statistics.score_interval(self.returns, self.random_returns, self.oracle_returns)

    @property
    def interval_over(self) -> str:
        runs, episodes = self.returns.shape
        return f"{runs} runs" if runs > 1 else f"{episodes:,} episodes"

    @property
    def seed_set(self) -> range:
        return range(self.seeds[0], self.seeds[-1] + 1)

    @property
    def official_seeds(self) -> bool:
        return self.seeds[0] == OFFICIAL.start

    def return_estimate(self, *, over_runs: bool = True) -> Estimate:
        """Subtract another result's for a comparison that is paired on their common seeds."""
        runs: Hashable = (self.task, self.agent, self.returns.tobytes()) if over_runs else None
        return statistics.mean_return(self.returns, self.seed_set, runs)

    def score_estimate(self, *, over_runs: bool = True) -> Estimate:
        mean = self.return_estimate(over_runs=over_runs)
        return statistics.normalised(mean, self.random_returns, self.oracle_returns, self.seed_set)

    def first(self, episodes: int) -> "Result":
        """The result on the first few of its seeds. Its curve and its timing stay as they are."""
        arrays = {name: a[..., :episodes] for name, a in self if isinstance(a, np.ndarray)}
        metrics = {name: table[:, :episodes] for name, table in self.episode_metrics.items()}
        seeds = self.seeds[:episodes]
        return self.model_copy(update={**arrays, "episode_metrics": metrics, "seeds": seeds})

    def episodes(self) -> Iterator[dict[str, Any]]:
        """A tidy table, with a row for each episode of each run."""
        shared = {
            "task": self.task,
            "task_version": self.task_version,
            "task_settings": json.dumps(self.task_settings) if self.task_settings else "",
            "agent": self.agent,
            "informed": self.informed,
            "training_steps": self.training_steps,
        }
        metrics = {name: _listed(table) for name, table in self.episode_metrics.items()}
        for (run, episode), earned in np.ndenumerate(self.returns):
            row = shared | {
                "run": run,
                "episode": episode,
                "seed": self.seeds[episode],
                "length": int(self.lengths[run, episode]),
                "return": float(earned),
                "random_return": float(self.random_returns[episode]),
                "oracle_return": float(self.oracle_returns[episode]),
            }
            yield row | {name: t[run][episode] for name, t in metrics.items() if name not in row}

    @property
    def checksum(self) -> str:
        """Of the values alone, so that a file may be reformatted, even from 1.0 to 1."""
        return digest(json.loads(self.model_dump_json(), parse_int=float))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.checksum == other.checksum

    @property
    def headline(self) -> str:
        score = "no score (the oracle did no better than random)"
        if self.scored:
            low, high = self.interval
            score = (
                f"score {self.score:.3f} (95%: {low:.3f} to {high:.3f}, over {self.interval_over})"
            )
        return f"{self.agent} on {self.task}: {score}, mean return {self.returns.mean():.4g}"

    def __repr__(self) -> str:
        return f"<{self.headline}>"

    def __str__(self) -> str:
        metrics = (f"  {name}: {value:.4g}" for name, value in self.metrics.items())
        return "\n".join([self.headline, *metrics])
