"""Plays the paper's agents through a shared series of blocks."""

import dataclasses
import itertools
from typing import Any

import numpy as np

from aigym.harness.job import Job
from aigym.tasks.lookup import get_task
from aigym.tasks.maze.metrics import RATE_WINDOW, Block, blocks_of
from aigym.tasks.task import Factory, Task
from aigym_agents.papers.schemas.hai import hai
from aigym_agents.schemas import variants
from aigym_agents.schemas.agent import HierarchicalAgent

EARLY_STEPS = LATE_STEPS = 500
_WORST_RATIO = 10


@dataclasses.dataclass(frozen=True)
class Scale:
    blocks: int
    block_steps: int
    seed: int = 0
    """Of the training walk, the goals and the play."""


@dataclasses.dataclass
class Series:
    """One agent's run through all the blocks."""

    blocks: list[Block] = dataclasses.field(default_factory=list)
    agent: Any = None
    """As it was at the end."""
    rewarded_places: list[list[int]] = dataclasses.field(default_factory=list)
    groundings: list[np.ndarray] = dataclasses.field(default_factory=list)
    """At the end of each block, (symbols, places). The mixture's two fields are likewise."""
    posteriors: list[np.ndarray] = dataclasses.field(default_factory=list)
    best_kept: list[float] = dataclasses.field(default_factory=list)
    """The log likelihood of the best component from earlier blocks."""

    def note_block(self, agent: HierarchicalAgent) -> None:
        goals: Any = agent.goals
        if hasattr(goals, "grounding"):
            self.groundings.append(goals.grounding.likelihood(goals.schema.size))
        if getattr(goals, "mixture", None):
            self.posteriors.append(goals.mixture.posterior)
            self.best_kept.append(goals.mixture.log_likelihoods.max(initial=-np.inf))

    def rates(self, steps: slice = slice(None)) -> np.ndarray:
        """(blocks,) the reward rate over those steps of each, as a share of its optimum."""
        return np.array([block.rewards[steps].mean() / block.optimal_rate for block in self.blocks])

    @property
    def early_rates(self) -> np.ndarray:
        return self.rates(slice(EARLY_STEPS))

    @property
    def late_rates(self) -> np.ndarray:
        return self.rates(slice(-LATE_STEPS, None))

    @property
    def curves(self) -> np.ndarray:
        """(blocks, steps) that share over the last 250 steps, or over all so far."""
        earned = np.cumsum([block.rewards / block.optimal_rate for block in self.blocks], axis=1)
        before = np.pad(earned, ((0, 0), (RATE_WINDOW, 0)))[:, :-RATE_WINDOW]
        return (earned - before) / np.arange(1, earned.shape[1] + 1).clip(max=RATE_WINDOW)

    @property
    def rewards(self) -> np.ndarray:
        return np.array([block.rewards.sum() for block in self.blocks])

    @property
    def steps_per_trial(self) -> np.ndarray:
        """A block with no whole trial counts as one trial of its full length."""
        return np.array([b.trials.mean() if len(b.trials) else len(b.rewards) for b in self.blocks])

    def relative_distances(self, blocks: slice, trials: int) -> np.ndarray:
        """(trials,) path length over shortest path, in each of the blocks' first trials."""
        taken, shortest = np.zeros((2, trials))
        for block in self.blocks[blocks]:
            trial = (np.arange(len(block.legs)) // block.phases)[: trials * block.phases]
            taken += np.bincount(trial, block.legs[: len(trial)], trials)
            shortest += np.bincount(trial, block.shortest_legs[: len(trial)], trials)
        return taken / np.where(shortest > 0, shortest, np.nan)

    def path_ratios(self, first: int, last: int) -> np.ndarray:
        """(blocks,) path length over shortest path in these trials, which count from 1.

        It is at most 10, which is also the ratio of a block that never finished them.
        """
        ratios = np.full(len(self.blocks), float(_WORST_RATIO))
        for number, block in enumerate(self.blocks):
            if len(block.trials) >= last:
                legs = slice((first - 1) * block.phases, last * block.phases)
                ratios[number] = block.legs[legs].sum() / block.shortest_legs[legs].sum()
        return ratios.clip(max=_WORST_RATIO)


@dataclasses.dataclass(frozen=True)
class Experiment:
    task: Task
    goals: np.ndarray
    """(blocks, symbols) wells."""
    seed: int

    @classmethod
    def of(cls, name: str, scale: Scale, layout: str = "wells") -> "Experiment":
        """A different task in every block."""
        task = get_task(name).with_settings(
            blocks=scale.blocks, block_steps=scale.block_steps, layout=layout
        )
        maze = task.world().settings
        every = list(itertools.permutations(range(maze.wells), len(maze.symbols)))
        goals = np.random.default_rng(scale.seed).choice(every, scale.blocks, replace=False)
        return cls(task, goals, scale.seed)

    def with_repeats(self) -> "Experiment":
        """Every block drawn from the first half of the tasks."""
        pool = self.goals[: len(self.goals) // 2]
        goals = np.random.default_rng(self.seed).choice(pool, len(self.goals))
        return dataclasses.replace(self, goals=goals)

    @property
    def is_repeat(self) -> np.ndarray:
        tasks = self.goals.tolist()
        return np.array([task in tasks[:block] for block, task in enumerate(tasks)])

    def job(self, factory: Factory) -> Job:
        return Job(factory, self.task, run=self.seed)

    def play(self, factory: Factory) -> Series:
        series, places = Series(), []
        length = self.task.settings["block_steps"]

        def watch(env: Any, agent: HierarchicalAgent) -> None:
            places.append(agent.locator.place)
            if len(places) % length == 0:
                series.agent = agent
                series.note_block(agent)

        episode = self.job(factory).play(self.seed, {"goals": self.goals}, watch)
        series.blocks = list(blocks_of(episode))
        by_block = np.array(places[1:]).reshape(-1, length)
        for block, visited in zip(series.blocks, by_block, strict=True):
            met = visited[block.rewards > 0].tolist()
            series.rewarded_places.append([place for place in met if place is not None])
        return series


Results = dict[str, Series]


def simulate_abcd(experiment: Experiment) -> Results:
    """Simulation 1. HAI learns from what the random agent met in the same blocks."""
    random, blocks = experiment.play(variants.RANDOM_GOALS), len(experiment.goals)
    agents = {f"HAI-{i}": hai(random.rewarded_places[:i]) for i in (blocks // 2, blocks)}
    agents |= {"S-HAI L": variants.SHAI_L, "S-HAI K": variants.SHAI_K}
    return {"Random": random} | play_all(experiment, agents)


def simulate_abcb(experiment: Experiment) -> Results:
    """Simulation 2."""
    agents = {
        "Random": variants.RANDOM_GOALS,
        "S-HAI L": variants.SHAI_L,
        "S-HAI K": variants.SHAI_K,
        "S-HAI-2C L": variants.SHAI_2C_L,
        "S-HAI-2C K": variants.SHAI_2C_K,
    }
    return play_all(experiment, agents)


def simulate_mixtures(experiment: Experiment, single: Results | None = None) -> Results:
    """Simulation 3. `single` has the agents without a mixture, if they have played already."""
    plain = {"S-HAI L": variants.SHAI_L, "S-HAI K": variants.SHAI_K}
    results = {name: single[name] for name in plain} if single else play_all(experiment, plain)
    mixed = {"S-HAI L MoGL": variants.SHAI_L_MOGL, "S-HAI K MoGL": variants.SHAI_K_MOGL}
    return results | play_all(experiment, mixed)


def play_all(experiment: Experiment, agents: dict[str, Factory]) -> Results:
    return {name: experiment.play(factory) for name, factory in agents.items()}
