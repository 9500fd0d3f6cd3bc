"""How many training steps a learner needs to pass each active inference agent."""

import dataclasses

import numpy as np

from aigym.harness.storage.result import Result
from aigym.registry import TEST
from aigym.roster import MODELLED, family
from aigym_leaderboard.ranking import Board


@dataclasses.dataclass(frozen=True)
class Learner:
    name: str
    steps: np.ndarray
    scores: np.ndarray

    def passes(self, score: float) -> int | None:
        """The first point of the curve from which it stays above `score` to the end."""
        behind = np.flatnonzero(self.scores <= score)
        first = behind[-1] + 1 if len(behind) else 0
        return int(self.steps[first]) if first < len(self.steps) else None


@dataclasses.dataclass(frozen=True)
class Crossover:
    learners: list[Learner]
    targets: dict[str, float]
    """The scores of the agents with a model, and of `reference`."""


def crossover(board: Board) -> Crossover | None:
    if not board.example.scored:
        return None
    results = board.results.values()
    targets = {
        result.agent: result.score
        for result in results
        if family(result.agent) in MODELLED or result.agent == "reference"
    }
    learners = [
        _learner(result)
        for result in results
        if result.training_steps
        and all(result.learning_curves)
        and result.agent not in targets
        and result.trained_on in ("", result.label)  # or its curve is of another task
        and not any(name.startswith(TEST) for name in result.task_settings)
    ]
    return Crossover(learners, targets) if learners else None


def _learner(result: Result) -> Learner:
    """The mean of the runs' own curves, ending on the score that the harness measured."""
    curves = [np.array(sorted(curve)).T for curve in result.learning_curves]
    steps = np.unique(curves[0][0])
    steps = steps[(steps > 0) & (steps < result.training_steps)]
    returns = np.mean([np.interp(steps, *curve) for curve in curves], axis=0)
    random, oracle = result.random_returns.mean(), np.mean(result.oracle_returns)  # type: ignore[arg-type]
    scores = (returns - random) / (oracle - random)
    return Learner(
        result.agent, np.append(steps, result.training_steps), np.append(scores, result.score)
    )
