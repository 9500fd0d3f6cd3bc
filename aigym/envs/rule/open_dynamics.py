"""The rule task with a cue in any slot, a rule that changes, and feedback that errs."""

import numpy as np

from aigym.envs.core.stream import below, bits
from aigym.envs.core.world import Dynamics
from aigym.envs.rule import dynamics
from aigym.envs.rule.dynamics import deal, end_trial, is_reveal, observe, reveal
from aigym.envs.rule.settings import CENTRE, FIRST_ANSWER
from aigym.jit import Record, inlined, jitable

_HALF = np.uint64(2**32 - 1)
_TRIPLES = np.array(list(np.ndindex(3, 3, 3)), np.uint8)


@inlined
def draw_cue(state: Record, rules: Record, block: int) -> None:
    state.cue[block] = below(state, 3) if rules.draw_cue else CENTRE


@inlined
def change_rule(state: Record, rules: Record) -> None:
    draw_cue(state, rules, state.block)
    for image in range(3):
        state.rule[state.block, image] = below(state, 3)


@jitable
def reset(state: Record, rules: Record) -> None:
    dynamics.reset(state, rules)
    for block in range(rules.blocks):
        draw_cue(state, rules, block)


@inlined
def step(state: Record, rules: Record, action: int) -> tuple[float, bool]:
    target = state.rule[state.block, state.images[state.cue[state.block]]]
    if is_reveal(state, rules, action):
        reveal(state, rules, action, target)
        return 0.0, False
    # One draw makes both coins. A forfeit makes it too, so that later trials do not depend on it.
    coins = bits(state)
    low, high = np.int64(coins & _HALF), np.int64(coins >> np.uint64(32))
    flipped = (low < rules.noise * 2.0**32) & (action >= FIRST_ANSWER)
    reward = abs(rules.pay[action, state.images[target]] - flipped)
    if high < rules.change * 2.0**32:
        change_rule(state, rules)
    if end_trial(state, rules, reward):
        return reward, True
    if rules.independent:  # and one makes all three images
        triple = below(state, len(_TRIPLES))
        for slot in range(3):
            state.images[slot] = _TRIPLES[triple, slot]
    else:
        deal(state, rules)
    return reward, False


OPEN_DYNAMICS = Dynamics(reset, step, observe, is_reveal)
