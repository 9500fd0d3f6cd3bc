"""The rule task with a cue in any slot, a rule that changes, and feedback that errs."""

from aigym.envs.core.stream import below, uniform
from aigym.envs.core.world import Dynamics
from aigym.envs.rule import dynamics
from aigym.envs.rule.dynamics import end_trial, observe, reveal
from aigym.envs.rule.settings import CENTRE, FIRST_ANSWER
from aigym.jit import Record, inlined, jitable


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
    if (action < FIRST_ANSWER) & (state.reveals_left > 0):
        reveal(state, rules, action, target)
        return 0.0, False
    # A forfeit makes the same draws as an answer, so that later trials do not depend on it.
    flipped = (uniform(state) < rules.noise) & (action >= FIRST_ANSWER)
    reward = abs(rules.pay[action, state.images[target]] - flipped)
    if uniform(state) < rules.change:
        change_rule(state, rules)
    return reward, end_trial(state, rules, reward)


OPEN_DYNAMICS = Dynamics(reset, step, observe)
