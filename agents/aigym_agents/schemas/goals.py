"""Level 2 at work: it takes in places and rewards, and sets level 1 a target."""

import numpy as np

from aigym_agents.maths import TIE, softmax
from aigym_agents.schemas.grounding import Grounding
from aigym_agents.schemas.mixture import Mixture
from aigym_agents.schemas.navigation import Map
from aigym_agents.schemas.schema import Schema
from aigym_agents.schemas.settings import SchemaSettings

UNSEEN_GOAL = 1e-3
"""The prior count of a place that never held a goal in practice."""


class RandomGoals:
    """The paper's baseline: any place, with no regard to rewards."""

    def __init__(self, map: Map) -> None:
        self.places = map.size

    def new_block(self) -> None:
        pass

    def observe(self, place: int | None, rewarded: bool, rng: np.random.Generator) -> bool:
        return rewarded

    def aim(self, place: int) -> int | np.ndarray:
        return np.ones(self.places)

    def target(self, place: int, rng: np.random.Generator) -> int:
        return int(rng.random() * self.places)

    def beliefs(self) -> dict[str, np.ndarray]:
        return {}


class SchemaGoals:
    def __init__(
        self, map: Map, schema: Schema, grounding: Grounding, settings: SchemaSettings
    ) -> None:
        self.map = map
        self.schema = schema
        self.grounding = grounding
        self.rule = settings.target
        self.mixture = Mixture(map.size, settings.threshold) if settings.mixture else None
        self.goal_counts = np.full(map.size, UNSEEN_GOAL)
        """(places,) the prior over groundings: in how many practice blocks each held a goal."""

    def new_block(self) -> None:
        if self.mixture:
            self.mixture.keep(self.grounding)
        self.grounding.clear()
        self.schema.restart()

    def observe(self, place: int | None, rewarded: bool, rng: np.random.Generator) -> bool:
        """Takes in a step, and says whether it changed the goal in pursuit.

        What the schema cannot explain is taken for the start of a block, since equation 8 would
        need thousands of misses to unlearn a binding.
        """
        schema, bound = self.schema, self.grounding.bound
        pursued = schema.options[0]
        if rewarded:
            self._reach(place, rng)
        elif place is not None:
            self._learn(pursued, place, rewarded)
            if place in bound.values():
                schema.options = [symbol for symbol in schema.options if bound.get(symbol) != place]
        if not schema.options:
            self.new_block()
            return True
        return rewarded or schema.options[0] != pursued

    def _reach(self, place: int | None, rng: np.random.Generator) -> None:
        symbol = self.grounding.identify(place, self.schema.options)
        if symbol is None:
            self.new_block()
            symbol = self.grounding.identify(place, self.schema.options)
        if symbol is not None:
            if place is not None:
                self._learn(symbol, place, rewarded=True)
            self.schema.advance(symbol, rng)

    def _learn(self, symbol: int, place: int, rewarded: bool) -> None:
        if self.mixture and symbol not in self.grounding.bound:
            self.mixture.weigh(symbol, place, rewarded)
        self.grounding.learn(symbol, place, rewarded)

    def target(self, place: int, rng: np.random.Generator) -> int:
        aim = self.aim(place)
        if not isinstance(aim, np.ndarray):
            return aim
        totals = aim.cumsum()
        return int(totals.searchsorted(rng.random() * totals[-1], "right"))

    def aim(self, place: int) -> int | np.ndarray:
        """The next target, or (places,) the weights from which it is drawn."""
        symbol, grounding = self.schema.options[0], self.grounding
        if self.rule != "softmax" and symbol in grounding.bound:
            return grounding.bound[symbol]
        if self.rule == "elimination":
            return _best(self._chances(symbol) / self.map.steps_to[:, place])
        if self.mixture and (suggestion := self.mixture.suggestion(symbol)) is not None:
            return suggestion
        counts = grounding.counts(symbol)
        if self.rule == "argmax":
            return _best(counts)
        softmax(counts, 1.0, counts)
        return counts

    def _chances(self, symbol: int) -> np.ndarray:
        """(places,) unnormalised: a new task drawn from the prior, or a remembered one."""
        taken = list(self.grounding.bound.values())
        chances = self.goal_counts / self.goal_counts.sum()
        if self.mixture:
            chances += self.mixture.votes(symbol) / chances[taken].prod()
        chances[taken] *= UNSEEN_GOAL
        # Once every place has been tried, the search starts again.
        misses = self.grounding.misses[symbol]
        return chances * (misses == misses.min())

    def beliefs(self) -> dict[str, np.ndarray]:
        symbol = self.schema.options[0]
        searching = self.rule == "elimination" and symbol not in self.grounding.bound
        weights = self._chances(symbol) if searching else self.grounding.counts(symbol)
        beliefs = {
            "next goal": self.schema.phase,
            "its grounding": self.map.as_grid(weights / weights.sum()),
        }
        return beliefs | ({"mixture": self.mixture.posterior} if self.mixture else {})


def _best(values: np.ndarray) -> np.ndarray:
    """Whether each value ties for the largest."""
    return values >= values.max() * (1 - TIE)
