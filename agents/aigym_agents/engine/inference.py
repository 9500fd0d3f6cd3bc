"""Filtering: the belief after an action and its outcomes."""

import math

import numpy as np

from aigym.jit import Record, jitable
from aigym_agents.engine import mean_field
from aigym_agents.engine.batches import Workspace, load, unload
from aigym_agents.engine.outcomes import MISSING, START, STAY, weigh_columns
from aigym_agents.engine.prediction import advance
from aigym_agents.engine.tables import Tables, kernel
from aigym_agents.engine.wiring import Wiring


@jitable
def _initial(wiring: Wiring, tables: Tables, cluster: Record, out: np.ndarray) -> None:
    """The product of a cluster's D."""
    for state in range(len(out)):
        out[state] = 1.0
    for prior in range(cluster.first_prior, cluster.last_prior):
        link = wiring.links[prior]
        start = tables.columns[link.first_column].start
        routes = wiring.routes[wiring.parts[link.first_part].first_route :]
        for state in range(len(out)):
            out[state] *= tables.means[np.uint64(start + routes[state].column)]


@jitable
def _bayes(routes: np.ndarray, likelihoods: np.ndarray, belief: np.ndarray) -> float:
    """Bayes' rule, in place. Returns P(outcome), and changes nothing if that is 0."""
    total = 0.0
    for state in range(len(belief)):
        if belief[state] > 0:
            total += belief[state] * likelihoods[routes[state].column]
    if total > 0:
        for state in range(len(belief)):
            if belief[state] > 0:
                belief[state] = belief[state] * likelihoods[routes[state].column] / total
    return total


@jitable
def _condition(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    group: Record,
    event: np.ndarray,
    vectors: np.ndarray,
    belief: np.ndarray,
) -> float:
    """Takes in a group's outcomes, in place, and returns their log evidence."""
    cluster = wiring.clusters[group.first_cluster]
    exact = group.last_cluster == group.first_cluster + 1
    joint = belief[cluster.start : cluster.start + cluster.size]
    log_evidence, observed = 0.0, False
    for sense in range(group.first_sense, group.last_sense):
        link = wiring.links[sense]
        outcome = event[1 + link.index]
        if outcome == MISSING:
            continue
        table = work.likelihoods[link.first_column : link.first_column + link.width]
        weigh_columns(tables, link, outcome, vectors, table)
        if exact:
            chance = _bayes(
                wiring.routes[wiring.parts[link.first_part].first_route :], table, joint
            )
        else:
            chance = 1.0 * mean_field.take_logarithms(wiring, work, link, outcome, table, belief)
        if chance > 0:
            log_evidence, observed = log_evidence + math.log(chance), True
        else:
            log_evidence, event[1 + link.index] = -math.inf, MISSING
    if observed and not exact:
        log_evidence += mean_field.settle(wiring, work, group, event, belief)
    return log_evidence


@jitable
def _prior(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    number: int,
    action: int,
    before: np.ndarray,
    belief: np.ndarray,
) -> None:
    """From (1, belief) `before`, the belief about group `number` after an action."""
    group = wiring.groups[number]
    if action >= 0:
        load(wiring, work, group, before)
    for index in range(group.first_cluster, group.last_cluster):
        cluster = wiring.clusters[index]
        prior = belief[cluster.start : cluster.start + cluster.size]
        if action == START:
            _initial(wiring, tables, cluster, prior)
        elif action == STAY:
            for state in range(len(prior)):
                prior[state] = before[0, cluster.start + state]
        else:
            moved = advance(wiring, tables, work, index, 0, wiring.own_actions[number, action], -1)
            unload(work, work.batches[moved], 0, prior)


@kernel
def infer(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    before: np.ndarray,
    events: np.ndarray,
    vectors: np.ndarray,
    after: np.ndarray,
    first: int,
) -> float:
    """The posterior that minimises equation 1, for each row of `before`. Returns Σ ln P(outcomes).

    The rows of the other three arrays start at `first`. An impossible outcome is left out and
    becomes MISSING in `events`. The result is then -inf.
    """
    log_evidence = 0.0
    for row in range(len(before)):
        event, vector, belief = events[first + row], vectors[first + row], after[first + row]
        for number in range(len(wiring.groups)):
            _prior(wiring, tables, work, number, event[0], before[row : row + 1], belief)
            group = wiring.groups[number]
            log_evidence += _condition(wiring, tables, work, group, event, vector, belief)
    return log_evidence
