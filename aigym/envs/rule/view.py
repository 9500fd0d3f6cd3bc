"""The rule task as a picture and as text."""

import numpy as np

from aigym.envs.core.canvas import GOAL, INK, PAPER, WALL, Canvas
from aigym.envs.rule.settings import IMAGES, SLOTS
from aigym.envs.rule.world import RuleLearning
from aigym.jit import Record

FEEDBACK = ("", "correct", "incorrect")
MASKED = (160, 164, 176)


def picture(world: RuleLearning, state: Record) -> np.ndarray:
    """The slots, light where revealed, above the rule, with the part that applies in gold."""
    colours = np.array([[MASKED] * 3, [WALL] * 3])
    colours[0, np.arange(3) == state.where] = PAPER
    cue = state.images[world.cue_slot(state)]
    colours[1, cue] = GOAL
    canvas = Canvas(colours, _caption(world, state))
    for slot, image in enumerate(state.images):
        canvas.label(slot, IMAGES[image], size=0.25)
    for image, part in enumerate(_rule(state)):
        canvas.label(3 + image, part, INK if image == cue else PAPER, 0.13)
    return canvas.pixels()


def text(world: RuleLearning, state: Record) -> str:
    slots = [
        f"[{IMAGES[image].upper():^7}]" if slot == state.where else f"({IMAGES[image]:^7})"
        for slot, image in enumerate(state.images)
    ]
    return "\n".join([" ".join(slots), ", ".join(_rule(state)), _caption(world, state)])


def _rule(state: Record) -> list[str]:
    slots = state.rule[state.block]
    return [f"{name}: {SLOTS[slot]}" for name, slot in zip(IMAGES, slots, strict=True)]


def _caption(world: RuleLearning, state: Record) -> str:
    block = f"block {state.block + 1}   " if world.settings.blocks > 1 else ""
    trial = min(state.trial + 1, world.settings.trials)
    feedback = FEEDBACK[state.feedback]
    cue = f"cue {SLOTS[world.cue_slot(state)]}   " if world.settings.draw_cue else ""
    return f"{block}trial {trial}   {cue}reveals left {state.reveals_left}   {feedback}".rstrip()
