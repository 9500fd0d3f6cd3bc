"""`shai-mix`: S-HAI with a mixture over schemas as well as groundings, the paper's next step."""

import collections
import dataclasses
import string
import types
from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.maze.settings import MAX_SYMBOLS
from aigym.settings import Settings, setting
from aigym.tasks.briefing import Briefing
from aigym_agents.clones.walk import MAX_STEPS
from aigym_agents.maths import sample
from aigym_agents.schemas.goals import UNSEEN_GOAL
from aigym_agents.schemas.grounding import Grounding
from aigym_agents.schemas.library import Loop, SchemaMixture
from aigym_agents.schemas.mixture import Mixture
from aigym_agents.schemas.navigation import Map
from aigym_agents.schemas.recolouring import Starts
from aigym_agents.schemas.training import explore, practise

_THRESHOLD = -5.0
_ROUNDS = 3
"""A loop that breaks after this many rounds is taken for the start of an unsignalled block."""


@dataclasses.dataclass(frozen=True)
class MixSettings(Settings):
    remembers: bool = setting(True, "Whether a schema outlasts its block")
    precision: float = setting(16.0, "γ, on the values of actions", limits=(0, 1000))
    walk_steps: int = setting(
        50_000, "The random walk that teaches the map", limits=(100, MAX_STEPS - 1)
    )
    practice_blocks: int = setting(
        100, "Episodes of 500 steps that teach schemas, goals and colours", limits=(0, 10_000)
    )


class Pursuit:
    """Level 2 through one episode: it weighs every goal that may be next, in every place.

    Args:
        goal_chances: (places,) the prior over where a goal lies.
        library: the schemas from earlier episodes.
        remembers: whether a schema outlasts its block.
    """

    def __init__(
        self, goal_chances: np.ndarray, library: collections.Counter[Loop], remembers: bool
    ) -> None:
        self.goal_chances, self.remembers = goal_chances, remembers
        self.schemas = SchemaMixture(library if remembers else collections.Counter())
        self.grounding = Grounding(len(goal_chances))
        self.groundings = Mixture(len(goal_chances), _THRESHOLD)
        self.repeats = 0
        """Blocks whose grounding was one that it had kept."""
        self._expect()

    def observe(self, place: int, rewarded: bool, new_block: bool) -> None:
        if rewarded:
            self._reach(place)
        self.chances[place] *= rewarded
        if new_block:
            self._new_block()
        elif not self.chances.any():  # every place has been tried
            self._expect()

    def _symbol_at(self, place: int) -> int:
        bound = list(self.grounding.bound.values())
        return bound.index(place) if place in bound else len(bound)

    def _reach(self, place: int) -> None:
        schemas, symbol = self.schemas, self._symbol_at(place)
        loop, done = schemas.settled(), len(schemas.block)
        breaks = loop and done >= _ROUNDS * len(loop) and symbol != loop[done % len(loop)]
        if breaks or symbol == MAX_SYMBOLS:
            self._new_block()
            symbol = 0
        if symbol not in self.grounding.bound:
            self.groundings.weigh(symbol, place, rewarded=True)
        self.grounding.learn(symbol, place, rewarded=True)
        self.schemas.advance(symbol)
        self._expect()

    def _new_block(self) -> None:
        known = self.groundings.component < len(self.groundings.hits)
        self.repeats += known and len(self.grounding.bound) > 2
        self.groundings.keep(self.grounding)
        self.grounding.clear()
        self.schemas.restart()
        if not self.remembers:
            self.schemas = SchemaMixture(collections.Counter())
        self._expect()

    def _expect(self) -> None:
        """Sets `chances`, (places,): that each is the next goal. A miss then zeroes its place."""
        bound, self.phase = list(self.grounding.bound.values()), self.schemas.phase()
        self.chances = np.zeros(len(self.goal_chances))
        if len(bound) < min(MAX_SYMBOLS, len(self.chances)):
            unmet = self.goal_chances.copy()
            if kept := len(self.groundings.hits):
                # A kept grounding counts for as much as repeats have been common.
                odds = (self.repeats + 0.1) / (kept + 1) / kept
                unmet += odds * self.groundings.votes(len(bound)) / unmet[bound].prod()
            unmet[bound] = 0
            self.chances = self.phase[len(bound)] * unmet / unmet.sum()
        self.chances[bound] = self.phase[: len(bound)]


class MixAgent:
    """Acts from its likeliest start, and heads for the place with most chance a step.

    Takes the fields of `MixSettings` as keywords.
    """

    tailored = True  # it learns the maze, but the form of its model is given
    belief_labels = types.MappingProxyType({"next goal": string.ascii_uppercase})

    def __init__(self, briefing: Briefing, **settings: Any) -> None:
        self.settings = MixSettings.of(settings)
        exploration = explore(briefing, self.settings.walk_steps)
        self.map: Map = exploration.map
        self.library: collections.Counter[Loop] = collections.Counter()
        self.goal_counts = np.full(self.map.size, UNSEEN_GOAL)
        """(places,) in how many blocks of practice each held a goal."""
        colours = briefing.observation_space["colour"].n
        self.colour_counts = np.eye(colours) + 0.1
        """(colour on the map, colour seen), over the places of each episode of practice."""
        for _ in practise(self, briefing, self.settings.practice_blocks):
            self._consolidate()

    def _consolidate(self) -> None:
        """Keeps the schema, the goals' places and the changes of colour, but no grounding."""
        self.pursuit.schemas.consolidate()
        self.library = self.pursuit.schemas.library
        if self.located:
            self.goal_counts[list(self.pursuit.grounding.bound.values())] += 1
            seen = self.starts.colours[self.starts.best]
            visited = seen >= 0
            np.add.at(self.colour_counts, (np.array(self.map.colours)[visited], seen[visited]), 1)

    @property
    def recolouring(self) -> np.ndarray:
        """(colour on the map, colour seen) probabilities. A stable colour has 1 on the diagonal."""
        return self.colour_counts / self.colour_counts.sum(axis=1, keepdims=True)

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self.goal_chances = self.goal_counts / self.goal_counts.sum()
        self.starts = Starts(self.map, self.recolouring, observation["colour"])
        self.located = False
        self._history: list[tuple[int, bool, bool]] = []
        self._relive()
        self._retarget()

    def _relive(self) -> None:
        """Takes the likeliest start, and works out what the episode so far has meant from there."""
        starts = self.starts
        self._premise = starts.since, starts.starts[starts.best]
        self.place = int(self._premise[1])
        self.pursuit = Pursuit(self.goal_chances, self.library, self.settings.remembers)
        for step in self._history[starts.since :]:
            self._follow(*step)

    def _follow(self, action: int, rewarded: bool, new_block: bool) -> None:
        self.place = self.map.successors[self.place][action]
        self.pursuit.observe(self.place, rewarded, new_block)

    def _retarget(self) -> None:
        self.target = int(np.argmax(self.pursuit.chances / self.map.steps_to[:, self.place]))

    def action_values(self) -> np.ndarray:
        """Minus the inductive cost."""
        return -self.map.inductive_cost[self.target, self.place].astype(float)

    def act(self) -> int:
        chances = self.map.policy(self.target, self.place, self.settings.precision)
        return sample(chances, self.rng.random())  # type: ignore[arg-type]

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        step = action, reward > 0, observation["new_block"] > 0
        self._follow(*step)
        moved = not self.located and self._locate(step, observation["colour"])
        if moved or step[1] or step[2] or self.place == self.target:
            self._retarget()

    def _locate(self, step: tuple[int, bool, bool], colour: int) -> bool:
        """Weighs the starts, and says whether another has taken the lead."""
        starts = self.starts
        self._history.append(step)
        starts.step(step[0], colour, self.goal_chances if step[1] else None)
        self.located = bool((starts.places == starts.places[0]).all())
        if self._premise == (starts.since, starts.starts[starts.best]):
            return False
        self._relive()
        return True

    def episode_metrics(self) -> dict[str, float]:
        """`new_schemas` is how many the episode has added to those from training."""
        schemas = self.pursuit.schemas
        grown = {*schemas.library, schemas.settled()} - {None, *self.library}
        return {"new_schemas": len(grown)}

    def beliefs(self) -> dict[str, np.ndarray]:
        here, pursuit = np.arange(self.map.size) == self.place, self.pursuit
        return {
            "place": self.map.as_grid(here if self.located else self.starts.belief),
            "next goal": pursuit.phase[: len(pursuit.grounding.bound) + 1],
            "its place": self.map.as_grid(pursuit.chances / pursuit.chances.sum()),
            "recolouring": self.recolouring,
        }
