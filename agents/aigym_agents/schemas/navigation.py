"""Level 1: the learned map, and where on it the agent is. A place is a state of that map."""

import collections
import functools
from typing import Any

import numpy as np

from aigym.envs.core.grid import COLUMN_STEP, ROW_STEP, UNREACHABLE
from aigym_agents.clones import CloneGraph
from aigym_agents.inductive import steps_to_goals
from aigym_agents.maths import entropy, softmax

_MAX_POLICIES = 2**17


class Map:
    """Tables for planning, as lists where each step reads them. Copies of an agent share it."""

    def __init__(self, graph: CloneGraph) -> None:
        self.graph = graph
        self.size = len(graph)
        stay = np.arange(self.size)[:, None]
        successors = np.where(graph.successors < 0, stay, graph.successors)
        sources = stay.repeat(successors.shape[1])
        steps = steps_to_goals(sources, successors.ravel(), np.eye(self.size, dtype=bool))
        self.inductive_cost = steps.clip(max=UNREACHABLE).astype(int)[:, successors]
        """(targets, places, actions): equation 5, as the steps left after the action."""
        self.steps_to = 1 + self.inductive_cost.min(axis=2)
        """(targets, places): steps until one ends on the target."""
        self.successors: list[list[int]] = successors.tolist()
        self.colours: list[int] = graph.emissions.tolist()
        self._policies: dict[tuple[int, int, float], tuple[float, ...]] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Map":
        return self

    def policy(self, target: int, place: int, precision: float) -> tuple[float, ...]:
        key = target, place, precision
        if key not in self._policies:
            if len(self._policies) == _MAX_POLICIES:
                self._policies.clear()
            self._policies[key] = policy(-self.inductive_cost[target, place], precision)
        return self._policies[key]

    @functools.cached_property
    def coordinates(self) -> np.ndarray:
        """(places, 2): rows and columns by dead reckoning. They serve pictures, not planning."""
        found = np.zeros((self.size, 2), int)
        queue, seen = [0], {0}
        for place in queue:
            for action, ahead in enumerate(self.successors[place]):
                if ahead not in seen:
                    found[ahead] = found[place] + (ROW_STEP[action], COLUMN_STEP[action])
                    queue.append(ahead)
                    seen.add(ahead)
        return found - found.min(axis=0)

    def as_grid(self, values: np.ndarray) -> np.ndarray:
        """(places,) -> (rows, columns), with the walls masked."""
        shape = self.coordinates.max(axis=0) + 1
        grid = np.ma.array(np.zeros(shape), mask=True)
        grid[tuple(self.coordinates.T)] = values
        return grid


def policy(values: np.ndarray, precision: float) -> tuple[float, ...]:
    """Q(π) = σ(γ · values), for policies of one action."""
    probabilities = np.empty(len(values))
    softmax(values, precision, probabilities)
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
