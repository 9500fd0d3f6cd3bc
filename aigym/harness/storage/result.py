"""The record of one agent's evaluation on one task."""

import json
from collections.abc import Hashable, Iterator, Mapping
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
import pydantic
from pydantic import AfterValidator, Field

from aigym.errors import UsageError
from aigym.harness.storage.plain import digest
from aigym.harness.storage.statistics import Estimate, has_scale, mean_return, normalised
from aigym.tasks.seeds import OFFICIAL
from aigym.tasks.task import spelling

Knowledge = Literal["general", "tailored", "informed"]
KNOWLEDGE: tuple[Knowledge, ...] = get_args(Knowledge)
"""From least to most: raw observations alone, then code made for the task, then its model."""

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


def cause_of(error: pydantic.ValidationError) -> str:
    """The first field that a result was refused for, and why."""
    first = error.errors()[0]
    field = "".join(f"{str(name)[:40]!r}: " for name in first["loc"][:1])
    return field + first["msg"].removeprefix("Value error, ")


def checksum_of(text: str) -> str:
    """Of JSON's values alone, so that a file may be reformatted, even from 1.0 to 1."""
    return digest(json.loads(text, parse_int=float))


class Result(pydantic.BaseModel, frozen=True, extra="forbid"):
    """One agent's episodes on one task. `print` it, or read `score`, `interval` and `metrics`.

    `returns`, `lengths` and each of `episode_metrics` are (runs, episodes). `seeds` and the
    yardsticks' returns are (episodes,). docs/leaderboard.md describes every field.
    """

    task: Name
    task_version: Count
    task_settings: dict[Name, Any]
    agent: Name
    agent_settings: dict[str, Any]
    knowledge: Knowledge
    sees_teammates: bool
    repeatable: bool = True
    training_steps: Count
    training_declared: bool
    training_known: bool = True
    """False if no steps were counted and none declared, so that it may have had any number."""
    trained_on: Annotated[str, Field(max_length=MAX_NAME), AfterValidator(_printable)] = ""
    package_version: Name
    seconds_per_step: Annotated[Number, Field(gt=0)]
    seeds: Annotated[list[Count], Field(min_length=2)]
    returns: Table
    random_returns: Row
    oracle_returns: Row | None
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
        rows = [row for row in (self.random_returns, self.oracle_returns) if row is not None]
        if any(t.shape != shape for t in tables) or any(len(row) != shape[1] for row in rows):
            raise ValueError("it needs one value for each run and seed")
        if (np.diff(self.seeds) != 1).any():
            raise ValueError("its seeds must be consecutive")
        return self

    @property
    def label(self) -> str:
        """The task with its settings, such as `abcd,wells=16`."""
        return spelling(self.task, self.task_settings)

    @property
    def informed(self) -> bool:
        return self.knowledge == "informed"

    @property
    def metrics(self) -> dict[str, float]:
        return defined_means(self.episode_metrics)

    @property
    def scored(self) -> bool:
        """False if there is no oracle, or if it did no better than random."""
        return has_scale(self.random_returns, self.oracle_returns)

    @property
    def score(self) -> float:
        return self.score_estimate().value

    @property
    def interval(self) -> tuple[float, float]:
        """95%, counting the luck of both runs and episodes."""
        return self.score_estimate().interval

    @property
    def interval_over(self) -> str:
        runs, episodes = self.returns.shape
        return f"{runs} runs of " * (runs > 1) + f"{episodes:,} episodes"

    @property
    def seed_set(self) -> range:
        return range(self.seeds[0], self.seeds[-1] + 1)

    @property
    def official_seeds(self) -> bool:
        return self.seeds[0] == OFFICIAL.start

    def return_estimate(self, *, over_runs: bool = True) -> Estimate:
        """Subtract another result's for a comparison that is paired on their common seeds."""
        runs: Hashable = (self.task, self.agent, self.returns.tobytes()) if over_runs else None
        return mean_return(self.returns, self.seed_set, runs)

    def score_estimate(self, *, over_runs: bool = True) -> Estimate:
        if self.oracle_returns is None or not self.scored:
            raise UsageError(f"There is no score, as {self.unscored_because}. Compare returns.")
        mean = self.return_estimate(over_runs=over_runs)
        return normalised(mean, self.random_returns, self.oracle_returns, self.seed_set)

    @property
    def unscored_because(self) -> str:
        if self.oracle_returns is None:
            return "the task has no oracle"
        return "the oracle did no better than random"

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
            "knowledge": self.knowledge,
            "training_steps": self.training_steps if self.training_known else None,
        }
        metrics = {name: _listed(table) for name, table in self.episode_metrics.items()}
        oracle = self.oracle_returns
        for (run, episode), earned in np.ndenumerate(self.returns):
            row = shared | {
                "run": run,
                "episode": episode,
                "seed": self.seeds[episode],
                "length": int(self.lengths[run, episode]),
                "return": float(earned),
                "random_return": float(self.random_returns[episode]),
                "oracle_return": None if oracle is None else float(oracle[episode]),
            }
            yield row | {name: t[run][episode] for name, t in metrics.items() if name not in row}

    @property
    def checksum(self) -> str:
        return checksum_of(self.model_dump_json())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.checksum == other.checksum

    @property
    def headline(self) -> str:
        mean, over = self.return_estimate(), self.interval_over
        low, high = self.interval if self.scored else mean.interval
        if self.scored:
            found = f"score {self.score:.3f} (95%: {low:.3f} to {high:.3f}, over {over}), "
            found += f"mean return {mean.value:.4g}"
        else:
            found = f"mean return {mean.value:.4g} (95%: {low:.4g} to {high:.4g}, over {over}), "
            found += f"and no score, as {self.unscored_because}"
        elsewhere = self.trained_on not in ("", self.label)
        origin = f", trained on {self.trained_on}," * elsewhere
        return f"{self.agent}{origin} on {self.label}: {found}"

    def __repr__(self) -> str:
        return f"<{self.headline}>"

    def __str__(self) -> str:
        metrics = (f"  {name}: {value:.4g}" for name, value in self.metrics.items())
        return "\n".join([self.headline, *metrics])
