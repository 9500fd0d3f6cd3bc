"""The rooms whose reward cells come from a few that the episode draws."""

from aigym.envs.core.stream import below, shuffle
from aigym.envs.core.world import Dynamics
from aigym.envs.rooms.dynamics import enter, observe, step
from aigym.envs.rooms.settings import CELLS, KINDS, START
from aigym.jit import Record, jitable


@jitable
def reset(state: Record, rules: Record) -> None:
    for cell in range(CELLS - 1):
        state.concepts[cell] = cell + (cell >= START)
    shuffle(state, state.concepts[:])
    counts = rules.most_concepts - rules.fewest_concepts + 1
    state.concept_count = rules.fewest_concepts + below(state, counts)
    for kind in range(KINDS):
        state.reward_cells[kind] = state.concepts[below(state, state.concept_count)]
    state.landed = START
    enter(state, rules)


OPEN_DYNAMICS = Dynamics(reset, step, observe)
