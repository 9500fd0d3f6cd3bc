"""Finds the reward's structure by Bayesian model comparison, in a greedy search."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from aigym_agents.general.experience import Experience
from aigym_agents.general.grammar import Grammar, grammar_of
from aigym_agents.general.rewards import FIXED, RewardFit, Structure
from aigym_agents.general.settings import GeneralSettings
from aigym_agents.general.variables import ACTION, REWARD, Filled, Latch, Variable, states_of

MAX_PARENTS = 4
MAX_STATES, MAX_CELLS = 2**15, 2**16
MAX_CHOICES = 2**18
"""States × actions."""
_POOLINGS = (1.0, 3.0, 10.0)
_LEAST_NATS, _NATS_A_ROW = 8.0, 1 / 4_000
"""What a parent must gain. A latch must gain half as much again, and any other part half.

It grows with the data, in which ever smaller flaws of a good model would call for more parents.
"""
_HEATS = ((4_000, 15_000, 400), (15_000, 40_000, 1_500))
"""The least and most rows of each heat of a race, and the unusual rewards that are enough."""
_PLACES = (40, 6, 6)
"""How many go on from each heat. The last is on all the rows."""
_RARE = 10
"""With fewer unusual rewards than this, nothing can be ruled out as their cause."""
_MOST_MOVES = 8

View = tuple[Variable, ...]
"""No variable, or one."""


def fits(experience: Experience, variables: Iterable[Variable]) -> bool:
    """Whether a plan can cover all the states that these variables need."""
    states = math.prod(experience.codes(state)[1] for state in states_of(*variables))
    return states <= min(MAX_STATES, MAX_CHOICES // experience.vocabulary.actions)


class Search:
    """Candidates race on the latest episodes, and only the best are scored on all of them."""

    def __init__(self, experience: Experience, settings: GeneralSettings) -> None:
        self._experience, self._counts = experience, settings.counts
        levels = experience.column(REWARD)
        usual = np.bincount(levels[experience.usable], minlength=1).argmax()
        self._unusual = ((levels != usual) & experience.usable)[::-1].cumsum()
        parts = [
            experience.tail(int(np.clip(self._unusual.searchsorted(enough), least, most)))
            for least, most, enough in _HEATS
        ]
        self._fits = [RewardFit(part, settings.counts) for part in (*parts, experience)]
        self.fit = self._fits[-1]
        self.grammar: Grammar = grammar_of(parts[0], settings.latches)
        self._cost = functools.cache(self._uncached_cost)

    def best(self, last: Structure) -> Structure:
        """Climbs from the last round's structure, and from the best pair of plain variables."""
        if self._unusual[-1] < _RARE:
            return self._everything()
        pairs = itertools.product(self.grammar.moves, [(), *zip(self.grammar.signals)])
        seeds = [
            Structure((move, *other), grouped)
            for move, other in pairs
            for grouped in ((move,), (move, *other))
        ]
        seed = self._race([Structure(), *seeds])[0]
        last = last if self._allowed(last, 2) else seed
        variables = [*self.grammar.signals, *self.grammar.moves, *self.grammar.latches]
        # The first parent to be added decides which others help, so several are followed up, with
        # a shortlist. Pools and clearing can mimic a missing parent, so these climbs go without.
        promising = self._heat(_additions(seed, variables), 0)
        shortlist = [*dict.fromkeys(each.parents[-1] for each in promising)]
        firsts = {frozenset(each.parents): each for each in self._heat(promising, 1)[::-1]}
        climbs = [self._climb(each, shortlist) for each in (seed, *firsts.values(), _plain(last))]
        starts = (min(climbs, key=self._final_cost), seed, last)
        best = min(map(self._polished, starts), key=self._final_cost)
        return self._climb(best, variables, polish=True)

    def _climb(self, best: Structure, variables: list[Variable], polish: bool = False) -> Structure:
        """Adds a parent, or swaps one, for as long as that helps."""
        for _ in range(_MOST_MOVES):
            grown = self._race(_additions(best, variables))
            swaps = [_without(each, parent) for each in grown for parent in best.parents]
            grown = [each for each in grown if len(each.parents) <= MAX_PARENTS]
            better = min([best, *grown, *self._race(swaps, first_heat=1)], key=self._final_cost)
            if better == best:
                break
            best = self._polished(better) if polish else better
        return best

    def _everything(self) -> Structure:
        """As many keys as fit, so that novelty has all of them to explore."""
        keys = [signal for signal in self.grammar.signals if signal.kind in ("key", "place")]
        best = Structure((ACTION,), (ACTION,))
        keys.sort(key=self._experience.vocabulary.size, reverse=True)
        for key in keys[: MAX_PARENTS - 1]:
            wider = Structure((*best.parents, key), (*best.parents, key))
            best = wider if self._allowed(wider, 2) else best
        return best

    def _polished(self, best: Structure) -> Structure:
        """Makes changes that add no parent, for as long as they help."""
        while True:
            better = min([best, *self._race(self._changes(best))], key=self._final_cost)
            if better == best:
                return best
            best = better

    def _changes(self, structure: Structure) -> Iterator[Structure]:
        parents = structure.parents
        subsets = [
            subset for n in range(len(parents) + 1) for subset in itertools.combinations(parents, n)
        ]
        smaller = [_without(structure, parent) for parent in parents]
        yield from smaller
        for old, new in itertools.product(parents, self.grammar.latches):
            if isinstance(old, Latch) and new.when == old.when and new not in parents:
                yield _replaced(structure, dict(zip(_views(old), _views(new), strict=True)))
        for views in itertools.product(*map(_views, parents)):
            yield replace(structure, grouped_by=sum(views, ()))
        if not self._counts:
            return
        yield replace(structure, rivals=not structure.rivals)
        yield replace(structure, pooled_by=(), pooling=FIXED)
        for subset, pooling in itertools.product(subsets, _POOLINGS):
            yield replace(structure, pooled_by=subset, pooling=pooling)
        for event in (None, *self.grammar.events):
            # A parent may stand in for the event, and counts that it clears may be worth a pool.
            for each in (structure, *smaller):
                yield replace(each, cleared_by=event)
            yield replace(structure, cleared_by=event, pooled_by=parents, pooling=_POOLINGS[1])

    def _race(self, structures: Iterable[Structure], first_heat: int = 0) -> list[Structure]:
        """The best few, in order."""
        return functools.reduce(self._heat, range(first_heat, len(_PLACES)), list(structures))

    def _heat(self, structures: Iterable[Structure], heat: int) -> list[Structure]:
        field = [each for each in dict.fromkeys(structures) if self._allowed(each, heat)]
        if len(field) <= _PLACES[heat] and heat < 2:
            return field
        return sorted(field, key=lambda each: self._cost(each, heat))[: _PLACES[heat]]

    def _allowed(self, structure: Structure, heat: int) -> bool:
        experience, parents = self._fits[heat].experience, structure.parents
        cells = math.prod(experience.codes(parent)[1] for parent in parents)
        return cells <= MAX_CELLS and fits(experience, parents)

    def _final_cost(self, structure: Structure) -> float:
        return self._cost(structure, 2)

    def _uncached_cost(self, structure: Structure, heat: int) -> float:
        """-ln P(rewards, structure), up to a constant."""
        parts = sum(1 + 0.5 * isinstance(parent, Latch) for parent in structure.parents)
        parts += 0.5 * (structure.rivals + bool(structure.cleared_by) + (structure.pooling < FIXED))
        nats = max(_LEAST_NATS, _NATS_A_ROW * len(self._fits[heat].experience))
        return nats * parts - self._fits[heat].log_evidence(structure)


def _additions(structure: Structure, variables: list[Variable]) -> Iterator[Structure]:
    for variable in variables:
        for view in _views(variable) * (variable not in structure.parents):
            parents, grouped = (*structure.parents, variable), (*structure.grouped_by, *view)
            yield replace(structure, parents=parents, grouped_by=grouped)


def _views(parent: Variable) -> list[View]:
    """How a prior may depend on a parent, from least to most."""
    return [(), (Filled(parent),), (parent,)] if isinstance(parent, Latch) else [(), (parent,)]


def _plain(structure: Structure) -> Structure:
    return Structure(structure.parents, structure.grouped_by, rivals=structure.rivals)


def _without(structure: Structure, parent: Variable) -> Structure:
    return _replaced(structure, dict.fromkeys(_views(parent), ()))


def _replaced(structure: Structure, views: dict[View, View]) -> Structure:
    parents, pooled, grouped = (
        tuple(new for old in variables for new in views.get((old,), (old,)))
        for variables in structure.indices[:3]
    )
    return replace(structure, parents=parents, pooled_by=pooled, grouped_by=grouped)
