"""The maze's `oracle` and `reference`."""

import dataclasses
from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.tasks.briefing import Briefing
from aigym.tasks.maze.model import MazeModel
from aigym.tasks.yardsticks import Oracle


class Routes:
    """A maze's tables as lists, which Python indexes faster than arrays. Copies share them."""

    def __init__(self, model: MazeModel) -> None:
        layout = model.layout
        self.symbol_at = model.settings.symbol_at_phase
        self.colours = layout.colours.tolist()
        self.successors = layout.successors.tolist()
        self.steps_to = layout.steps_to.tolist()
        self.action_to = layout.steps_after.argmin(axis=2).tolist()
        self.well_at = {tile: well for well, tile in enumerate(layout.centres.tolist())}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Routes":
        return self


class MazeOracle(Oracle):
    """Takes a shortest path to the current goal."""

    def __init__(self, briefing: Briefing) -> None:
        self.routes = Routes(briefing.model)

    def act(self) -> int:
        state, routes = self.state, self.routes
        goal = state["goals"][routes.symbol_at[state["phase"]]]
        return routes.action_to[goal][state["tile"]]


@dataclasses.dataclass
class Hypothesis:
    """One place where the agent may be, and what would follow about the goals."""

    tile: int
    candidates: list[set[int]]
    """For each symbol, the wells not yet ruled out in this block."""
    solved: list[list[int]]
    """The tasks of earlier blocks, which a pool may bring back."""

    def learn(self, symbol: int, well: int | None, paid: bool) -> bool:
        """Takes in a step that ended on `well`. False if that refutes the hypothesis."""
        if well is None:
            return not paid
        if not paid:
            self.candidates[symbol].discard(well)
        elif well not in self.candidates[symbol]:
            return False
        elif len(self.candidates[symbol]) > 1:
            for other in self.candidates:
                other.discard(well)
            self.candidates[symbol] = {well}
        return all(self.candidates)


class MazeReference:
    """Finds its place by elimination, then visits the candidate centre with most chance a step."""

    informed = True

    def __init__(self, briefing: Briefing) -> None:
        self.routes = Routes(briefing.model)
        self.maze = briefing.model.settings

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.steps = self.phase = 0
        self.hypotheses = [
            Hypothesis(tile, self._all_wells(), [])
            for tile, colour in enumerate(self.routes.colours)
            if colour == observation["colour"]
        ]

    def _all_wells(self) -> list[set[int]]:
        return [set(range(self.maze.wells)) for _ in self.maze.symbols]

    def act(self) -> int:
        routes, guess = self.routes, self.hypotheses[0]
        chances = self._chances(guess, routes.symbol_at[self.phase])
        target = max(chances, key=lambda well: chances[well] / routes.steps_to[well][guess.tile])
        return routes.action_to[target][guess.tile]

    def _chances(self, guess: Hypothesis, symbol: int) -> dict[int, float]:
        """Unnormalised: how likely each candidate is to be the symbol's goal."""
        wells = guess.candidates[symbol]
        if len(wells) == 1 or not self.maze.task_pool:
            return dict.fromkeys(wells, 1.0)
        unmet = self.maze.task_pool - len(guess.solved)
        for rank, candidates in enumerate(guess.candidates):
            unmet *= len(candidates) / (self.maze.wells - rank)
        chances = dict.fromkeys(wells, unmet / len(wells))
        for task in guess.solved:
            if all(well in options for well, options in zip(task, guess.candidates, strict=True)):
                chances[task[symbol]] += 1
        return chances

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        routes, symbol = self.routes, self.routes.symbol_at[self.phase]
        for guess in self.hypotheses:
            guess.tile = routes.successors[guess.tile][action]
        self.hypotheses = [
            guess
            for guess in self.hypotheses
            if routes.colours[guess.tile] == observation["colour"]
            and guess.learn(symbol, routes.well_at.get(guess.tile), reward > 0)
        ]
        self.phase = (self.phase + (reward > 0)) % len(routes.symbol_at)
        self.steps += 1
        if self.steps % self.maze.block_steps == 0:
            self._start_block()

    def _start_block(self) -> None:
        self.phase = 0
        for guess in self.hypotheses:
            task = [well for wells in guess.candidates for well in wells]
            if len(task) == len(guess.candidates) and task not in guess.solved:
                guess.solved.append(task)
            guess.candidates = self._all_wells()
