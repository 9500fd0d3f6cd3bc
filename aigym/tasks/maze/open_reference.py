"""The reference for a maze that draws its colouring or its loop."""

import dataclasses
import math
import operator

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.maze.layout import WELL_COLOURS
from aigym.tasks.briefing import Briefing
from aigym.tasks.maze.posterior import GoalBelief, Loops
from aigym.tasks.maze.routes import UNKNOWN, Routes

_LOG_NEW_COLOUR = -math.log(WELL_COLOURS)
_LOG_WEIGHT = operator.attrgetter("log_weight")


@dataclasses.dataclass
class Place:
    """One tile where the agent may be, and what would follow about the colours and the goals."""

    tile: int
    colours: list[int]
    goals: GoalBelief
    log_weight: float = 0.0

    def sees(self, colour: int) -> bool:
        """Takes in the colour underfoot. False if that refutes the place."""
        if self.colours[self.tile] == UNKNOWN and colour < WELL_COLOURS:
            self.colours[self.tile] = colour
            self.log_weight += _LOG_NEW_COLOUR
        return self.colours[self.tile] == colour

    def earns(self, well: int | None, paid: bool) -> bool:
        """Takes in the pay for a step that ended on `well`. False if that refutes the place."""
        if well is None:
            return not paid
        self.goals, chance = self.goals.after(well, paid)
        self.log_weight += math.log(chance) if chance else -math.inf
        return chance > 0


class OpenMazeReference:
    """From its likeliest place, visits the centre with most chance a step."""

    informed = True

    def __init__(self, briefing: Briefing, remembers: bool = True) -> None:
        """`remembers` carries the belief about the loop from block to block."""
        self.layout, maze = briefing.model.layout, briefing.model.settings
        self.routes, self.loops = Routes(briefing.model), Loops(maze)
        self.block_steps = maze.block_steps
        self.remembers = remembers

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.steps = 0
        self.places = self._anywhere(observation["colour"])

    def _anywhere(self, colour: int) -> list[Place]:
        routes, goals = self.routes, GoalBelief(self.loops, self.loops.prior)
        places = [Place(tile, routes.colours.copy(), goals) for tile in routes.tiles_like(colour)]
        for place in places:
            place.sees(colour)
        return places

    def act(self) -> int:
        place = max(self.places, key=_LOG_WEIGHT)
        return self.routes.towards_best(place.goals.chances, place.tile)

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        routes, colour = self.routes, observation["colour"]
        for place in self.places:
            place.tile = routes.successors[place.tile][action]
        self.places = [
            place
            for place in self.places
            if place.sees(colour) and place.earns(routes.well_at.get(place.tile), reward > 0)
        ] or self._anywhere(colour)  # the maze is not the one that it was told of
        self.steps += 1
        if self.steps % self.block_steps == 0:
            for place in self.places:
                weights = place.goals.weights if self.remembers else self.loops.prior
                place.goals = GoalBelief(self.loops, weights)

    def beliefs(self) -> dict[str, np.ndarray]:
        """`place` is (side, side), `goal` is the grid of wells, and `loop` is (loops,)."""
        layout, logs = self.layout, np.array([place.log_weight for place in self.places])
        weights = np.exp(logs - np.logaddexp.reduce(logs))
        cells, goal = np.ma.array(np.zeros(layout.side**2), mask=True), np.zeros(self.loops.wells)
        cells[layout.cells] = 0.0
        for place, weight in zip(self.places, weights, strict=True):
            cells[layout.cells[place.tile]] += weight
            for well, chance in place.goals.chances.items():
                goal[well] += weight * chance
        return {
            "place": cells.reshape(layout.side, -1),
            "goal": goal.reshape(math.isqrt(len(goal)), -1),
            "loop": weights @ [place.goals.weights for place in self.places],
        }
