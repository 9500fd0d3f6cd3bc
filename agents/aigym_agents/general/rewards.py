"""The reward's model: a hierarchy of Dirichlet beliefs, and its evidence.

A *cell* is a joint value of the parents. Its counts last an episode at most. They rest on counts
that a *pool* of cells shares for the episode, and those on the prior of a *group* of cells, which
is learned across episodes and leans in turn on a coarser group. A level passes a count upwards as
far as it had to borrow to predict it, as in Teh et al., "Hierarchical Dirichlet processes".
"""

import dataclasses
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from aigym.jit import compiled, inlined
from aigym_agents.general.experience import Experience
from aigym_agents.general.variables import REWARD, START, Event, Variable, depends_on_action

FIXED = 1e9
"""A concentration that no counts can move."""
CONCENTRATIONS = np.array([FIXED, 2.0, 0.3, 0.01])
"""From "the same in every episode" to "certain within an episode, and different in the next"."""
_PLAUSIBILITY = np.array([0.7, 0.1, 0.1, 0.1])
_BACK_OFF = 0.4
"""The counts by which a group leans on the coarser one, which lacks the last of its parents."""
_DOUBT = 0.1
"""How far an unseen group expects anything but the usual reward."""


@dataclasses.dataclass(frozen=True)
class Structure:
    parents: tuple[Variable, ...] = ()
    grouped_by: tuple[Variable, ...] = ()
    """The parents that the prior depends on."""
    pooled_by: tuple[Variable, ...] = ()
    pooling: float = FIXED
    """The concentration of a pool's counts."""
    cleared_by: Event | None = None
    """What empties the cells' counts, besides a new episode."""
    rivals: bool = False
    """Whether a cell leaves its pool and takes another prior, once a rival has won the best reward.

    Rivals are cells that differ only in the parents that depend on the action.
    """

    @property
    def context(self) -> tuple[Variable, ...]:
        return tuple(parent for parent in self.parents if not depends_on_action(parent))

    @property
    def indices(self) -> tuple[tuple[Variable, ...], ...]:
        """The variables that pick a cell, a pool, a group, a context and a coarser group."""
        return self.parents, self.pooled_by, self.grouped_by, self.context, self.grouped_by[:-1]


class Priors(NamedTuple):
    """Each group's prior, before and after a rival has won. The last is for unseen groups."""

    groups: np.ndarray
    """(groups,) joint values, ascending."""
    means: np.ndarray
    """(groups + 1, 2, levels)"""
    concentrations: np.ndarray
    """(groups + 1, 2)"""
    visits: np.ndarray
    """(groups + 1,) steps of training."""


@inlined
def blend(count: Any, total: Any, prior: Any, concentration: float) -> Any:
    """The mean of a Dirichlet posterior, from numbers or arrays."""
    return (count + concentration * prior) / (total + concentration)


class RewardFit:
    """Scores structures on some experience, each reward predicted from those before it."""

    def __init__(self, experience: Experience, with_counts: bool) -> None:
        self.experience = experience
        self._concentrations = CONCENTRATIONS if with_counts else np.full(4, FIXED)
        self._levels = np.where(experience.usable, experience.column(REWARD), -1).astype(np.int8)
        counts = np.bincount(self._levels + 1, minlength=len(experience.vocabulary.levels) + 1)
        self._overall = (counts[1:] + 0.5) / (counts[1:] + 0.5).sum()
        self._restarts: dict[Event | None, np.ndarray] = {}

    def log_evidence(self, structure: Structure) -> float:
        """ln P(rewards | structure), with each group's concentration summed out."""
        logs = self._count(structure)[1]
        logs = logs[logs[:, 0] < 0]
        peaks = logs.max(axis=1)
        return float((peaks + np.log(np.exp(logs - peaks[:, None]) @ _PLAUSIBILITY)).sum())

    def priors(self, structure: Structure) -> Priors:
        """With each group's likeliest concentration."""
        experience = self.experience
        tallies, logs, coarse, indices = self._count(structure)
        joint = experience.vocabulary.joint(structure.grouped_by, experience.column)
        joint = np.broadcast_to(joint, len(experience))[experience.usable]
        groups, first, visits = np.unique(joint, return_index=True, return_counts=True)
        own = 2 * indices[:, experience.usable][:, first, None] + [0, structure.rivals]
        best = (logs[own[2]] + np.log(_PLAUSIBILITY)).argmax(axis=2)
        counts, wider = tallies[own[2], :, best], coarse[own[4]]
        leaning = blend(wider[..., :-1], wider[..., -1:], self._overall, 1.0)
        means = blend(counts[..., :-1], counts[..., -1:], leaning, _BACK_OFF)
        # An unseen group is worth trying, and whatever an episode shows of it is worth counting.
        unseen = _DOUBT * self._overall
        unseen[self._overall.argmax()] += 1 - _DOUBT
        means = np.append(means, [[unseen, unseen]], axis=0)
        best = np.append(np.where(counts[..., -1] > 0, best, 2), [[2, 2]], axis=0)
        return Priors(groups, means, self._concentrations[best], np.append(visits, 0))

    def _count(self, structure: Structure) -> tuple[np.ndarray, ...]:
        experience, width = self.experience, len(self._overall) + 1
        if structure.cleared_by not in self._restarts:
            restarts = np.maximum(
                2 * experience.column(START), experience.happens(structure.cleared_by)
            )
            self._restarts[structure.cleared_by] = restarts.astype(np.int8)
        indices, sizes = np.zeros((5, len(experience)), np.int32), []
        for index, variables in zip(indices, structure.indices, strict=True):
            size = 1
            for codes, count in map(experience.codes, variables):
                _extend(index, codes, count)
                size *= count
            sizes.append(size)
        cells, pools, groups, contexts, coarser = sizes
        coarse = np.zeros((2 * coarser, width))
        tallies, logs = np.zeros((2 * groups, width, 4)), np.zeros((2 * groups, 4))
        _count(
            indices,
            self._levels,
            self._restarts[structure.cleared_by],
            self._overall,
            self._concentrations,
            structure.pooling,
            structure.rivals,
            np.zeros((cells, width + 1), np.int32),
            np.zeros((pools, width + 1), np.int32),
            np.zeros(contexts, np.int32),
            coarse,
            tallies,
            np.ones_like(logs),
            logs,
        )
        return tallies, logs, coarse, indices


@compiled
def _extend(index: np.ndarray, codes: np.ndarray, count: int) -> None:
    for row in range(len(index)):
        index[row] = index[row] * count + codes[row]


@functools.partial(compiled, error_model="numpy")
def _count(
    indices: np.ndarray,
    levels: np.ndarray,
    restarts: np.ndarray,
    overall: np.ndarray,
    concentrations: np.ndarray,
    pooling: float,
    rivals: bool,
    cells: np.ndarray,
    pools: np.ndarray,
    won: np.ndarray,
    coarse: np.ndarray,
    tallies: np.ndarray,
    products: np.ndarray,
    logs: np.ndarray,
) -> None:
    """Adds each group's log evidence to `logs`, under each of the four concentrations.

    A row of `cells` or `pools` holds a count for each level, their total, and the era in which
    they were made. Counts of an earlier era are void, so that a restart need not clear them all.
    `restarts` is 1 where the cells are cleared, and 2 where the pools are too.
    """
    total, made = len(overall), len(overall) + 1
    era = episode = 0
    for row in range(len(levels)):
        era += restarts[row] > 0
        episode += restarts[row] > 1
        level = levels[row]
        if level < 0:
            continue
        cell, pool, context = indices[0, row], indices[1, row], indices[3, row]
        if cells[cell, made] != era:
            for entry in range(made):
                cells[cell, entry] = 0
            cells[cell, made] = era
        if pools[pool, made] != episode:
            for entry in range(made):
                pools[pool, entry] = 0
            pools[pool, made] = episode
        rivalled = rivals and won[context] == era and cells[cell, total - 1] == 0
        group = 2 * indices[2, row] + rivalled
        own, owns = cells[cell, level], cells[cell, total]
        shared, shareds = (0, 0) if rivalled else (pools[pool, level], pools[pool, total])
        wider, least = 2 * indices[4, row] + rivalled, 1.0
        leaning = blend(coarse[wider, level], coarse[wider, total], overall[level], 1.0)
        if tallies[group, level, 0] == 0:
            coarse[wider, level] += 1
            coarse[wider, total] += 1
        for each in range(4):
            concentration = concentrations[each]
            prior = blend(
                tallies[group, level, each], tallies[group, total, each], leaning, _BACK_OFF
            )
            pooled = blend(shared, shareds, prior, pooling)
            chance = blend(own, owns, pooled, concentration)
            borrowed = concentration * pooling * prior
            borrowed /= chance * (owns + concentration) * (shareds + pooling)
            tallies[group, level, each] += borrowed
            tallies[group, total, each] += borrowed
            products[group, each] *= chance
            least = min(least, products[group, each])
        if least < 1e-200:  # logarithms are slow, so they wait until a product nears underflow
            for each in range(4):
                logs[group, each] += math.log(products[group, each])
                products[group, each] = 1.0
        if own == 0 and not rivalled:
            pools[pool, level] += 1
            pools[pool, total] += 1
        cells[cell, level] += 1
        cells[cell, total] += 1
        if level == total - 1:
            won[context] = era
    for group in range(len(logs)):
        if products[group, 0] < 1:
            for each in range(4):
                logs[group, each] += math.log(products[group, each])
