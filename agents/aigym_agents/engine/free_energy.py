"""The terms of expected free energy (equation 2.2), for a batch of beliefs.

Each function adds its term, with the sign of a gain, to the lanes of `work.values` from `scores`.
"""

from typing import NamedTuple

import numpy as np

from aigym.jit import Record, jitable
from aigym_agents.engine.batches import (
    NOVELTIES,
    OUTCOMES,
    Workspace,
    add_product,
    add_scaled,
    level_batch,
    live_row,
    place,
    touch,
)
from aigym_agents.engine.matrices import multiply
from aigym_agents.engine.prediction import LEAST_PRODUCT, gather, push
from aigym_agents.engine.tables import Tables
from aigym_agents.engine.wiring import Wiring
from aigym_agents.maths import x_log_x

UTILITY, SALIENCE, NOVELTY, GOAL = TERMS = (1, 2, 4, 8)
"""A set of terms is a sum of these."""


class Terms(NamedTuple):
    """G = inductive_cost - utility - salience - novelty. Each has the shape of G."""

    utility: np.ndarray
    """The expected utility of outcomes."""
    salience: np.ndarray
    """The information that outcomes should bring about states, summed over modalities."""
    novelty: np.ndarray
    """The information that outcomes and transitions should bring about A and B."""
    inductive_cost: np.ndarray
    """The expected number of steps that remain to the goals, summed over the plan."""


@jitable
def _add_expectation(work: Workspace, batch: Record, gains: np.ndarray, scores: int) -> None:
    """Σ Q(x) gain(x): utility, over outcomes, and minus the inductive cost, over states."""
    for number in range(batch.live):
        row = live_row(work, batch, number)
        if gains[row] != 0:
            add_scaled(work.values, scores, place(batch, row), gains[row], batch.lanes, False)


@jitable
def _add_outcome_entropy(work: Workspace, scores: int) -> None:
    """H[Q(o)]. Salience is this less the ambiguity."""
    outcomes, values = work.batches[OUTCOMES], work.values
    totals = values[scores : scores + outcomes.lanes]
    for number in range(outcomes.live):
        chances = values[place(outcomes, live_row(work, outcomes, number)) :]
        uncertain = 0  # this loop vectorises, and often spares the next
        for lane in range(len(totals)):
            uncertain += (chances[lane] != 0) & (chances[lane] != 1)
        for lane in range(len(totals) if uncertain else 0):
            totals[lane] -= x_log_x(chances[lane])


@jitable
def _subtract_ambiguity(
    work: Workspace, entropies: np.ndarray, link: Record, parents: Record, scores: int
) -> None:
    """E H[P(o | s)], given the entropy of each of the link's columns."""
    values, lanes = work.values, parents.lanes
    if link.blocks and parents.live == link.width >= LEAST_PRODUCT:
        total = work.batches[NOVELTIES].start
        multiply(values, entropies, (1, link.width, 1, lanes), parents.start, total)
        add_scaled(values, scores, total, -1.0, lanes, False)
        return
    for number in range(parents.live):
        row = live_row(work, parents, number)
        if entropies[row] != 0:
            add_scaled(values, scores, place(parents, row), -entropies[row], lanes, False)


@jitable
def _add_novelty(
    routes: np.ndarray,
    tables: Tables,
    work: Workspace,
    link: Record,
    control: int,
    parents: Record,
    scores: int,
) -> None:
    """Q(o) · W Q(s). As in SPM and pymdp, it takes the outcome and the state as independent."""
    outcomes, weights = work.batches[OUTCOMES], work.batches[NOVELTIES]
    push(routes, tables.columns, tables.novelties, work, link, control, parents, weights)
    for number in range(weights.live):
        row = live_row(work, weights, number)
        chances = touch(work, outcomes, row)
        add_product(work.values, scores, chances, place(weights, row), weights.lanes, False)


@jitable
def add_action_terms(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    group: Record,
    level: int,
    action: int,
    scores: int,
) -> None:
    """The novelty of the transitions that an action would make from the beliefs at `level`."""
    routes, outcomes = wiring.routes, work.batches[OUTCOMES]
    for index in range(group.first_learnt_move, group.last_learnt_move):
        link = wiring.links[index]
        control = wiring.controls[link.index, action]
        parents = work.batches[gather(wiring, work, link, level)]
        push(routes, tables.columns, tables.means, work, link, control, parents, outcomes)
        _add_novelty(routes, tables, work, link, control, parents, scores)


@jitable
def add_state_terms(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    group: Record,
    level: int,
    terms: int,
    utilities: np.ndarray,
    nearness: np.ndarray,
    scores: int,
) -> None:
    """All that depends only on the beliefs at `level`."""
    routes, outcomes = wiring.routes, work.batches[OUTCOMES]
    gathered = 0
    for sense in range(group.first_sense, group.last_sense):
        link = wiring.links[sense]
        if not link.same_parents:
            gathered = gather(wiring, work, link, level)
        parents = work.batches[gathered]
        push(routes, tables.columns, tables.means, work, link, 0, parents, outcomes)
        if terms & UTILITY:
            _add_expectation(work, outcomes, utilities[link.first_outcome :], scores)
        if terms & SALIENCE:
            _add_outcome_entropy(work, scores)
            _subtract_ambiguity(work, tables.entropies[link.first_column :], link, parents, scores)
        if terms & NOVELTY and link.learnt:
            _add_novelty(routes, tables, work, link, 0, parents, scores)
    if terms & GOAL:
        for index in range(group.first_cluster, group.last_cluster):
            states = work.batches[level_batch(wiring, work, level, index)]
            _add_expectation(work, states, nearness[wiring.clusters[index].start :], scores)
