"""Level 1: the learned map, and where on it the agent is. A place is a state of that map."""

import collections
import functools
from typing import Any

import numpy as np

from aigym.envs.core.grid import distances_from
from aigym_agents.clones import CloneGraph
from aigym_agents.maths import entropy, softmax


class Map:
    """Tables for planning, as lists where each step reads them. Copies of an agent share it."""

    def __init__(self, graph: CloneGraph) -> None:
        self.graph = graph
        self.size = len(graph)
        stay = np.arange(self.size)[:, None]
        successors = np.where(graph.successors < 0, stay, graph.successors)
        distances = np.stack([distances_from(successors, place) for place in range(self.size)])
        self.inductive_cost = distances.T[:, successors]
        """(targets, places, actions): equation 5, as the steps left after the action."""
        self.steps_to = 1 + self.inductive_cost.min(axis=2)
        """(targets, places): steps until one ends on the target."""
        self.successors: list[list[int]] = successors.tolist()
        self.colours: list[int] = graph.emissions.tolist()
        self.policy = functools.lru_cache(maxsize=2**16)(self._policy)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Map":
        return self

    def _policy(self, target: int, place: int, precision: float) -> tuple[float, ...]:
        return policy(tuple((-self.inductive_cost[target, place]).tolist()), precision)


@functools.lru_cache(maxsize=4096)
def policy(values: tuple[float, ...], precision: float) -> tuple[float, ...]:
    """Q(π) = σ(γ · values), for policies of one action."""
    probabilities = np.array(values, float)
    softmax(probabilities, precision, probabilities)
    return tuple(probabilities.tolist())


class Locator:
    """Exact filtering on the map, which is a lookup once only one place is left."""

    def __init__(self, map: Map, colour: int) -> None:
        self.map = map
        self.place: int | None = None
        self._belief = self._anywhere(colour)
        self._trail: list[tuple[dict[int, float], int]] = []
        """The belief before each action taken while lost."""
        if len(self._belief) == 1:
            (self.place,) = self._belief

    def _anywhere(self, colour: int) -> dict[int, float]:
        places = [place for place, own in enumerate(self.map.colours) if own == colour]
        return dict.fromkeys(places or range(self.map.size), 1.0)

    @property
    def belief(self) -> np.ndarray:
        """(places,)"""
        weights = self._belief if self.place is None else {self.place: 1.0}
        belief = np.zeros(self.map.size)
        belief[list(weights)] = list(weights.values())
        return belief / belief.sum()

    def step(self, action: int, colour: int) -> list[int | None]:
        """Where each step not yet reported ended: nothing while lost, then all in hindsight.

        None stands for a step that hindsight cannot place.
        """
        if self.place is not None:
            ahead = self.map.successors[self.place][action]
            if self.map.colours[ahead] == colour:
                self.place = ahead
                return [ahead]
            self._belief, self.place = {}, None
        self._trail.append((self._belief, action))
        self._belief = self._outcomes(action).get(colour) or self._anywhere(colour)
        if len(self._belief) > 1:
            return []
        (self.place,) = possible = list(self._belief)
        places: list[int | None] = []
        while self._trail:
            places.append(possible[0] if len(possible) == 1 else None)
            earlier, taken = self._trail.pop()
            possible = [place for place in earlier if self.map.successors[place][taken] in possible]
        return places[::-1]

    def _outcomes(self, action: int) -> dict[int, dict[int, float]]:
        """For each colour that the action may show, the unnormalised belief that would follow."""
        outcomes: dict[int, dict[int, float]] = collections.defaultdict(dict)
        for place, weight in self._belief.items():
            ahead = self.map.successors[place][action]
            belief = outcomes[self.map.colours[ahead]]
            belief[ahead] = belief.get(ahead, 0.0) + weight
        return outcomes

    def epistemic_value(self, action: int) -> float:
        """Equation 4's first term. A place fixes its colour, so it is the next colour's entropy."""
        masses = [sum(belief.values()) for belief in self._outcomes(action).values()]
        return entropy(np.divide(masses, sum(masses)))
