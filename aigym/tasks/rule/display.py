"""The rule task, as a player sees it."""

from aigym.envs.core.canvas import PAPER
from aigym.envs.core.world import Observation
from aigym.envs.rule.settings import CENTRE, IMAGES, LEFT, NOTHING, RIGHT, SLOTS, RuleSettings
from aigym.envs.rule.view import FEEDBACK, MASKED
from aigym.envs.rule.world import RuleLearning
from aigym.tasks.display import GREEN, PINK, Display, Scene, Tile


def rule_display(world: RuleLearning) -> Display:
    def scene(seen: Observation) -> Scene:
        tiles = [Tile((MASKED, GREEN, PINK)[seen["feedback"]], "?")] * len(SLOTS)
        if seen["where"] != NOTHING:
            tiles[seen["where"]] = Tile(PAPER, IMAGES[seen["what"]])
        new_block = "new block" if seen["feedback"] and not seen["progress"][0] else ""
        parts = f"reveals left {seen['reveals_left']}", FEEDBACK[seen["feedback"]], new_block
        return Scene(tiles, len(tiles), "   ".join(filter(None, parts)))

    keys = {key: action for action, key in enumerate("123thf")}
    keys |= {"left": LEFT, "up": CENTRE, "right": RIGHT}
    keys_help = "1 2 3: reveal, T H F: answer tool, house or face"
    drawn = "what", "where", "feedback", "reveals_left"
    return Display(_instructions(world.settings), keys, keys_help, scene, drawn)


def _instructions(settings: RuleSettings) -> str:
    images = "a tool, a house and a face"
    if settings.independent_images:
        images = "three images, each a tool, a house or a face"
    cue = "one of the three places" if settings.draw_cue else "the centre"
    text = (
        f"Each trial hides {images}, and one is the answer. The image in {cue} cues a hidden rule "
        f"that tells you which. You may reveal {settings.reveals} times before you answer. One "
        "more reveal loses the trial."
    )
    if settings.blocks > 1:
        text += " The rules may change with each block."
    if settings.change:
        text += " The rule may change after any trial, with no warning."
    if settings.noise:
        text += f" {settings.noise:.0%} of answers are marked, and paid, the wrong way round."
    return text
