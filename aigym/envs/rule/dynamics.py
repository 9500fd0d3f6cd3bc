"""The rule task's reset, step and observation.

Tables stand in for conditions, as a branch on a coin toss costs more than the rest of a step.
"""

from aigym.envs.core.stream import below, uniform
from aigym.envs.core.world import Dynamics
from aigym.envs.rule.settings import (
    CENTRE,
    FIRST_ANSWER,
    INCORRECT,
    LEFT,
    NO_FEEDBACK,
    NOTHING,
    RIGHT,
)
from aigym.jit import Record, inlined, jitable


@jitable
def start_block(state: Record, rules: Record) -> None:
    """Fills an urn of centre images evenly. Chance decides which get the odd ones."""
    state.trial = 0
    first = below(state, 3)
    for rank in range(3):
        state.urn[(first + rank) % 3] = (rules.trials + rank) // 3


@inlined
def start_trial(state: Record, rules: Record) -> None:
    state.reveals_left = rules.reveals
    state.progress[0] = state.trial / rules.trials


@inlined
def deal(state: Record, rules: Record) -> None:
    """Draws a trial's images."""
    if rules.independent:
        # Drawn before any is stored, so that the stream can stay in a register.
        left, centre, right = below(state, 3), below(state, 3), below(state, 3)
        state.images[LEFT], state.images[CENTRE], state.images[RIGHT] = left, centre, right
        return
    ball = below(state, rules.trials - state.trial)
    centre = (ball >= state.urn[0]) + (ball >= state.urn[0] + state.urn[1])
    state.urn[centre] -= 1
    swapped = int(uniform(state) < rules.swap_chances[centre])
    state.images[LEFT] = rules.sides[centre, swapped]
    state.images[CENTRE] = centre
    state.images[RIGHT] = rules.sides[centre, 1 - swapped]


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
    deal(state, rules)


@inlined
def reveal(state: Record, rules: Record, slot: int, target: int) -> None:
    if rules.redrawn[slot, target]:
        state.images[slot] = below(state, 3)
    state.reveals_left -= 1
    state.what = state.images[slot]
    state.where = slot
    state.feedback = NO_FEEDBACK


@inlined
def end_trial(state: Record, rules: Record, reward: float) -> bool:
    """Gives the feedback, and starts the next trial, still to be dealt. True if there is none."""
    state.what = state.where = NOTHING
    state.feedback = INCORRECT - int(reward)
    state.trial += 1
    if state.trial == rules.trials:
        if state.block + 1 == rules.blocks:
            state.reveals_left = rules.reveals
            state.progress[0] = 1.0
            return True
        state.block += 1
        start_block(state, rules)
    start_trial(state, rules)
    return False


@jitable
def is_reveal(state: Record, rules: Record, action: int) -> bool:
    return (action < FIRST_ANSWER) & (state.reveals_left > 0)


@inlined
def step(state: Record, rules: Record, action: int) -> tuple[float, bool]:
    target = state.rule[state.block, state.images[CENTRE]]
    if is_reveal(state, rules, action):
        reveal(state, rules, action, target)
        return 0.0, False
    reward = rules.pay[action, state.images[target]]
    if end_trial(state, rules, reward):
        return reward, True
    deal(state, rules)
    return reward, False


@jitable
def observe(state: Record, rules: Record) -> None:
    """`step` sets every observed field as it goes."""


DYNAMICS = Dynamics(reset, step, observe, is_reveal)
