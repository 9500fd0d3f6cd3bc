"""Where episodes are played and recorded.

A stage makes a game look like one player's: `start`, then `step` until it has ended, and then
`episodes`. A seat is one player of one episode. With several seats, observations, actions and
rewards have an entry for each, and the actions of those that have finished are ignored.
"""

import copy
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from aigym.envs.core.world import TERMINATED, World
from aigym.errors import UsageError
from aigym.tasks.episode import Episode
from aigym.tasks.task import Task
from aigym.tasks.text import converter


class Solo:
    """One player on one of our worlds."""

    seats = 1

    def __init__(self, env: Any) -> None:
        self.env = env.unwrapped
        self._step = self.env.step
        self._record = self.env.records.view(np.uint8).data[: self.env.world.history_dtype.itemsize]

    def start(self, seed: int, options: Any) -> Any:
        observation, _ = self.env.reset(seed=seed, options=options)
        self._first = self.env.records.copy()[0]
        self._history = bytearray(self._record)
        self._rewards: list[float] = []
        return observation

    def step(self, action: Any) -> tuple[Any, Any, bool]:
        observation, reward, terminated, truncated, _ = self._step(action)
        self._history += self._record
        self._rewards.append(reward)
        return observation, reward, terminated or truncated

    def episodes(self) -> list[Episode]:
        world = self.env.world
        states = np.frombuffer(self._history, world.history_dtype)
        terminated = bool(states["status"][-1] == TERMINATED)
        actions = states["last_action"][1:]
        return [Episode(world, self._first, states, actions, np.array(self._rewards), terminated)]


class Foreign:
    """One player on any Gymnasium environment."""

    seats = 1

    def __init__(self, env: Any) -> None:
        self.env = env

    def start(self, seed: int, options: Any) -> Any:
        observation, _ = self.env.reset(seed=seed, options=options)
        self._seen = [copy.deepcopy(self.env.unconverted)]  # it may write over its arrays
        self._actions: list[int] = []
        self._rewards: list[float] = []
        return observation

    def step(self, action: Any) -> tuple[Any, Any, bool]:
        observation, reward, self._terminated, truncated, _ = self.env.step(action)
        self._seen.append(copy.deepcopy(self.env.unconverted))
        self._actions.append(int(action))
        self._rewards.append(reward)
        return observation, reward, self._terminated or truncated

    def episodes(self) -> list[Episode]:
        steps = np.array(self._actions), np.array(self._rewards)
        return [Episode(self.env.world, self._seen[0], self._seen, *steps, self._terminated)]


class Team:
    """The players of one game. They are shown the solo keys alone, unless they see `teammates`."""

    def __init__(self, env: Any, teammates: bool, form: str, display: Any) -> None:
        self.env = env
        shown = env.observation_space(env.possible_agents[0])
        space = shown if teammates else env.world.observation_space()
        self._convert = converter(form, env.world, space, display)
        self.seats = len(env.possible_agents)
        self._keys = None if teammates else list(space.spaces)
        kept = env.world.history_dtype.itemsize
        self._records = env.records.view(np.uint8).reshape(self.seats, -1)[:, :kept]

    def start(self, seed: int, options: Any) -> list[Any]:
        observations, _ = self.env.reset(seed=seed, options=options)
        self._first = self.env.records.copy()
        self._history = bytearray(self._records.tobytes())
        self._rewards: list[float] = []
        self._latest: dict[str, Any] = {}
        return self._seen(observations)

    def step(self, actions: Sequence[Any]) -> tuple[Any, Any, bool]:
        names = self.env.possible_agents
        observations, paid, *_ = self.env.step(dict(zip(names, actions, strict=True)))
        self._history += self._records.tobytes()
        self._rewards.append(sum(paid.values()) / self.seats)
        return (
            self._seen(observations),
            [paid.get(name, 0.0) for name in names],
            not self.env.agents,
        )

    def _seen(self, observations: dict[str, Any]) -> list[Any]:
        """A player that has left keeps its last observation, and its last record."""
        for name, seen in observations.items():
            own = seen if self._keys is None else {key: seen[key] for key in self._keys}
            self._latest[name] = self._convert(own)
        return list(self._latest.values())

    def playing(self) -> list[int]:
        return [seat for seat, status in enumerate(self.env.records["status"]) if not status]

    def env_of(self, seat: int) -> Any:
        """What an oracle in this seat is attached to."""
        return types.SimpleNamespace(world=self.env.world, records=self.env.records[seat:])

    def episodes(self) -> list[Episode]:
        world = self.env.world
        states = np.frombuffer(self._history, world.history_dtype).reshape(-1, self.seats)
        terminated = bool((states["status"][-1] == TERMINATED).all())
        actions = states["last_action"][1:]
        return [Episode(world, self._first, states, actions, np.array(self._rewards), terminated)]


Stage = Solo | Foreign | Team


def stage_for(task: Task, teammates: bool, form: str, **keywords: Any) -> Stage:
    if task.game:
        return Team(task.make(**keywords), teammates, form, task.display)
    env = task.make(**keywords, **({} if form == "dict" else {"observation": form}))
    return Solo(env) if isinstance(task.world(), World) else Foreign(env)


class Crew:
    """A copy of a solo agent in each seat of a team, which together act as one agent."""

    def __init__(self, team: Team, agents: Sequence[Any]) -> None:
        self.team, self.agents = team, agents

    def reset(self, observations: Sequence[Any], rngs: Sequence[np.random.Generator]) -> None:
        for agent, observation, rng in zip(self.agents, observations, rngs, strict=True):
            agent.reset(observation, rng)

    def act(self) -> list[Any]:
        self._acting = self.team.playing()
        actions = [None] * len(self.agents)
        for seat in self._acting:
            actions[seat] = self.agents[seat].act()
        return actions

    def observe(self, actions: Any, observations: Any, rewards: Any) -> None:
        for seat in self._acting:
            self.agents[seat].observe(actions[seat], observations[seat], rewards[seat])


class Batch:
    """Several episodes at once, for a batched agent. Each seat is a lane of its arrays."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self.on_end: Callable[[np.ndarray], None] | None = None
        self.stages = stages
        self.env, self._each = stages[0].env, stages[0].seats
        self.seats = len(stages) * self._each

    def start(self, seeds: Sequence[int], options: Any) -> Any:
        self._running = dict(enumerate(self.stages))
        self._ended = np.zeros(self.seats, bool)
        self._seen: list[Any] = [None] * self.seats
        for number, stage in self._running.items():
            self._seen[self._lanes(number)] = stage.start(seeds[number], options)
        return stacked(self._seen)

    def step(self, actions: Any) -> tuple[Any, Any, bool]:
        if np.shape(actions) != (self.seats,):
            raise UsageError(
                f"A batched agent's act() must give shape ({self.seats},), an action for each "
                f"lane, not {np.shape(actions)}."
            )
        actions, rewards = np.asarray(actions).tolist(), np.zeros(self.seats)
        for number, stage in list(self._running.items()):
            lanes = self._lanes(number)
            self._seen[lanes], rewards[lanes], ended = stage.step(actions[lanes])
            if ended:
                del self._running[number]
                self._ended[lanes] = True
                if self.on_end:
                    self.on_end(self._ended.copy())
        return stacked(self._seen), rewards, not self._running

    def _lanes(self, number: int) -> Any:
        each = self._each
        return number if each == 1 else slice(number * each, (number + 1) * each)

    def episodes(self) -> list[Episode]:
        return [episode for stage in self.stages for episode in stage.episodes()]


def stacked(observations: Sequence[Any]) -> Any:
    """One observation of the same form, whose arrays have a leading axis of lanes."""
    first = observations[0]
    if isinstance(first, dict):
        return {key: stacked([each[key] for each in observations]) for key in first}
    if isinstance(first, tuple):
        return tuple(map(stacked, zip(*observations, strict=True)))
    return tuple(observations) if isinstance(first, str) else np.array(observations)
