"""Plans on expected free energy, over the states nearby.

`Process` holds each state's value under the priors. A plan corrects those values for what the
episode has counted, by value iteration over a region of states and a limited horizon.
"""

import math
from typing import NamedTuple

import numpy as np

from aigym.jit import jitable
from aigym_agents.engine.tables import kernel
from aigym_agents.general.beliefs import NOTICEABLE, Memory, Process, appraise
from aigym_agents.maths import TIE

REGION, HORIZON = 512, 32
"""The most states that a plan covers, and the steps that it usually looks ahead."""
_LONGEST = 3 * HORIZON
_EDGES = 2**16
_LIKELY, _POSSIBLE, _NEGLIGIBLE = 0.5, 0.1, 1e-3
"""A plan first takes in the states behind likely steps, and then those behind possible ones."""
_REPEATS = 8
"""A table's novelty is shared among this many steps, as a plan would collect it again and again."""
_DEPTH, _PATHS = 6, 400
"""How far `refine` looks, and the most steps that it tries for each action."""
_EDGE = np.dtype([("choice", np.uint32), ("target", np.uint32), ("weight", float)])


class Plan(NamedTuple):
    rank: np.ndarray
    """(states,) each one's place in the region, or REGION."""
    region: np.ndarray
    """(REGION,) states."""
    worth: np.ndarray
    """(REGION × actions,) negative expected free energy."""
    likeliest: np.ndarray
    """(REGION, actions) the state that most probably follows."""
    likelihood: np.ndarray
    """(REGION, actions) its chance, discounted."""
    path: np.ndarray
    along: np.ndarray
    """Working space for `refine`."""

    @classmethod
    def blank(cls, process: Process) -> "Plan":
        states, actions = process.cell.shape
        return cls(
            np.full(states, REGION, np.int16),
            np.zeros(REGION, np.int64),
            np.zeros(REGION * actions),
            np.zeros((REGION, actions), np.int64),
            np.zeros((REGION, actions)),
            np.zeros((3, _DEPTH), np.int64),
            np.zeros((3, _DEPTH)),
        )


class Scratch(NamedTuple):
    """Working space for `make_plan`, which keeps nothing in it between calls."""

    chances: np.ndarray
    gains: np.ndarray
    """By cell. A gain is NaN until it is needed."""
    edges: np.ndarray
    base: np.ndarray
    excess: np.ndarray

    @classmethod
    def blank(cls, process: Process) -> "Scratch":
        chances, choices = np.empty_like(process.means[:, 0]), REGION * process.cell.shape[1]
        edges = np.empty(_EDGES, _EDGE)
        return cls(chances, np.empty(len(chances)), edges, np.empty(choices), np.empty(REGION))


@kernel
def make_plan(process: Process, memory: Memory, plan: Plan, scratch: Scratch, origin: int) -> None:
    """Fills in `plan` for the states around `origin`."""
    for state in plan.region:
        plan.rank[state] = REGION
    for cell in range(len(scratch.gains)):
        scratch.gains[cell] = math.nan
    size = _admit(plan, 0, origin)
    done = edges = likely = possible = 0
    while done < size:
        for action in range(process.cell.shape[1]):
            edges = _expand(process, memory, plan, scratch, done, action, edges)
        done += 1
        while likely < edges:
            if scratch.edges[likely].weight >= _LIKELY:
                size = _admit(plan, size, scratch.edges[likely].target)
            likely += 1
        while done == size and possible < edges:
            if scratch.edges[possible].weight >= _POSSIBLE:
                size = _admit(plan, size, scratch.edges[possible].target)
            possible += 1
    inside = 0
    for number in range(edges):
        edge, kept = scratch.edges[number], scratch.edges[inside]
        if plan.rank[edge.target] < REGION:
            kept.choice, kept.target, kept.weight = edge.choice, plan.rank[edge.target], edge.weight
            inside += 1
    _sweep(process, plan, scratch, size, inside)


@jitable
def _best(plan: Plan, here: int) -> float:
    actions = plan.likelihood.shape[1]
    best = plan.worth[np.uint64(here * actions)]
    for action in range(1, actions):
        best = max(best, plan.worth[np.uint64(here * actions + action)])
    return best


@jitable
def _admit(plan: Plan, size: int, state: int) -> int:
    if size == REGION or plan.rank[state] < REGION:
        return size
    plan.region[size], plan.rank[state] = state, size
    return size + 1


@jitable
def _expand(
    process: Process,
    memory: Memory,
    plan: Plan,
    scratch: Scratch,
    here: int,
    action: int,
    edges: int,
) -> int:
    """Values a step as if the priors held after it, and lists where it leads."""
    state, choice = plan.region[here], here * process.cell.shape[1] + action
    cell = process.cell[state, action]
    if math.isnan(scratch.gains[cell]):
        scratch.gains[cell] = appraise(process, memory, cell, scratch.chances[cell])
    value, most = scratch.gains[cell], 0.0
    for table in range(process.rows.shape[2] if len(memory.visits) else 0):
        value += 0.5 / (memory.visits[process.rows[state, action, table]] + 1) / _REPEATS
    for level in range(len(process.utility)):
        fan = process.fan[state, action, level]
        weight = scratch.chances[cell, level] * process.weight[state, action, level]
        value += weight * process.fan_values[fan]
        if level == process.clearing or weight < _NEGLIGIBLE:
            continue
        for entry in range(process.starts[fan], process.starts[fan + 1]):
            target, share = process.targets[entry], weight * process.chances[entry]
            if share > most:
                most, plan.likeliest[here, action] = share, target
            if share > _NEGLIGIBLE and edges < _EDGES:
                edge = scratch.edges[edges]
                edge.choice, edge.target, edge.weight = choice, target, share
                edges += 1
    scratch.base[choice] = plan.worth[choice] = value
    plan.likelihood[here, action] = most
    return edges


@jitable
def _sweep(process: Process, plan: Plan, scratch: Scratch, size: int, edges: int) -> None:
    """Value iteration on how far each state of the region is worth more than its prior value."""
    worth, excess, actions = plan.worth, scratch.excess, process.cell.shape[1]
    for here in range(size):
        excess[here] = 0.0
    for sweep in range(_LONGEST):
        change, last = 0.0, excess[0]
        for here in range(size):
            best = _best(plan, here) - process.values[plan.region[here]]
            change = max(change, abs(best - excess[here]))
            excess[here] = best
        for choice in range(size * actions):
            worth[choice] = scratch.base[choice]
        for number in range(edges):
            edge = scratch.edges[number]
            worth[edge.choice] += edge.weight * excess[edge.target]
        # Where prospects are worse than the priors', a short plan would stall until its horizon.
        falling = excess[0] < min(last - _NEGLIGIBLE, 0)
        if change < NOTICEABLE or (sweep >= HORIZON and not falling):
            break


@kernel
def refine(process: Process, memory: Memory, plan: Plan, origin: int, worth: np.ndarray) -> None:
    """Writes the (actions,) worth at `origin`, allowing for what the next few steps will teach.

    A plan holds beliefs fixed, so it would try one uncertain cell again and again. This searches
    the likeliest paths for the one that falls least short of the plan, when a cell gives its gain
    only once. A path can only fall further short, so most are cut off early.
    """
    actions = len(worth)
    states, cells, tried = plan.path[0], plan.path[1], plan.path[2]
    weights, losses, bests = plan.along[0], plan.along[1], plan.along[2]
    # A repeat must cost less than a step's delay, or the best path would put off every try.
    most = max((1 - process.discount) * _best(plan, plan.rank[origin]), 0) / 2
    for first in range(actions):
        states[0], tried[0], weights[0], losses[0] = origin, first, 1.0, 0.0
        bests[0] = plan.worth[plan.rank[origin] * actions + first]
        depth, steps, least = 0, 0, math.inf
        while (depth > 0 or steps == 0) and steps < _PATHS and least > TIE:
            if tried[depth] == actions:
                depth -= 1
                continue
            action, here = tried[depth], plan.rank[states[depth]]
            tried[depth] += 1
            steps += 1
            cells[depth] = cell = process.cell[states[depth], action]
            loss = bests[depth] - plan.worth[here * actions + action]
            for earlier in range(depth):
                if cells[earlier] == cell:
                    loss += min(memory.spent[cell], most)
                    break
            loss = losses[depth] + weights[depth] * loss
            ahead, chance = plan.likeliest[here, action], plan.likelihood[here, action]
            if depth + 1 == _DEPTH or chance < _LIKELY or plan.rank[ahead] == REGION:
                least = min(least, loss)
            elif loss < least:
                depth += 1
                states[depth], tried[depth], losses[depth] = ahead, 0, loss
                weights[depth] = weights[depth - 1] * chance
                bests[depth] = _best(plan, plan.rank[ahead])
        worth[first] = bests[0] - least
