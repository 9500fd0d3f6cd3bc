"""The hierarchical agent: level 2 sets a target, and level 1 walks there."""

import string
import types

import numpy as np

from aigym.envs.core.world import Observation
from aigym.tasks.briefing import Briefing
from aigym_agents.maths import sample
from aigym_agents.schemas.goals import RandomGoals, SchemaGoals
from aigym_agents.schemas.grounding import Grounding
from aigym_agents.schemas.navigation import Locator, policy
from aigym_agents.schemas.schema import OnlineSchema
from aigym_agents.schemas.settings import SchemaSettings
from aigym_agents.schemas.training import explore, learn_schema, practise

_DEFAULTS = SchemaSettings()
_ANY_TARGET = -1


class HierarchicalAgent:
    tailored = True  # it learns the maze, but the form of its model is given
    belief_labels = types.MappingProxyType({"next goal": string.ascii_uppercase})
    undecided = False
    """Fitting sets it. The agent then draws no target, and `intentions` gives them all."""

    def __init__(self, briefing: Briefing, settings: SchemaSettings = _DEFAULTS) -> None:
        self.settings = settings
        self.actions = range(briefing.action_space.n)
        exploration = explore(briefing, settings.walk_steps)
        self.map = exploration.map
        self.goals: RandomGoals | SchemaGoals = RandomGoals(self.map)
        if settings.schema != "none":
            schema = (
                OnlineSchema(settings.clones)
                if settings.schema == "online"
                else learn_schema(exploration.rewarded_places, settings.clones)
            )
            self.goals = SchemaGoals(self.map, schema, Grounding(self.map.size), settings)
            if settings.practice_blocks:
                self._practise(briefing, self.goals)

    def _practise(self, briefing: Briefing, goals: SchemaGoals) -> None:
        """Plays short blocks, and counts the places that held goals. The tasks are not kept."""
        for _ in practise(self, briefing, self.settings.practice_blocks):
            goals.goal_counts[list(goals.grounding.bound.values())] += 1
            goals.grounding.clear()
            goals.new_block()

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self.locator = Locator(self.map, observation["colour"])
        self._unplaced: list[tuple[bool, bool]] = []
        """Whether each step was rewarded and began a block, until its place is known."""
        self._retarget()

    def _retarget(self) -> None:
        self.origin = place = self.locator.place
        self._retargeted = True
        if self.undecided:
            self.target = None if place is None else _ANY_TARGET
        else:
            self.target = None if place is None else self.goals.target(place, self.rng)

    def intentions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each target: its action values, its weight in a draw, and whether it still holds."""
        place, places = self.locator.place, np.arange(self.map.size)
        if place is None:
            return np.tile(self.action_values(), (len(places), 1)), places == 0, places < 0
        aim = self.goals.aim(place)
        weights = aim if isinstance(aim, np.ndarray) else places == aim
        holds = places < 0 if self._retargeted else places != place
        return -self.map.inductive_cost[:, place], weights, holds

    def action_values(self) -> np.ndarray:
        """-(G + H): the epistemic value while lost, and after that minus the inductive cost."""
        if self.target is None:
            values = [self.locator.epistemic_value(action) for action in self.actions]
            return self.settings.epistemic * np.array(values)
        return -self.map.inductive_cost[self.target, self.locator.place].astype(float)

    def act(self) -> int:
        place, precision = self.locator.place, self.settings.precision
        if place is None or self.target is None:
            chances = policy(self.action_values(), precision)
        else:
            chances = self.map.policy(self.target, place, precision)
        return sample(chances, self.rng.random())  # type: ignore[arg-type]

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self._unplaced.append((reward > 0, observation["new_block"] > 0))
        changed, self._retargeted = self.target is None, False
        for place in self.locator.step(action, observation["colour"]):
            rewarded, new_block = self._unplaced.pop(0)
            changed |= self.goals.observe(place, rewarded, self.rng)
            if new_block:
                self.goals.new_block()
                changed = True
        if changed or self.locator.place in (None, self.target):
            self._retarget()

    @property
    def progress(self) -> float:
        """The share of the inductive cost that has gone since the target was set."""
        if self.target is None or self.locator.place == self.origin:
            return 0.0
        steps = self.map.steps_to[self.target]
        return max(0.0, 1 - steps[self.locator.place] / steps[self.origin])

    def beliefs(self) -> dict[str, np.ndarray]:
        target = np.arange(self.map.size) == self.target
        return {
            "place": self.map.as_grid(self.locator.belief),
            "target": self.map.as_grid(target),
            **self.goals.beliefs(),
            "progress": np.array([self.progress]),
        }
