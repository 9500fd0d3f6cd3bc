"""The reference for the rule task with any open setting on."""

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.rule.settings import FIRST_ANSWER, IMAGES, SLOTS
from aigym.tasks.briefing import Briefing
from aigym.tasks.rule.posterior import RULES, RuleFilter


def _worth(pay: np.ndarray, slots: list[int], reveals: int) -> np.ndarray:
    """The chance of pay under the best use of `reveals`, by the images of all other slots."""
    if not reveals:
        return pay.sum(axis=tuple(slots), keepdims=True).max(axis=-1)
    return np.max([_worth_of(slot, pay, slots, reveals) for slot in slots], axis=0)


def _worth_of(slot: int, pay: np.ndarray, slots: list[int], reveals: int) -> np.ndarray:
    """`_worth`, when `slot` is revealed first."""
    others = [other for other in slots if other != slot]
    return _worth(pay, others, reveals - 1).sum(axis=slot, keepdims=True)


class OpenRuleReference:
    """Reveals every slot, or those worth most if it cannot, and gives the likeliest to pay."""

    informed = True
    belief_labels = {"cue": SLOTS, "pay": IMAGES}  # noqa: RUF012

    def __init__(self, briefing: Briefing, expects_change: bool = True) -> None:
        self.model = briefing.model
        self.change = self.model.change if expects_change else 0.0

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.filter = RuleFilter(self.model)
        self.trials = 0
        self.seen: dict[int, int] = {}
        self.reveals_left = observation["reveals_left"]

    def act(self) -> int:
        unseen = [slot for slot in range(len(SLOTS)) if slot not in self.seen]
        if not unseen or not self.reveals_left:
            return FIRST_ANSWER + int(self._pay_by_answer().argmax())
        if self.reveals_left >= len(unseen):
            return unseen[0]
        pay = self.filter.expected_pay(self.seen)
        return max(unseen, key=lambda slot: _worth_of(slot, pay, unseen, self.reveals_left).item())

    def _pay_by_answer(self) -> np.ndarray:
        return self.filter.expected_pay(self.seen).sum(axis=(0, 1, 2))

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.reveals_left = observation["reveals_left"]
        if not observation["feedback"]:
            self.seen[action] = observation["what"]
            return
        if action >= FIRST_ANSWER:
            self.filter.learn(self.seen, action - FIRST_ANSWER, reward > 0)
        self.trials += 1
        self.filter.drift(self.change if self.trials % self.model.trials else 1.0)
        self.seen = {}

    def beliefs(self) -> dict[str, np.ndarray]:
        """`cue` is (slots,), `rule` is (cue images, answer slots), and `pay` is (answers,)."""
        marginals = np.array([np.bincount(part, self.filter.weights) for part in RULES.T])
        return {"cue": marginals[0], "rule": marginals[1:], "pay": self._pay_by_answer()}
