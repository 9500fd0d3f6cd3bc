"""How many training steps a learner needs to reach each agent that plans with a model."""

import dataclasses

import numpy as np

from aigym.harness.storage.result import Result
from aigym.roster import MODELLED, family
from aigym_leaderboard.ranking import Board


@dataclasses.dataclass(frozen=True)
class Learner:
    result: Result
    steps: np.ndarray
    scores: np.ndarray

    @property
    def name(self) -> str:
        return self.result.agent

    def stays_above(self, score: float) -> int:
        """The first point of the curve from which it stays above `score`, or else its last."""
        behind = np.flatnonzero(self.scores[:-1] <= score)
        return int(self.steps[behind[-1] + 1 if len(behind) else 0])

    def against(self, target: Result) -> tuple[str, int]:
        """Such as ("ties from", 10**6). The verdict is that of the ranks, at the end of training.

        A tie dates from where the curve comes within the target's own margin of the target, or
        of the learner's final score if that is lower.
        """
        paired = self.result.return_estimate() - target.return_estimate()
        if paired.is_positive():
            return "ahead from", self.stays_above(target.score)
        if (paired * -1).is_positive():
            return "not by", int(self.steps[-1])
        level = min(target.score, self.result.score) - target.score_estimate().margin()
        return "ties from", self.stays_above(level)


@dataclasses.dataclass(frozen=True)
class Crossover:
    learners: list[Learner]
    targets: list[Result]


def crossover(board: Board) -> Crossover | None:
    task = board.definition
    # Curves are returns in training, so that must be on the very task that is scored.
    if (
        not board.example.scored
        or not task
        or task.game
        or task.world() is not task.training_world()
    ):
        return None
    targets = [r for a, r in board.results.items() if family(a) in MODELLED or a == "reference"]
    learners = [
        _learner(result)
        for result in board.results.values()
        if result.training_steps
        and all(result.learning_curves)
        and family(result.agent) not in MODELLED
        and result.trained_on in ("", result.label)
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
    return Learner(result, np.append(steps, result.training_steps), np.append(scores, result.score))
