"""Inference that treats the coupled factors of a group as independent."""

import math

import numpy as np

from aigym.jit import Record, jitable
from aigym_agents.engine.batches import Workspace
from aigym_agents.engine.outcomes import FLOOR, MISSING, WEIGHED
from aigym_agents.engine.wiring import Wiring
from aigym_agents.maths import largest, softmax

_SWEEPS_TOGETHER = 16
"""At first all factors are updated at once, from uniform beliefs, which finds pymdp's fixed point.

That can oscillate. Later sweeps take one factor at a time, which always lowers the free energy.
"""
_MAX_SWEEPS = 256
_SETTLED = 1e-8
NO_PART = -1


@jitable
def average_out(
    wiring: Wiring, work: Workspace, link: Record, table: np.ndarray, belief: np.ndarray, kept: int
) -> None:
    """Averages (link's columns,) over all of its parts but `kept`, into `work.vectors[0]`."""
    size, outer, turn = link.width, 1, 0
    for index in range(link.last_part - 1, link.first_part - 1, -1):
        cluster = wiring.clusters[wiring.parts[index].cluster]
        chances = belief[cluster.start : cluster.start + cluster.size]
        size //= len(chances)
        if index == kept:
            outer = len(chances)
            continue
        result, turn = work.vectors[turn, : outer * size], 1 - turn
        for block in range(outer):
            _weighted_rows(
                table[block * len(chances) * size :], chances, result[block * size :], size
            )
        table = result
    for state in range(outer):
        work.vectors[0, state] = table[state]


@jitable
def _weighted_rows(rows: np.ndarray, weights: np.ndarray, out: np.ndarray, size: int) -> None:
    if size == 1:
        total = 0.0
        for row in range(len(weights)):
            total += weights[row] * rows[row]
        out[0] = total
        return
    for index in range(size):
        out[index] = 0.0
    for row in range(len(weights)):
        weight, start = weights[row], np.uint64(row * size)
        for index in range(np.uint64(size)):
            out[index] += weight * rows[start + index]


@jitable
def take_logarithms(
    wiring: Wiring,
    work: Workspace,
    link: Record,
    outcome: int,
    table: np.ndarray,
    belief: np.ndarray,
) -> bool:
    """Turns an outcome's likelihoods into their logarithms, unless it is impossible."""
    average_out(wiring, work, link, table, belief, NO_PART)
    if work.vectors[0, 0] == 0:
        return False
    scale = largest(table) if outcome == WEIGHED else 1.0  # a `Likelihood` may have any
    log_scale = math.log(scale)
    for column in range(len(table)):
        table[column] = math.log(max(table[column] / scale, FLOOR)) + log_scale
    return True


@jitable
def _add_log_likelihoods(
    wiring: Wiring,
    work: Workspace,
    group: Record,
    event: np.ndarray,
    belief: np.ndarray,
    cluster: int,
    out: np.ndarray,
) -> None:
    """Adds E[ln P(outcomes | states)], for each state of one factor, over the other factors."""
    for sense in range(group.first_sense, group.last_sense):
        link = wiring.links[sense]
        for part in range(link.first_part, link.last_part):
            if wiring.parts[part].cluster == cluster and event[1 + link.index] != MISSING:
                table = work.likelihoods[link.first_column :]
                average_out(wiring, work, link, table, belief, part)
                for state in range(len(out)):
                    out[state] += work.vectors[0, state]


@jitable
def _free_energy(
    wiring: Wiring, work: Workspace, group: Record, event: np.ndarray, belief: np.ndarray
) -> float:
    """Equation 1: complexity less accuracy."""
    log_prior, energy = work.vectors[2], 0.0
    last = wiring.clusters[group.last_cluster - 1]
    for state in range(wiring.clusters[group.first_cluster].start, last.start + last.size):
        if belief[state] > 0:
            energy += belief[state] * (math.log(belief[state]) - log_prior[state])
    for sense in range(group.first_sense, group.last_sense):
        link = wiring.links[sense]
        if event[1 + link.index] != MISSING:
            table = work.likelihoods[link.first_column :]
            average_out(wiring, work, link, table, belief, NO_PART)
            energy -= work.vectors[0, 0]
    return energy


@jitable
def settle(
    wiring: Wiring, work: Workspace, group: Record, event: np.ndarray, belief: np.ndarray
) -> float:
    """Iterates ln Q(s) = ln P(s) + E[ln P(outcomes | states)] for each factor, in place.

    `work.likelihoods` holds the logarithms. Returns -F, a lower bound on ln P(outcomes).
    """
    log_prior, revised = work.vectors[2], work.vectors[3]
    for index in range(group.first_cluster, group.last_cluster):
        cluster = wiring.clusters[index]
        for state in range(cluster.start, cluster.start + cluster.size):
            log_prior[state] = math.log(belief[state]) if belief[state] > 0 else -math.inf
            belief[state] = 1 / cluster.size
    for sweep in range(_MAX_SWEEPS):
        change, waiting = 0.0, wiring.clusters[group.first_cluster].start
        for index in range(group.first_cluster, group.last_cluster):
            cluster = wiring.clusters[index]
            end = cluster.start + cluster.size
            for state in range(cluster.start, end):
                revised[state] = log_prior[state]
            own = revised[cluster.start : end]
            _add_log_likelihoods(wiring, work, group, event, belief, index, own)
            softmax(own, 1.0, own)
            if sweep >= _SWEEPS_TOGETHER or index == group.last_cluster - 1:
                for state in range(waiting, end):
                    change = max(change, abs(revised[state] - belief[state]))
                    belief[state] = revised[state]
                waiting = end
        if change < _SETTLED:
            break
    return -_free_energy(wiring, work, group, event, belief)
