"""Plans on expected free energy, and counts rewards within an episode.

A step's gain is its negative expected free energy: the utility of the reward that it expects, plus
its novelty, which is what that reward should teach about the cell's Dirichlet belief. `Process`
holds each state's value under the priors. A plan corrects those for what the episode has counted,
over the states nearby and a limited horizon.
"""

import math
from typing import NamedTuple

import numpy as np

from aigym.jit import compiled, jitable
from aigym_agents.engine.tables import NOVELTIES, novelty_potential
from aigym_agents.general.rewards import CONCENTRATIONS, FIXED, blend
from aigym_agents.maths import TIE, largest

REGION, HORIZON = 512, 32
"""The most states and steps that a plan covers."""
_LONGEST = 3 * HORIZON
_DEPTH, _PATHS = 6, 400
"""How far `refine` looks, and the most steps that it tries for each action."""
_EDGES = 2**15
_LIKELY, _POSSIBLE, _NEGLIGIBLE = 0.5, 0.1, 1e-3
"""A plan first takes in the states behind likely steps, and then those behind possible ones."""
_NOTICEABLE = 1e-4
_REPEATS = 8
"""A table's novelty is shared among this many steps, as a plan would collect it again and again."""
_CERTAIN = CONCENTRATIONS[-1]
_EXACT = NOVELTIES.index("pymdp")


class Process(NamedTuple):
    """A model as a decision process. A *fan* is a distribution over the next state."""

    cell: np.ndarray
    """(states, actions)"""
    pool: np.ndarray
    context: np.ndarray
    """Both (cells,)"""
    means: np.ndarray
    """(cells, 2, levels), before and after a rival has won."""
    concentrations: np.ndarray
    """(cells, 2)"""
    pooling: float
    rivals: bool
    clearing: int
    """The level of reward that clears the cells' counts, or -1."""
    utility: np.ndarray
    """(levels,) in nats."""
    curiosity: float
    """The weight of novelty."""
    discount: float
    fan: np.ndarray
    weight: np.ndarray
    """Both (states, actions, levels). The weight is the discount × the chance of going on."""
    starts: np.ndarray
    targets: np.ndarray
    chances: np.ndarray
    """The fans, as a sparse matrix of compressed rows."""
    values: np.ndarray
    fan_values: np.ndarray
    rows: np.ndarray
    """(states, actions, tables): the rows of the learned tables that a step adds to."""


class Memory(NamedTuple):
    """What an episode has counted, and its latest plan."""

    counts: np.ndarray
    """(cells, levels + 1), with the total last."""
    pooled: np.ndarray
    """(pools, levels + 1)"""
    won: np.ndarray
    """(contexts,)"""
    visits: np.ndarray
    """The counts behind `Process.rows` while it trains, and otherwise empty."""
    rank: np.ndarray
    """(states,) each one's place in the plan, or REGION."""
    region: np.ndarray
    """(REGION,) the plan's states."""
    worth: np.ndarray
    """(REGION, actions) negative expected free energy."""
    likeliest: np.ndarray
    """(REGION, actions) the state that most probably follows."""
    likelihood: np.ndarray
    """(REGION, actions) its chance, discounted."""
    spent: np.ndarray
    """(cells,) the part of a cell's gain that one usual outcome would use up."""

    @classmethod
    def blank(cls, process: Process, visits: np.ndarray) -> "Memory":
        (states, actions), width = process.cell.shape, len(process.utility) + 1
        return cls(
            np.zeros((len(process.pool), width), np.int32),
            np.zeros((process.pool.max() + 1, width), np.int32),
            np.zeros(process.context.max() + 1, bool),
            visits,
            np.full(states, REGION, np.int16),
            np.zeros(REGION, np.int64),
            np.zeros((REGION, actions)),
            np.zeros((REGION, actions), np.int64),
            np.zeros((REGION, actions)),
            np.zeros(len(process.pool)),
        )


@jitable
def _rivalled(process: Process, memory: Memory, cell: int) -> int:
    return int(memory.won[process.context[cell]] and memory.counts[cell, -2] == 0)


@jitable
def _expect(process: Process, memory: Memory, cell: int, chances: np.ndarray) -> float:
    """Writes the chance of each level of reward, and returns the belief's total count."""
    total, pool = len(chances), process.pool[cell]
    rivalled = _rivalled(process, memory, cell)
    concentration = process.concentrations[cell, rivalled]
    for level in range(total):
        prior = process.means[cell, rivalled, level]
        if not rivalled:
            prior = blend(memory.pooled[pool, level], memory.pooled[pool, total], prior, process.pooling)
        chances[level] = blend(memory.counts[cell, level], memory.counts[cell, total], prior, concentration)
    return memory.counts[cell, total] + concentration


@jitable
def novelty(chances: np.ndarray, total: float) -> float:
    """The nats that one outcome should teach about a Dirichlet with this mean and total count."""
    nats = -novelty_potential(total, math.log(total), _EXACT)
    for index in range(len(chances)):
        count = chances[index] * total
        nats += chances[index] * novelty_potential(count, math.log(count), _EXACT)
    return nats


@jitable
def _appraise(process: Process, memory: Memory, cell: int, chances: np.ndarray) -> float:
    total = _expect(process, memory, cell, chances)
    gain = process.curiosity * novelty(chances, total) if total < FIXED else 0.0
    usual = 0
    for level in range(len(chances)):
        gain += chances[level] * process.utility[level]
        usual = level if chances[level] > chances[usual] else usual
    memory.spent[cell] = max(gain - process.utility[usual], 0) if total < 1 else 0.0
    return gain


@compiled
def _appraise_cells(process: Process, memory: Memory, chances: np.ndarray, gains: np.ndarray) -> None:
    for cell in range(len(gains)):
        gains[cell] = _appraise(process, memory, cell, chances[cell])


def appraise_all(process: Process, memory: Memory | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's (cells, levels) chances of reward and (cells,) gain, by default under the priors."""
    chances, gains = np.empty_like(process.means[:, 0]), np.empty(len(process.means))
    _appraise_cells(process, memory or Memory.blank(process, np.zeros(0)), chances, gains)
    return chances, gains


@compiled
def count(process: Process, memory: Memory, state: int, action: int, level: int) -> bool:
    """Counts a step's reward. Returns whether a belief has moved enough to need a new plan."""
    cell, total = process.cell[state, action], len(process.utility)
    pool, context = process.pool[cell], process.context[cell]
    before, after = np.empty(total), np.empty(total)
    _expect(process, memory, cell, before)
    certain = process.concentrations[cell, _rivalled(process, memory, cell)] == _CERTAIN
    if certain and memory.counts[cell, total] > memory.counts[cell, level] == 0:
        # What should have been fixed has changed, so the counts of its context are out of date.
        for other in range(len(process.context)):
            if process.context[other] == context:
                memory.counts[other] = 0
        memory.won[context] = False
    if memory.counts[cell, level] == 0 and not _rivalled(process, memory, cell):
        memory.pooled[pool, level] += 1
        memory.pooled[pool, total] += 1
    memory.counts[cell, level] += 1
    memory.counts[cell, total] += 1
    moved = process.rivals and level == total - 1 and not memory.won[context]
    memory.won[context] |= moved
    _expect(process, memory, cell, after)
    if len(memory.visits):
        for row in process.rows[state, action]:
            memory.visits[row] += 1
            moved |= memory.visits[row] < 10
    return moved or after[level] - before[level] > _NOTICEABLE


@compiled
def plan(process: Process, memory: Memory, origin: int) -> None:
    """Fills in `memory.worth` for the states around `origin`."""
    rank, region, worth = memory.rank, memory.region, memory.worth
    for number in range(REGION):
        rank[region[number]] = REGION
    actions, levels = process.cell.shape[1], len(process.utility)
    beliefs, gains = np.empty((REGION * actions, levels)), np.empty(REGION * actions)
    slots = np.zeros(len(process.pool), np.int32)
    waiting = np.empty(_EDGES, np.int64)
    choices, ends, weights = np.empty(_EDGES, np.uint32), np.empty(_EDGES, np.uint32), np.empty(_EDGES)
    region[0], rank[origin] = origin, 0
    size, done, queued, admitted, edges, appraised = 1, 0, 0, 0, 0, 0
    while done < size:
        state = region[done]
        for action in range(actions):
            cell = process.cell[state, action]
            if slots[cell] == 0:
                gains[appraised] = _appraise(process, memory, cell, beliefs[appraised])
                appraised += 1
                slots[cell] = appraised
            value = gains[slots[cell] - 1]
            memory.likelihood[done, action] = 0.0
            if len(memory.visits):
                for table in range(process.rows.shape[2]):
                    visits = memory.visits[process.rows[state, action, table]]
                    value += 0.5 / (visits + 1) / _REPEATS
            for level in range(levels):
                chance, fan = beliefs[slots[cell] - 1, level], process.fan[state, action, level]
                weight = chance * process.weight[state, action, level]
                value += weight * process.fan_values[fan]
                if level == process.clearing or weight < _NEGLIGIBLE:
                    continue
                for entry in range(process.starts[fan], process.starts[fan + 1]):
                    target, share = process.targets[entry], weight * process.chances[entry]
                    if share > memory.likelihood[done, action]:
                        memory.likelihood[done, action], memory.likeliest[done, action] = share, target
                    if share > _NEGLIGIBLE and edges < _EDGES:
                        choices[edges], ends[edges], weights[edges] = done * actions + action, target, share
                        edges += 1
                        if rank[target] == REGION and share >= _LIKELY and size < REGION:
                            region[size], rank[target] = target, size
                            size += 1
                        elif rank[target] == REGION and share >= _POSSIBLE:
                            waiting[queued] = target
                            queued += 1
            worth[done, action] = value
        done += 1
        while done == size < REGION and admitted < queued:
            target = waiting[admitted]
            admitted += 1
            if rank[target] == REGION:
                region[size], rank[target] = target, size
                size += 1
    inside = 0
    for edge in range(edges):
        if rank[ends[edge]] < REGION:
            choices[inside], ends[inside], weights[inside] = choices[edge], rank[ends[edge]], weights[edge]
            inside += 1
    _sweep(process.values, region[:size], worth[:size], choices[:inside], ends, weights)


@jitable
def _sweep(
    values: np.ndarray,
    region: np.ndarray,
    worth: np.ndarray,
    choices: np.ndarray,
    ends: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Value iteration on how far each state of the region is worth more than its prior value."""
    actions = worth.shape[1]
    flat, base = worth.reshape(worth.size), worth.copy().reshape(worth.size)
    excess = np.zeros(len(region))
    for sweep in range(_LONGEST):
        change, last = 0.0, excess[0]
        for number in range(len(region)):
            best = worth[number, 0]
            for action in range(1, actions):
                best = max(best, worth[number, action])
            best -= values[region[number]]
            change = max(change, abs(best - excess[number]))
            excess[number] = best
        for choice in range(len(flat)):
            flat[choice] = base[choice]
        for edge in range(len(choices)):
            flat[choices[edge]] += weights[edge] * excess[ends[edge]]
        # Where prospects are worse than the priors', a short plan would stall until its horizon.
        if change < _NOTICEABLE or (sweep >= HORIZON and excess[0] > min(last - _NEGLIGIBLE, 0)):
            break


@compiled
def refine(process: Process, memory: Memory, origin: int, worth: np.ndarray) -> None:
    """Writes the (actions,) worth at `origin`, allowing for what the next few steps will teach.

    A plan holds beliefs fixed, so it would try one uncertain cell again and again. This searches
    the likeliest paths for the one that falls least short of the plan, when a cell gives its gain
    only once. A path can only fall further short, so most are cut off early.
    """
    actions = len(worth)
    states, cells, tried = np.empty((3, _DEPTH), np.int64)
    weights, losses, bests = np.empty((3, _DEPTH))
    # A repeat must cost less than a step's delay, or the best path would put off every try.
    most = max((1 - process.discount) * largest(memory.worth[memory.rank[origin]]), 0) / 2
    for first in range(actions):
        states[0], tried[0], weights[0], losses[0] = origin, first, 1.0, 0.0
        bests[0] = memory.worth[memory.rank[origin], first]
        depth, steps, least = 0, 0, math.inf
        while (depth > 0 or steps == 0) and steps < _PATHS and least > TIE:
            if tried[depth] == actions:
                depth -= 1
                continue
            action, here = tried[depth], memory.rank[states[depth]]
            tried[depth] += 1
            steps += 1
            cells[depth] = cell = process.cell[states[depth], action]
            loss = bests[depth] - memory.worth[here, action]
            for earlier in range(depth):
                if cells[earlier] == cell:
                    loss += min(memory.spent[cell], most)
                    break
            loss = losses[depth] + weights[depth] * loss
            ahead, chance = memory.likeliest[here, action], memory.likelihood[here, action]
            if depth + 1 == _DEPTH or chance < _LIKELY or memory.rank[ahead] == REGION:
                least = min(least, loss)
            elif loss < least:
                depth += 1
                states[depth], tried[depth], losses[depth] = ahead, 0, loss
                weights[depth] = weights[depth - 1] * chance
                bests[depth] = largest(memory.worth[memory.rank[ahead]])
        worth[first] = bests[0] - least
