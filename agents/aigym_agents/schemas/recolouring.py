"""Level 1 in a maze whose tiles may have changed colour since the map was learned."""

import numpy as np

from aigym_agents.schemas.navigation import Map

_UNSEEN = -1
_OCCAM_WINDOW = 20.0
"""Starts that fall this many nats behind the best are dropped."""


class Starts:
    """The belief about where an episode began. Moves are known, so a start implies a whole path.

    A place keeps its colour within an episode. What it shows at first sight depends on the colour
    that it has on the map, through `recolouring`.

    Args:
        map: the places and their moves.
        recolouring: (colour on the map, colour seen) probabilities.
        colour: the first that the episode shows.
    """

    def __init__(self, map: Map, recolouring: np.ndarray, colour: int) -> None:
        self._successors = np.array(map.successors)
        self._log_first_sight = np.log(recolouring)[map.colours]
        self.steps = 0
        self._start_anywhere(colour)

    def _start_anywhere(self, colour: int) -> None:
        size = len(self._successors)
        self.since = self.steps
        """The step at which `starts` held. It is 0 unless the maze has refuted the map."""
        self.starts, self.places = np.arange(size), np.arange(size)
        self.log_weights = np.zeros(size)
        self.colours = np.full((size, size), _UNSEEN, np.int16)
        """(starts, places): what each has seen where."""
        self._see(colour)

    def _see(self, colour: int) -> None:
        underfoot = np.arange(len(self.places)), self.places
        known = self.colours[underfoot]
        again = np.where(known == colour, 0.0, -np.inf)
        self.log_weights += np.where(
            known == _UNSEEN, self._log_first_sight[self.places, colour], again
        )
        self.colours[underfoot] = colour

    def step(self, action: int, colour: int, reward_chances: np.ndarray | None) -> None:
        """`reward_chances` is (places,) if the step was rewarded."""
        self.steps += 1
        self.places = self._successors[self.places, action]
        self._see(colour)
        if reward_chances is not None:
            self.log_weights += np.log(reward_chances[self.places])
        kept = self.log_weights > self.log_weights.max() - _OCCAM_WINDOW
        if not kept.any():
            self._start_anywhere(colour)
        elif not kept.all():
            self.starts, self.places = self.starts[kept], self.places[kept]
            self.log_weights, self.colours = self.log_weights[kept], self.colours[kept]

    @property
    def best(self) -> int:
        """The index of the likeliest."""
        return int(self.log_weights.argmax())

    @property
    def belief(self) -> np.ndarray:
        """(places,) where the agent is now."""
        weights = np.exp(self.log_weights - self.log_weights.max())
        return np.bincount(self.places, weights, len(self._successors)) / weights.sum()
