"""The rule task's `oracle` and `reference`."""

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.rule.settings import CENTRE, FIRST_ANSWER, IMAGES, LEFT, RIGHT
from aigym.envs.rule.world import RuleLearning
from aigym.tasks.briefing import Briefing
from aigym.tasks.yardsticks import Oracle


class RuleOracle(Oracle):
    """Answers at once."""

    def act(self) -> int:
        return FIRST_ANSWER + int(self.state["images"][self.world.target_slot(self.state)])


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
            self.untried = [[CENTRE, LEFT, RIGHT] for _ in IMAGES]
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
            del untried[0]
        self.trials += 1
        self._start_trial(observation)


def proven_optimum(world: RuleLearning) -> float | None:
    """The three images differ, so an answer tests one of a centre image's three slots.

    Its first trial is therefore wrong two times in three, and its second one time in three.
    """
    settings = world.settings
    if settings.rule is not None or settings.process != "human":
        return None
    showings = [(settings.trials + rank) // len(IMAGES) for rank in range(len(IMAGES))]
    errors = sum(2 / 3 * (count >= 1) + 1 / 3 * (count >= 2) for count in showings)
    return settings.blocks * (settings.trials - errors)
