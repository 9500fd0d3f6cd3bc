"""The rule task's reset, step and observation."""

from aigym.envs.core.stream import below, uniform
from aigym.envs.core.world import Dynamics
from aigym.envs.rule.settings import (
    CENTRE,
    CORRECT,
    FIRST_ANSWER,
    INCORRECT,
    LEFT,
    NO_FEEDBACK,
    NOTHING,
    RIGHT,
    TOOL,
)
from aigym.jit import Record, jitable


@jitable
def start_block(state: Record, rules: Record) -> None:
    """Fills an urn of centre images evenly. Chance decides which get the odd ones."""
    state.trial = 0
    first = below(state, 3)
    for rank in range(3):
        state.urn[(first + rank) % 3] = (rules.trials + rank) // 3


@jitable
def start_trial(state: Record, rules: Record) -> None:
    state.reveals_left = rules.reveals
    state.progress[0] = state.trial / rules.trials
    if rules.independent:
        for slot in range(3):
            state.images[slot] = below(state, 3)
        return
    ball = below(state, rules.trials - state.trial)
    centre = (ball >= state.urn[0]) + (ball >= state.urn[0] + state.urn[1])
    state.urn[centre] -= 1
    # The face is two images on from the tool.
    turn = 1 + (uniform(state) < (rules.coupling if centre == TOOL else 0.5))
    state.images[LEFT] = (centre + turn) % 3
    state.images[CENTRE] = centre
    state.images[RIGHT] = (centre + 3 - turn) % 3


@jitable
def reset(state: Record, rules: Record) -> None:
    for block in range(rules.blocks):
        for image in range(3):
            state.rule[block, image] = below(state, 3) if rules.drawn else rules.rule[block, image]
    state.block = 0
    state.what = state.where = NOTHING
    state.feedback = NO_FEEDBACK
    start_block(state, rules)
    start_trial(state, rules)


@jitable
def step(state: Record, rules: Record, action: int) -> tuple[float, bool]:
    target = state.rule[state.block, state.images[CENTRE]]
    if action < FIRST_ANSWER and state.reveals_left > 0:
        if rules.independent and action != CENTRE and action != target:
            state.images[action] = below(state, 3)
        state.reveals_left -= 1
        state.what = state.images[action]
        state.where = action
        state.feedback = NO_FEEDBACK
        return 0.0, False
    reward = 1.0 if action - FIRST_ANSWER == state.images[target] else 0.0
    state.what = state.where = NOTHING
    state.feedback = CORRECT if reward else INCORRECT
    state.trial += 1
    if state.trial == rules.trials:
        if state.block + 1 == rules.blocks:
            state.reveals_left = rules.reveals
            state.progress[0] = 1.0
            return reward, True
        state.block += 1
        start_block(state, rules)
    start_trial(state, rules)
    return reward, False


@jitable
def observe(state: Record, rules: Record) -> None:
    """`step` sets every observed field as it goes."""


DYNAMICS = Dynamics(reset, step, observe)
