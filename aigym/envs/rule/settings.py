"""The rule task's vocabulary and settings, and the thesis' forms of it."""

import dataclasses
from typing import Any

from aigym.errors import UsageError
from aigym.settings import Settings, setting

IMAGES = ("tool", "house", "face")
SLOTS = ("left", "centre", "right")
TOOL, HOUSE, FACE = range(3)
LEFT, CENTRE, RIGHT = range(3)
NOTHING = 3
"""`what` and `where` when no slot is showing."""
NO_FEEDBACK, CORRECT, INCORRECT = range(3)
FIRST_ANSWER = 3
"""Actions below this reveal a slot. Action FIRST_ANSWER + i answers with image i."""
MAX_BLOCKS = 16
MAX_REVEALS = 100

FORMS: dict[str, dict[str, Any]] = {
    "experiment-1": {"blocks": 3, "rule": "LCR RLC RCL", "reveals": 5},
    "experiment-2": {"rule": "LCR", "reveals": 4, "coupling": 0.7},
    "simulation": {"rule": "LCR", "process": "spm"},
    "mirrored": {"rule": "RCL", "process": "spm"},
}
"""The settings of the thesis' sections 5.4, 5.6 and 5.8, and of 5.8 with its sides swapped."""


def _slots(text: Any, letters: int, blocks: int) -> list[tuple[int, ...]]:
    """A word of slots for each block, from one word or as many as blocks. Empty if malformed."""
    words = text.upper().replace(",", " ").split() if isinstance(text, str) else []
    if len(words) not in (1, blocks) or any(
        len(w) != letters or set(w) - set("LCR") for w in words
    ):
        return []
    return [tuple(map("LCR".index, word)) for word in words] * (blocks // len(words))


def parse_rule(rule: Any, blocks: int) -> list[tuple[int, ...]]:
    """For each block, the slot that holds the answer under each image of the cue."""
    slots = _slots(rule, len(IMAGES), blocks)
    if not slots:
        raise UsageError(
            "rule must be three of the letters L, C and R, the slots for tool, house and face, "
            f"such as 'LCR', once or for each of the {blocks} blocks, not {rule!r:.80}."
        )
    return slots


def parse_cue(cue: Any, blocks: int) -> list[int]:
    """For each block, the slot whose image the rule reads."""
    slots = _slots(cue, 1, blocks)
    if not slots:
        raise UsageError(
            f"cue must be L, C or R, once or for each of the {blocks} blocks, not {cue!r:.80}."
        )
    return [slot for (slot,) in slots]


@dataclasses.dataclass(frozen=True)
class RuleSettings(Settings):
    trials: int = setting(32, "Trials in a block", limits=(1, 10**6), length=True)
    blocks: int = setting(
        1, "Blocks in an episode, each with its own rule", limits=(1, MAX_BLOCKS), length=True
    )
    reveals: int = setting(
        3, "Reveals allowed in a trial. One more forfeits it", limits=(1, MAX_REVEALS)
    )
    rule: str | None = setting(
        None,
        "The answer's slot (L, C or R) under tool, house and face, a word a block. None: drawn",
    )
    coupling: float = setting(
        0.5, "The chance that the face is on the left when the tool is in the centre", limits=(0, 1)
    )
    process: str = setting(
        "human",
        "`spm` draws each image independently, and redraws a non-target side at every look",
        choices=("human", "spm"),
    )
    draw_cue: bool = setting(
        False, "Whether a rule draws the slot whose image it reads. If not, that is the centre"
    )
    independent_images: bool = setting(
        False, "Whether each slot draws its own image. If not, the three always differ"
    )
    change: float = setting(
        0.0, "The chance, after each trial, that the rule is drawn again", limits=(0, 1)
    )
    noise: float = setting(
        0.0, "The chance that an answer's reward and feedback are flipped", limits=(0, 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rule is not None:
            parse_rule(self.rule, self.blocks)
        if self.process == "spm" and self.coupling != 0.5:
            raise UsageError("coupling applies only to process='human'.")
        if self.independent_images and self.coupling != 0.5:
            raise UsageError("coupling applies only to independent_images=False.")
        if self.process == "spm" and self.draw_cue:
            raise UsageError("process='spm' redraws the side images, so it needs draw_cue=False.")

    @property
    def is_open(self) -> bool:
        """Whether any of the open world's settings is on."""
        return self.draw_cue or self.independent_images or self.change > 0 or self.noise > 0
