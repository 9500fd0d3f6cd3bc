"""The record of one agent's evaluation on one task."""

from typing import Annotated, Any

import numpy as np
import pydantic

from aigym.harness import statistics

Array = Annotated[
    np.ndarray,
    pydantic.PlainValidator(lambda values: np.array(values, float)),
    pydantic.PlainSerializer(np.ndarray.tolist),
]


class Result(pydantic.BaseModel, frozen=True):
    task: str
    task_version: int
    task_settings: dict[str, Any]
    agent: str
    agent_settings: dict[str, Any]
    informed: bool
    training_steps: int
    training_declared: bool
    package_version: str
    seeds: list[int]
    returns: Array
    """(runs, episodes)"""
    random_returns: Array
    oracle_returns: Array
    metrics: dict[str, float]
    curve: list[float]
    seconds_per_step: float

    @property
    def score(self) -> float:
        return statistics.score(self.returns, self.random_returns, self.oracle_returns)

    @property
    def interval(self) -> tuple[float, float]:
        return statistics.score_interval(self.returns, self.random_returns, self.oracle_returns)
