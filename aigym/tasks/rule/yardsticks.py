"""The rule task's `oracle` and `reference`."""

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.rule.settings import CENTRE, FIRST_ANSWER, IMAGES, LEFT, RIGHT
from aigym.envs.rule.world import RuleLearning
from aigym.tasks.bayes import informed
from aigym.tasks.briefing import Briefing
from aigym.tasks.rule.open_reference import OpenRuleReference
from aigym.tasks.yardsticks import Oracle

_ORDER = (CENTRE, LEFT, RIGHT)


class RuleOracle(Oracle):
    """Answers at once, and wrongly if the noise pays that more often."""

    def act(self) -> int:
        right = int(self.state["images"][self.world.target_slot(self.state)])
        return FIRST_ANSWER + (right + (self.model.noise > 0.5)) % len(IMAGES)


class RuleReference:
    """The ideal observer: for each centre image, it tries slots until one is right."""

    informed = True

    def __init__(self, briefing: Briefing) -> None:
        self.model = briefing.model

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.trials = 0
        self._start_trial(observation)

    def _start_trial(self, observation: Observation) -> None:
        if self.trials % self.model.trials == 0:
            self.untried = [list(_ORDER) for _ in IMAGES]
        self.seen: dict[int, int] = {}
        self.reveals_left = observation["reveals_left"]

    def act(self) -> int:
        if CENTRE not in self.seen:
            return CENTRE
        slot = self.untried[self.seen[CENTRE]][0]
        if slot in self.seen:
            return FIRST_ANSWER + self.seen[slot]
        return slot if self.reveals_left else FIRST_ANSWER + (self.seen[CENTRE] + 1) % len(IMAGES)

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        if not observation["feedback"]:
            self.seen[action] = observation["what"]
            self.reveals_left -= 1
            return
        untried = self.untried[self.seen[CENTRE]]
        if not reward and untried[0] in self.seen:
            untried[:] = untried[1:] or _ORDER  # none is left if the world is not as it was told
        self.trials += 1
        self._start_trial(observation)


@informed
def reference(briefing: Briefing, expects_change: bool = True) -> RuleReference | OpenRuleReference:
    """The reference that suits the model."""
    if briefing.model.is_open:
        return OpenRuleReference(briefing, expects_change)
    return RuleReference(briefing)


@informed
def blind(briefing: Briefing) -> RuleReference | OpenRuleReference:
    """The reference, but it expects no change of rule within a block."""
    return reference(briefing, expects_change=False)


BLIND = blind


def proven_optimum(world: RuleLearning) -> float | None:
    """The three images differ, so an answer tests one of a centre image's three slots.

    Its first trial is therefore wrong two times in three, and its second one time in three.
    """
    settings = world.settings
    if settings.rule is not None or settings.process != "human" or settings.is_open:
        return None
    showings = [(settings.trials + rank) // len(IMAGES) for rank in range(len(IMAGES))]
    errors = sum(2 / 3 * (count >= 1) + 1 / 3 * (count >= 2) for count in showings)
    return settings.blocks * (settings.trials - errors)
