"""Smoothing, and Dirichlet learning under the smoothed beliefs."""

import numpy as np

from aigym.jit import Record, inlined, jitable
from aigym_agents.engine.batches import FIRST_MOVE, Workspace, live_row, load, place, unload
from aigym_agents.engine.mean_field import average_out
from aigym_agents.engine.outcomes import MISSING, SOFT, vector_likelihood
from aigym_agents.engine.prediction import advance, gather
from aigym_agents.engine.tables import Tables, kernel
from aigym_agents.engine.wiring import Wiring

_LEAST_PREDICTION = 1e-300
"""Keeps the ratio of a smoothed belief to its prediction finite."""


@jitable
def _count(counts: np.ndarray, column: Record, row: int, amount: float) -> None:
    """Equation 5. A count of zero marks the impossible, and stays zero."""
    if amount > 0 and counts[column.start + row] > 0:
        counts[column.start + row] += amount
        column.stale = 1


@inlined
def _count_outcome(
    tables: Tables, column: Record, outcome: int, vector: np.ndarray, amount: float
) -> None:
    """Shares `amount` among the outcomes, by how probable each is in this column."""
    if outcome >= 0:
        _count(tables.counts, column, outcome, amount)
        return
    total = 1.0 if outcome == SOFT else vector_likelihood(tables.means, column, outcome, vector)
    for row in range(column.low, column.high if total > 0 else 0):
        share = vector[row] if outcome == SOFT else vector[row] * tables.means[column.start + row]
        _count(tables.counts, column, row, amount * (share / total))


@jitable
def _count_step(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    group: Record,
    event: np.ndarray,
    vectors: np.ndarray,
    rate: float,
) -> None:
    """Counts a step's outcomes and, at a trial's start, its states. Its belief is at level 0."""
    for sense in range(group.first_sense, group.last_sense):
        link = wiring.links[sense]
        outcome, vector = event[1 + link.index], vectors[link.first_outcome :]
        if link.learnt and outcome != MISSING:
            parents = work.batches[gather(wiring, work, link, 0)]
            for number in range(parents.live):
                row = live_row(work, parents, number)
                amount = rate * work.values[place(parents, row)]
                _count_outcome(
                    tables, tables.columns[link.first_column + row], outcome, vector, amount
                )
    first, last = wiring.clusters[group.first_cluster], wiring.clusters[group.last_cluster - 1]
    for prior in range(first.first_prior, last.last_prior):
        link = wiring.links[prior]
        if link.learnt and event[0] < 0:
            states = work.batches[gather(wiring, work, link, 0)]
            for number in range(states.live):
                row = live_row(work, states, number)
                amount = rate * work.values[place(states, row)]
                _count(tables.counts, tables.columns[link.first_column], row, amount)


@jitable
def _pull(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    link: Record,
    action: int,
    source: Record,
    later: np.ndarray,
    earlier: np.ndarray,
    rate: float,
) -> None:
    """Takes a backward message through one move, and counts the transitions that it implies."""
    first = link.first_column + wiring.controls[link.index, action] * link.width
    for row in range(link.sources):
        earlier[row] = 0.0
    for number in range(source.live):
        row = live_row(work, source, number)
        route, chance = wiring.routes[link.first_route + row], work.values[place(source, row)]
        column, message = tables.columns[first + route.column], 0.0
        for level in range(column.low, column.high):
            flow = tables.means[column.start + level] * later[route.target + level * link.stride]
            message += flow
            if link.learnt:
                _count(tables.counts, column, level, rate * (chance * flow))
        earlier[row] = message


@jitable
def _absorb(cluster: Record, message: np.ndarray, belief: np.ndarray) -> None:
    """Reweighs a cluster, unless what followed was impossible, and so says nothing."""
    chances, total = belief[cluster.start : cluster.start + cluster.size], 0.0
    for state in range(len(chances)):
        total += chances[state] * message[state]
    for state in range(len(chances) if total > 0 else 0):
        chances[state] = chances[state] * message[state] / total


@jitable
def _step_back(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    index: int,
    action: int,
    filtered: np.ndarray,
    smoothed: np.ndarray,
    out: np.ndarray,
    rate: float,
) -> None:
    """Tells the step before, whose `filtered` belief is at level 0, what became of one cluster.

    The message is Σ B × smoothed / predicted, which is exact where the cluster is a whole group.
    """
    cluster, later, earlier = wiring.clusters[index], work.vectors[2], work.vectors[3]
    predicted = work.batches[advance(wiring, tables, work, index, 0, action, -1)]
    unload(work, predicted, 0, later[: cluster.size])
    for state in range(cluster.size):
        if later[state] > 0:
            later[state] = smoothed[cluster.start + state] / max(later[state], _LEAST_PREDICTION)
    for move in range(cluster.last_move - 1, cluster.first_move - 1, -1):
        link, source = wiring.links[move], FIRST_MOVE + move - 1
        if move == cluster.first_move:
            source = gather(wiring, work, link, 0)
        _pull(wiring, tables, work, link, action, work.batches[source], later, earlier, rate)
        later, earlier = earlier, later
    link = wiring.links[cluster.first_move]
    if cluster.first_move == cluster.last_move or link.cluster == index:
        _absorb(cluster, later, out)
        return
    for part in range(link.first_part, link.last_part):
        average_out(wiring, work, link, later, filtered, part)
        _absorb(wiring.clusters[wiring.parts[part].cluster], work.vectors[0], out)


@kernel
def smooth(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    filtered: np.ndarray,
    events: np.ndarray,
    vectors: np.ndarray,
    first: int,
    rate: float,
    out: np.ndarray,
) -> None:
    """Fills `out[1:]` with the beliefs of the steps from `first`, each in the light of the rest.

    Those steps are also counted, at `rate`. The caller must then refresh the tables.
    """
    for row in range(len(out)):
        for state in range(out.shape[1]):
            out[row, state] = filtered[max(first + row - 1, 0), state]
    for row in range(len(out) - 1, 0, -1):
        step = first + row - 1
        for number in range(len(wiring.groups)):
            group = wiring.groups[number]
            if rate > 0:
                load(wiring, work, group, out[row : row + 1])
                _count_step(wiring, tables, work, group, events[step], vectors[step], rate)
            counts_moves = rate > 0 and group.last_learnt_move > group.first_learnt_move
            if events[step, 0] >= 0 and (row > 1 or counts_moves):
                action, before = (
                    wiring.own_actions[number, events[step, 0]],
                    filtered[step - 1],
                )
                load(wiring, work, group, filtered[step - 1 : step])
                for index in range(group.first_cluster, group.last_cluster):
                    _step_back(
                        wiring, tables, work, index, action, before, out[row], out[row - 1], rate
                    )
