"""A trial of the rule task as a generative model (thesis, sections 5.3 and 5.5).

The factors are where the agent looks, its decision, and the scene: 3 × centre image + target.
"""

import numpy as np

from aigym.envs.rule.settings import CENTRE, CORRECT, INCORRECT, LEFT, NO_FEEDBACK, NOTHING, RIGHT
from aigym.tasks.arrays import Arrays, normalised, transitions

WHERE, DECISION, SCENE = range(3)
"""The factors."""
WHAT, FEEDBACK = 0, 2
"""The modalities on either side of `where`."""
SIDES = [LEFT, RIGHT]

_KNOWN_COUNT = 128
_ERROR_UTILITY = -4
_LATE_UTILITY = -8


def rule_arrays(reveals: int, correct_utility: float = 0.0) -> Arrays:
    """Assumes no rule: what the sides show, and which scenes occur, are to be learnt."""
    what, scenes = np.zeros((4, 9, 4)), np.ones(9)
    what[:3, :, SIDES] = 1
    what[:3, :, CENTRE] = _KNOWN_COUNT * np.eye(3).repeat(3, axis=1)
    what[NOTHING, :, NOTHING] = _KNOWN_COUNT

    utilities = np.zeros((reveals + 2, 3))
    utilities[:, CORRECT], utilities[:, INCORRECT] = correct_utility, _ERROR_UTILITY
    utilities[-1, NO_FEEDBACK] = _LATE_UTILITY

    looks = [(slot, NOTHING, 0) for slot in range(3)]
    decisions = [(NOTHING, image, 0) for image in range(3)]
    go_to = np.tile(range(4), (4, 1))
    return Arrays(
        A=[normalised(what), np.eye(4), feedback(np.tile(range(3), (3, 1)))],
        B=[transitions(go_to), transitions(go_to), np.eye(9)[..., None]],
        C=[np.zeros(4), np.zeros(4), utilities],
        D=[np.eye(4)[NOTHING], np.eye(4)[NOTHING], normalised(scenes)],
        A_dependencies=[[SCENE, WHERE], [WHERE], [SCENE, DECISION]],
        actions=np.array(looks + decisions),
        modalities=("what", "where", "feedback"),
        counts={("A", WHAT): what, ("D", SCENE): scenes},
    )


def feedback(answers: np.ndarray) -> np.ndarray:
    """A[FEEDBACK], given (centre image, target) the decision that counts as correct."""
    array = np.zeros((3, 9, 4))
    array[CORRECT, :, :3] = np.eye(3)[answers.ravel()]
    array[INCORRECT, :, :3] = 1 - array[CORRECT, :, :3]
    array[NO_FEEDBACK, :, NOTHING] = 1
    return array
