"""The exact filter over rules: a cue slot, and the answer's slot under each of its images."""

import itertools

import numpy as np

from aigym.envs.rule.settings import CENTRE, FACE, HOUSE, TOOL
from aigym.tasks.bayes import normalised
from aigym.tasks.rule.model import RuleModel

RULES = np.array(list(itertools.product(range(3), repeat=4)))
"""(81, 4): the cue slot, then the answer's slot when it shows a tool, a house and a face."""

_IMAGES = np.moveaxis(np.indices((3, 3, 3)), 0, -1)
_TARGETS = RULES[np.arange(len(RULES)), 1 + _IMAGES[..., RULES[:, 0]]]
_RIGHT = 1.0 * (np.take_along_axis(_IMAGES, _TARGETS, -1)[..., None, :] == np.arange(3)[:, None])
"""(left, centre, right, answer, rule): 1 where the rule gives that answer to those images."""


def image_chances(model: RuleModel) -> np.ndarray:
    """(left, centre, right) images. The balance of centre images over a block is left out."""
    if model.independent_images or model.process == "spm":
        return np.full((3, 3, 3), 1 / 27)
    chances = np.zeros((3, 3, 3))
    for images in itertools.permutations(range(3)):
        chances[images] = 1 / 6
    chances[FACE, TOOL, HOUSE] = model.coupling / 3
    chances[HOUSE, TOOL, FACE] = (1 - model.coupling) / 3
    return chances


class RuleFilter:
    """`weights` is (81,), over `RULES`. `seen` maps each revealed slot to its image."""

    def __init__(self, model: RuleModel) -> None:
        self.model = model
        self.images = image_chances(model)
        possible = (RULES[:, 0] == CENTRE) | model.draw_cue
        self.weights = self.prior = possible / possible.sum()

    def _pay(self, seen: dict[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """By the images not seen: their chances, and the chance of pay by answer and rule."""
        view = tuple(slice(seen[s], seen[s] + 1) if s in seen else slice(None) for s in range(3))
        noise, images = self.model.noise, self.images[view]
        return normalised(images, np.full(images.shape, 1 / images.size)), noise + (
            1 - 2 * noise
        ) * _RIGHT[view]

    def expected_pay(self, seen: dict[int, int]) -> np.ndarray:
        """(left, centre, right, answer): the chance of those images and of pay for that answer.

        The axis of a slot that is seen has length 1.
        """
        images, pay = self._pay(seen)
        return images[..., None] * (pay @ self.weights)

    def learn(self, seen: dict[int, int], answer: int, paid: bool) -> None:
        images, pay = self._pay(seen)
        pays = images.ravel() @ pay[..., answer, :].reshape(images.size, -1)
        self.weights = normalised(self.weights * (pays if paid else (1 - pays).clip(0)), self.prior)

    def drift(self, change: float) -> None:
        """Allows for that chance that the rule was drawn again."""
        self.weights = (1 - change) * self.weights + change * self.prior
