"""The maze's `oracle` and `reference`."""

import dataclasses

import numpy as np

from aigym.envs.core.world import Observation
from aigym.tasks.bayes import informed
from aigym.tasks.briefing import Briefing
from aigym.tasks.maze.open_reference import OpenMazeReference
from aigym.tasks.maze.routes import Routes
from aigym.tasks.yardsticks import Oracle


class MazeOracle(Oracle):
    """Takes a shortest path to the current goal."""

    def __init__(self, briefing: Briefing) -> None:
        self.routes = Routes(briefing.model)

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.loop = self.world.loop(self.state)

    def act(self) -> int:
        state = self.state
        goal = state["goals"][self.loop[state["phase"]]]
        return self.routes.action_to[goal][state["tile"]]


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
        self.hypotheses = self._anywhere(observation)

    def _anywhere(self, observation: Observation) -> list[Hypothesis]:
        tiles = self.routes.tiles_like(observation["colour"])
        return [Hypothesis(tile, self._all_wells(), []) for tile in tiles]

    def _all_wells(self) -> list[set[int]]:
        return [set(range(self.maze.wells)) for _ in self.maze.symbols]

    def act(self) -> int:
        routes, guess = self.routes, self.hypotheses[0]
        return routes.towards_best(self._chances(guess, routes.symbol_at[self.phase]), guess.tile)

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
        ] or self._anywhere(observation)  # the maze is not the one that it was told of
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


@informed
def reference(briefing: Briefing, remembers: bool = True) -> MazeReference | OpenMazeReference:
    """The reference that suits the model."""
    if briefing.model.settings.is_open:
        return OpenMazeReference(briefing, remembers)
    return MazeReference(briefing)


@informed
def blind(briefing: Briefing) -> MazeReference | OpenMazeReference:
    """The reference, but it forgets the loop between blocks."""
    return reference(briefing, remembers=False)


BLIND = blind
