"""Expected free energy over the tree of policies, and the choice of an action.

Each group of factors has its own tree, over the actions that it can tell apart, and the groups'
values add up. Prefixes that lead to the same belief share a node.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from aigym.jit import Record, compiled, jitable
from aigym_agents.engine import twins
from aigym_agents.engine.batches import (
    GATHERED,
    SCORES,
    Workspace,
    clear,
    copy_lanes,
    fill,
    level_batch,
    load,
    touch,
)
from aigym_agents.engine.free_energy import NOVELTY, add_action_terms, add_state_terms
from aigym_agents.engine.prediction import advance
from aigym_agents.engine.tables import Tables, kernel, records
from aigym_agents.engine.wiring import Wiring
from aigym_agents.maths import TIE, largest, logsumexp, sample, softmax

_EDGE = records("node", gain=float)
"""Where an action, or a prefix of actions, leads, and the value that it gathers on the way."""
_LEVEL = records("first_node", "next_action")
_CACHED_FLOATS = 2**16
_LEAST_LANES = 32
"""Fewer make poor matrix products."""


class Tree(NamedTuple):
    """Working space for plans."""

    edges: np.ndarray
    """(nodes × a group's actions,)"""
    prefixes: np.ndarray
    levels: np.ndarray
    ledger: np.ndarray

    def __reduce__(self) -> tuple[Any, ...]:
        """Nothing here outlives a call, so a copy starts empty."""
        return _allocate, (*map(len, self[:3]), self.ledger.shape[1] // 2)


def tree(wiring: Wiring, work: Workspace, roots: int, depth: int) -> Tree:
    """Room for plans of `depth` actions from `roots` beliefs at once."""
    own, actions = int(wiring.groups["actions"].max()), wiring.own_actions.shape[1]
    edges = roots * sum(own**level for level in range(1, depth + 1))
    return _allocate(edges, roots * actions ** (depth - 1), depth, work.lanes)


def _allocate(edges: int, prefixes: int, depth: int, lanes: int) -> Tree:
    return Tree(
        np.empty(edges, _EDGE),
        np.empty(prefixes, _EDGE),
        np.empty(depth, _LEVEL),
        twins.ledger(lanes),
    )


@jitable
def _predict(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    group: Record,
    level: int,
    first: int,
    count: int,
    resumes: bool,
) -> None:
    """Fills the next level with a run of lanes for each of `count` actions from `first`.

    It `resumes` if nothing has moved since the action before `first`.
    """
    for index in range(group.first_cluster, group.last_cluster):
        lanes = work.batches[level_batch(wiring, work, level, index)].lanes
        children = work.batches[level_batch(wiring, work, level + 1, index)]
        size = wiring.clusters[index].size
        for run in range(count):
            last = first + run - 1 if run or resumes else -1
            moved = work.batches[advance(wiring, tables, work, index, level, first + run, last)]
            if run == 0:
                fill(work, children, size if moved.live == size else 0, lanes * count)
            copy_lanes(work, moved, children, run * lanes)


@jitable
def _actions_at_once(wiring: Wiring, work: Workspace, group: Record, level: int) -> int:
    """As many as there are lanes for, while their beliefs stay in the processor's cache."""
    rows = lanes = 1
    for index in range(group.first_cluster, group.last_cluster):
        batch = work.batches[level_batch(wiring, work, level, index)]
        rows, lanes = min(rows * max(batch.live, 1), work.batches[GATHERED].size), batch.lanes
    return max(1, min(work.lanes, max(_CACHED_FLOATS // rows, _LEAST_LANES)) // lanes)


@jitable
def _grow(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    tree: Tree,
    group: Record,
    depth: int,
    terms: int,
    utilities: np.ndarray,
    nearness: np.ndarray,
) -> None:
    """Fills in a group's edges, from the beliefs at level 0.

    A level's actions are all taken at once if their lanes fit, and otherwise depth first.
    """
    scores, levels, level = work.batches[SCORES], tree.levels, 0
    levels[0].first_node = levels[0].next_action = 0
    nodes = work.batches[level_batch(wiring, work, 0, group.first_cluster)].lanes
    while level >= 0:
        first = levels[level].next_action
        lanes = work.batches[level_batch(wiring, work, level, group.first_cluster)].lanes
        count = min(group.actions - first, _actions_at_once(wiring, work, group, level))
        if count == 0:
            level -= 1
            continue
        clear(work, scores, lanes * count)
        of_actions, of_states = touch(work, scores, 0), touch(work, scores, 1)
        for run in range(count if terms & NOVELTY else 0):
            add_action_terms(
                wiring, tables, work, group, level, first + run, of_actions + run * lanes
            )
        _predict(wiring, tables, work, group, level, first, count, level + 1 == depth)
        distinct = twins.merge_twins(wiring, work, group, level + 1, tree.ledger)
        now = utilities[min(level, len(utilities) - 1)]
        add_state_terms(wiring, tables, work, group, level + 1, terms, now, nearness, of_states)
        for run in range(count):
            for lane in range(lanes):
                edge = tree.edges[(levels[level].first_node + lane) * group.actions + first + run]
                child = tree.ledger[twins.NUMBERS, run * lanes + lane]
                gain = work.values[of_actions + run * lanes + lane] + work.values[of_states + child]
                edge.node, edge.gain = nodes + child, gain
        levels[level].next_action += count
        if level + 1 < depth:
            level += 1
            levels[level].first_node, levels[level].next_action = nodes, 0
            nodes += distinct


@jitable
def _add_paths(
    tree: Tree, own_actions: np.ndarray, width: int, roots: int, depth: int, values: np.ndarray
) -> None:
    """Adds to each policy's value the gains along its path. A node has `width` edges."""
    prefixes, actions, count = tree.prefixes, len(own_actions), roots
    for root in range(roots):
        prefixes[root].node, prefixes[root].gain = root, 0.0
    for level in range(depth):
        for prefix in range(count - 1, -1, -1):  # backwards, so that each is read before it is lost
            first, gain = prefixes[prefix].node * width, prefixes[prefix].gain
            for action in range(actions):
                edge = tree.edges[np.uint64(first + own_actions[action])]
                longer = np.uint64(prefix * actions + action)
                if level + 1 < depth:
                    prefixes[longer].node, prefixes[longer].gain = edge.node, gain + edge.gain
                else:
                    values[longer] += gain + edge.gain
        count *= actions


@kernel
def evaluate(
    wiring: Wiring,
    tables: Tables,
    work: Workspace,
    tree: Tree,
    beliefs: np.ndarray,
    depth: int,
    time: int,
    terms: int,
    utilities: np.ndarray,
    nearness: np.ndarray,
    values: np.ndarray,
) -> None:
    """Equation 2: adds -G of every policy of `depth` actions to (beliefs × policies,) `values`.

    The beliefs are held at `time`, and `utilities` is (time, all outcomes).
    `nearness` is (belief,): minus each state's inductive cost.
    """
    ahead = utilities[min(time + 1, len(utilities) - 1) :]
    for number in range(len(wiring.groups)):
        group = wiring.groups[number]
        load(wiring, work, group, beliefs)
        _grow(wiring, tables, work, tree, group, depth, terms, ahead, nearness)
        _add_paths(tree, wiring.own_actions[number], group.actions, len(beliefs), depth, values)


@kernel
def marginalise(
    values: np.ndarray, habits: np.ndarray, precision: float, window: float, out: np.ndarray
) -> None:
    """ln P(first action) under Q(π) = σ(ln E - γG). `habits` is ln E.

    Policies outside Occam's window are dropped, as in SPM, except that each action keeps its best.
    No action that a person may take is then impossible.
    """
    share = len(habits) // len(out)
    for action in range(len(out)):
        own, priors, best = values[action * share :], habits[action * share :], -math.inf
        for policy in range(share):
            best = max(best, precision * own[policy] + priors[policy])
        out[action] = best
    floor = largest(out) - window - TIE
    for action in range(len(out)):
        own, priors, total = values[action * share :], habits[action * share :], 0.0
        for policy in range(share if out[action] > floor else 0):
            score = precision * own[policy] + priors[policy]
            if score > floor:
                total += math.exp(score - out[action])
        out[action] += math.log(max(total, 1.0))
    normaliser = logsumexp(out)
    for action in range(len(out)):
        out[action] -= normaliser


@compiled
def choose(action_values: np.ndarray, precision: float, draw: float) -> int:
    """Samples σ(α · values), given a uniform draw."""
    chances = np.empty(len(action_values))
    softmax(action_values, precision, chances)
    return sample(chances, draw)
