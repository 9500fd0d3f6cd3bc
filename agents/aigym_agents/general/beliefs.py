"""What an episode has counted about rewards, and what each cell is then worth.

A step's *gain* is its negative expected free energy: the utility of the reward that it expects,
plus its novelty, which is what that reward should teach about the cell's Dirichlet belief.
"""

from typing import NamedTuple

import numpy as np

from aigym.jit import jitable
from aigym_agents.engine.tables import NOVELTIES, kernel, novelty_potential
from aigym_agents.general.rewards import CONCENTRATIONS, FIXED, blend

NOTICEABLE = 1e-4
_FAMILIAR = 10
"""Visits to a table's row, after which one more changes no plan."""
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
    """What an episode has counted."""

    counts: np.ndarray
    """(cells, levels + 1), with the total last."""
    pooled: np.ndarray
    """(pools, levels + 1)"""
    won: np.ndarray
    """(contexts,)"""
    visits: np.ndarray
    """The counts behind `Process.rows` while it trains, and otherwise empty."""
    spent: np.ndarray
    """(cells,) the part of a cell's gain that one usual outcome would use up."""
    chances: np.ndarray
    """(2, levels) of working space."""

    @classmethod
    def blank(cls, process: Process, visits: np.ndarray) -> "Memory":
        cells, levels = len(process.pool), len(process.utility)
        return cls(
            np.zeros((cells, levels + 1), np.int32),
            np.zeros((process.pool.max() + 1, levels + 1), np.int32),
            np.zeros(process.context.max() + 1, bool),
            visits,
            np.zeros(cells),
            np.zeros((2, levels)),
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
            prior = blend(
                memory.pooled[pool, level], memory.pooled[pool, total], prior, process.pooling
            )
        chances[level] = blend(
            memory.counts[cell, level], memory.counts[cell, total], prior, concentration
        )
    return memory.counts[cell, total] + concentration


@jitable
def novelty(chances: np.ndarray, total: float) -> float:
    """The nats that one outcome should teach about a Dirichlet with this mean and total count."""
    nats = -novelty_potential(total, _EXACT)
    for index in range(len(chances)):
        count = chances[index] * total
        nats += chances[index] * novelty_potential(count, _EXACT)
    return nats


@jitable
def appraise(process: Process, memory: Memory, cell: int, chances: np.ndarray) -> float:
    """Writes the cell's chances of reward and what it has to spend, and returns its gain."""
    total = _expect(process, memory, cell, chances)
    gain = process.curiosity * novelty(chances, total) if total < FIXED else 0.0
    usual = 0
    for level in range(len(chances)):
        gain += chances[level] * process.utility[level]
        usual = level if chances[level] > chances[usual] else usual
    memory.spent[cell] = max(gain - process.utility[usual], 0) if total < 1 else 0.0
    return gain


@kernel
def _appraise_cells(
    process: Process, memory: Memory, chances: np.ndarray, gains: np.ndarray
) -> None:
    for cell in range(len(gains)):
        gains[cell] = appraise(process, memory, cell, chances[cell])


def appraise_all(process: Process, memory: Memory | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's (cells, levels) chances and (cells,) gain, by default under the priors."""
    chances, gains = np.empty_like(process.means[:, 0]), np.empty(len(process.means))
    _appraise_cells(process, memory or Memory.blank(process, np.zeros(0)), chances, gains)
    return chances, gains


@kernel
def count(process: Process, memory: Memory, state: int, action: int, level: int) -> bool:
    """Counts a step's reward. Returns whether a belief has moved enough to need a new plan."""
    cell, total = process.cell[state, action], len(process.utility)
    pool, context = process.pool[cell], process.context[cell]
    before, after = memory.chances[0], memory.chances[1]
    _expect(process, memory, cell, before)
    certain = process.concentrations[cell, _rivalled(process, memory, cell)] == _CERTAIN
    if certain and memory.counts[cell, total] > memory.counts[cell, level] == 0:
        # What should have been fixed has changed, so the counts of its context are out of date.
        for other in range(len(process.context)):
            if process.context[other] == context:
                for entry in range(total + 1):
                    memory.counts[other, entry] = 0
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
            moved |= memory.visits[row] < _FAMILIAR
    return moved or after[level] - before[level] > NOTICEABLE
