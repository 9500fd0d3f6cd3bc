"""Voices: weightings of the terms of expected free energy. The paper gives no numbers."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from aigym.errors import UsageError
from aigym.settings import Settings, checked, setting

MODES = ("Explore", "PursueGoal", "Recharge", "AvoidThreat", "Verify")
EXPLORE, PURSUE_GOAL, RECHARGE, AVOID_THREAT, VERIFY = range(len(MODES))
_WEIGHT = (-(10**6), 10**6)


@dataclasses.dataclass(frozen=True)
class Voice(Settings):
    """Weights on the costs of one imagined step. Progress and epistemic value are gains."""

    name: str = setting("Voice", "Its label in plots")
    shares: tuple[float, ...] = setting((1.0,) * len(MODES), "Its row of the template, by mode")
    hazard: float = setting(0.0, "The believed chance of a hazard", limits=_WEIGHT)
    distance: float = setting(0.0, "Distance to the subgoal, over twice the size", limits=_WEIGHT)
    progress: float = setting(0.0, "The fall in that distance, clipped to ±1", limits=_WEIGHT)
    battery: float = setting(0.0, "The share of battery below its set point", limits=_WEIGHT)
    viability: float = setting(0.0, "Steps short of a charger, reserve included", limits=_WEIGHT)
    reset: float = setting(0.0, "Reset memory", limits=_WEIGHT)
    idle: float = setting(0.0, "Staying in place", limits=_WEIGHT)
    revisit: float = setting(0.0, "Recent visits to the cell", limits=_WEIGHT)
    ambiguity: float = setting(0.0, "The entropy of the hazard belief", limits=_WEIGHT)
    epistemic: float = setting(0.0, "That entropy, raised by novelty", limits=_WEIGHT)
    reversal: float = setting(0.0, "A first move back to the previous cell", limits=_WEIGHT)

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.shape(self.shares) != (len(MODES),):
            raise UsageError(f"shares must be a number for each of {', '.join(MODES)}.")
        shares = tuple(checked("A share", share, float, (0, 10**6)) for share in self.shares)
        object.__setattr__(self, "shares", shares)

    def scaled(self, **factors: float) -> "Voice":
        """A copy with the named weights multiplied."""
        weights = {term: factor * getattr(self, term, 0) for term, factor in factors.items()}
        return Voice.of(vars(self) | weights)


TERMS = tuple(field.name for field in dataclasses.fields(Voice))[2:]

# fmt: off
_TEMPLATE = {
    "Safety":    (0.20, 0.25, 0.20, 0.60, 0.35),
    "Goal":      (0.20, 0.50, 0.15, 0.15, 0.10),
    "Epistemic": (0.40, 0.05, 0.05, 0.05, 0.40),
    "Energy":    (0.05, 0.05, 0.50, 0.05, 0.05),
    "Habit":     (0.15, 0.15, 0.10, 0.15, 0.10),
}
_WEIGHTS = {  # in the order of TERMS
    "Safety":    (20, 1.5, 0.6, 0, 0.05, 6.0, 0.05, 0.5, 0.7, 0, 0),
    "Goal":      ( 6, 6.0, 2.0, 0, 0.05, 1.5, 0.10, 0.5, 0.0, 0, 0),
    "Epistemic": ( 6, 1.5, 0.6, 0, 0.05, 1.5, 0.05, 1.5, 0.0, 2, 0),
    "Energy":    ( 6, 3.0, 1.0, 5, 0.50, 1.5, 0.00, 0.0, 0.0, 0, 0),
    "Habit":     ( 6, 1.5, 0.6, 0, 0.05, 1.5, 0.20, 2.5, 0.0, 0, 0.75),
}
# fmt: on
VOICES = tuple(Voice(name, shares, *_WEIGHTS[name]) for name, shares in _TEMPLATE.items())


def weight_table(voices: Sequence[Voice]) -> np.ndarray:
    """(voices,) records, with a field for each of `TERMS`."""
    rows = [tuple(getattr(voice, term) for term in TERMS) for voice in voices]
    return np.array(rows, [(term, float) for term in TERMS])


def averaged(voices: Sequence[Voice]) -> Voice:
    """One voice with the mean of each weight."""
    table = weight_table(voices)
    return Voice.of({"name": "Average"} | {term: table[term].mean() for term in TERMS})
