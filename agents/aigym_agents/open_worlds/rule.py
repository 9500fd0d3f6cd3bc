"""`aif-open` in the rule task."""

import types
from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.rule.settings import (
    CORRECT,
    FIRST_ANSWER,
    IMAGES,
    INCORRECT,
    NO_FEEDBACK,
    NOTHING,
)
from aigym.tasks.arrays import transitions
from aigym.tasks.briefing import Briefing
from aigym.tasks.rule.arrays import FEEDBACK
from aigym_agents.engine import Model
from aigym_agents.open_worlds.rule_hypotheses import (
    CHANGE,
    DISPLAYS,
    NOISE,
    POINTING,
    RuleHypotheses,
    Trial,
)
from aigym_agents.open_worlds.settings import OpenSettings

SCENE, LAST_ACTION = range(2)
"""The factors. A scene is 3 × display + the right answer."""
_ACTIONS = FIRST_ANSWER + len(IMAGES)


def trial_model(feedback_utilities: np.ndarray) -> Model:
    """A look shows an image, and an answer shows whether it was right."""
    images, right = DISPLAYS.repeat(3, axis=0), np.tile(range(3), len(DISPLAYS))
    what = np.hstack([images, np.full_like(images, NOTHING)])
    judged = np.where(right[:, None] == range(3), CORRECT, INCORRECT)
    feedback = np.hstack([np.full_like(images, NO_FEEDBACK), judged])
    return Model(
        A=[np.eye(NOTHING + 1)[:, what], np.eye(3)[:, feedback]],
        B=[np.eye(len(right)), transitions(np.tile(range(_ACTIONS), (_ACTIONS, 1)))],
        C=[np.zeros(NOTHING + 1), feedback_utilities],
    )


class RuleAgent:
    """The hypotheses set each trial's prior over scenes, and its outcome weighs them."""

    informed = True
    belief_labels = types.MappingProxyType(
        {"answer": IMAGES, "kind of rule": ("pointing", "naming", "none of these")}
        | {"expected rates": ("noise", "change")}
    )

    def __init__(self, briefing: Briefing, **settings: Any) -> None:
        self.settings = chosen = OpenSettings.of(settings)
        self.engine = chosen.engine(trial_model(briefing.model.C[FEEDBACK]))
        self.hypotheses = RuleHypotheses(chosen.structure)

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self._start_trial()

    def _start_trial(self) -> None:
        self.engine.start(priors={SCENE: self.hypotheses.answers().ravel() / len(DISPLAYS)})

    def _scene(self) -> np.ndarray:
        """(displays, answers)"""
        return self.engine.posterior(SCENE).reshape(-1, 3)

    def action_values(self) -> np.ndarray:
        return self.engine.action_values()

    def act(self) -> int:
        return self.engine.act(self.rng)

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        if not observation["feedback"]:
            self.engine.observe(action, (int(observation["what"]), NO_FEEDBACK))
            return
        answer = int(action) - FIRST_ANSWER if action >= FIRST_ANSWER else None
        ends_block = observation["progress"][0] == 0
        self.hypotheses.learn(Trial(self._scene().sum(axis=1), answer, reward > 0, ends_block))
        self._start_trial()

    def beliefs(self) -> dict[str, np.ndarray]:
        weights = self.hypotheses.weights
        rules, regimes = weights[:, :-1].sum(axis=0), weights.sum(axis=1)
        kinds = [*map(np.sum, np.split(rules, [len(POINTING)])), self.hypotheses.none_of_these]
        return {
            "answer": self._scene().sum(axis=0),
            "kind of rule": np.array(kinds),
            "expected rates": np.array([NOISE, CHANGE]) @ regimes,
        }


AIF_OPEN = RuleAgent
