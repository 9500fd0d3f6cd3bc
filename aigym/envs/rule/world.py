"""Rule learning: the centre image says which of three masked slots holds the answer."""

from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.envs.core.world import Fields, World
from aigym.envs.rule.dynamics import DYNAMICS
from aigym.envs.rule.open_dynamics import OPEN_DYNAMICS
from aigym.envs.rule.settings import (
    CENTRE,
    FACE,
    FIRST_ANSWER,
    HOUSE,
    IMAGES,
    MAX_BLOCKS,
    SLOTS,
    TOOL,
    RuleSettings,
    parse_cue,
    parse_rule,
)
from aigym.errors import UsageError
from aigym.jit import Record


class RuleLearning(World):
    """Hidden fields: `block`, `trial`, `images[slot]`, and `rule[block, cue image]`, a slot.

    Open settings add `cue[block]`, the slot whose image the rule reads.
    """

    Settings = RuleSettings
    dynamics = DYNAMICS
    viewer = "aigym.envs.rule.view"
    options = ("rule", "cue")
    action_names = (*(f"reveal {slot}" for slot in SLOTS), *(f"answer {name}" for name in IMAGES))
    settings: RuleSettings

    def __init__(self, settings: RuleSettings) -> None:
        # Two sizes of record: a small one for the task itself, and one for any other setting.
        rule = np.zeros((1 if settings.blocks == 1 else MAX_BLOCKS, len(IMAGES)), np.uint8)
        if settings.rule is not None:
            rule[: settings.blocks] = parse_rule(settings.rule, settings.blocks)
        redraws = settings.process == "spm"
        cue: Fields = []
        if settings.is_open:
            self.dynamics = OPEN_DYNAMICS
            cue = [("cue", np.uint8, (len(rule),))]
        super().__init__(
            settings,
            horizon=settings.blocks * settings.trials * (settings.reveals + 1),
            observed={
                "what": spaces.Discrete(len(IMAGES) + 1),
                "where": spaces.Discrete(len(SLOTS) + 1),
                "feedback": spaces.Discrete(3),
                "reveals_left": spaces.Discrete(settings.reveals + 1),
                "progress": spaces.Box(0, 1, (1,), np.float32),
            },
            hidden=[
                ("trial", np.int32),
                ("urn", np.int32, (len(IMAGES),)),
                ("block", np.uint8),
                ("images", np.uint8, (len(SLOTS),)),
                ("rule", np.uint8, rule.shape),
                *cue,
            ],
            rules={
                "rule": rule,
                "drawn": settings.rule is None,
                "independent": redraws or settings.independent_images,
                "draw_cue": settings.draw_cue,
                "change": settings.change,
                "noise": settings.noise,
                "trials": settings.trials,
                "blocks": settings.blocks,
                "reveals": settings.reveals,
                # By action, then by the right answer's image or slot.
                "pay": np.eye(len(self.action_names), len(IMAGES), -FIRST_ANSWER),
                "redrawn": np.array([[0, 1, 1], [0, 0, 0], [1, 1, 0]], np.uint8) * redraws,
                # By centre image: the left and right images, and the chance that they swap.
                "sides": np.array([[HOUSE, FACE], [FACE, TOOL], [TOOL, HOUSE]], np.uint8),
                "swap_chances": [settings.coupling, 0.5, 0.5],
            },
        )

    def cue_slot(self, state: Record) -> int:
        """The slot whose image the current rule reads."""
        return int(state["cue"][state["block"]]) if self.settings.draw_cue else CENTRE

    def target_slot(self, state: Record) -> int:
        """The slot that holds this trial's answer."""
        return int(state["rule"][state["block"], state["images"][self.cue_slot(state)]])

    def fix(self, state: Record, rule: Any = None, cue: Any = None, **_: Any) -> None:
        """`rule` is written as the setting is: 'LCR', or a word for each block.

        `cue` is the slot that it reads: 'L', 'C' or 'R', or a letter for each block.
        """
        if cue is not None:
            if not self.settings.draw_cue:
                raise UsageError("The option cue needs draw_cue=True.")
            state.cue[: self.settings.blocks] = parse_cue(cue, self.settings.blocks)
        if rule is not None:
            state.rule[: self.settings.blocks] = parse_rule(rule, self.settings.blocks)
