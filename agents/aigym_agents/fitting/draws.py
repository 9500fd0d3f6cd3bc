"""Follows all that an agent may have drawn in private, so that the likelihood can sum over it."""

import copy
import dataclasses
from typing import Any

import numpy as np

from aigym.tasks.blocks import Block
from aigym.tasks.briefing import has_method
from aigym_agents.fitting.likelihood import STATE, Choices, Lattice, advance, first_unusable
from aigym_agents.fitting.replay import Replay, unusable

PARTICLES = 32
_ONLY = np.ones(1), np.zeros(1, bool)


class Follower:
    """A bootstrap particle filter, in which each particle's intentions are summed exactly.

    Args:
        particles: how many copies of the agent to follow.
        guide: precision, and any lapse rate. Under them, copies that explain the choices badly
            give way to copies of the others.
    """

    def __init__(self, replay: Replay, particles: int = 1, guide: Any = ()) -> None:
        self.replay, self.particles = replay, particles
        self.guide = [np.array([value]) for value in guide]
        self.rng = np.random.default_rng(replay.stream)
        self._states: list[np.ndarray] = []
        self._parents: list[np.ndarray] = []
        self._tables: list[tuple[np.ndarray, ...]] = []
        self._first_rows: dict[tuple[bytes, int, bytes], int] = {}
        self._rows = self._width = 0

    def choices(self) -> Choices:
        for block in self.replay.subject.blocks:
            with self.replay.entering(block) as job:
                cast = [self.replay.start(job, block, n, True) for n in range(self.particles)]
                self._follow(block, cast)
        bounds = np.cumsum([0, *map(len, self._states)])
        states, parents = np.concatenate(self._states, dtype=STATE), np.array(self._parents)
        rows = Choices.of(*map(np.concatenate, zip(*self._tables, strict=True)))
        return dataclasses.replace(rows, lattice=Lattice(states, bounds, parents, self._width))

    def _follow(self, block: Block, cast: list[tuple[Any, np.random.Generator]]) -> None:
        count, replay = self.particles, self.replay
        lists = has_method(cast[0][0], "intentions")
        parents, weights = np.arange(count), np.full(count, 1 / count)
        for replay.step, (action, observation, reward) in enumerate(block.steps):
            told = [a.intentions() if lists else ([a.action_values()], *_ONLY) for a, _ in cast]
            values, chances, holds = (np.array(part, float) for part in zip(*told, strict=True))
            values = values.reshape(*chances.shape, block.options.shape[1])
            if not replay.step:
                beliefs, possible = np.zeros(chances.shape), np.zeros(chances.shape, bool)
                self._width = max(self._width, chances.shape[1])
            held = possible & (holds > 0)
            drawn = (possible != held).any(axis=1) | ~held.any(axis=1)
            possible = held | (drawn[:, None] & (chances > 0))
            options = block.options[replay.step]
            if options.sum() == 1:
                values[:] = 0
            states = np.empty(possible.sum(), STATE)
            states["particle"], states["intention"] = possible.nonzero()
            states["held"] = held[possible]
            states["chance"] = (chances / chances.sum(axis=1, keepdims=True))[possible]
            self._parents.append(parents)
            parents = np.full(count, -1)
            if count > 1:
                states["row"] = np.arange(len(states))
                rows = _rows(values[possible], action, options)
                likely = np.exp(Choices.of(*rows).log_chances(*self.guide)[0])
                advance(states, likely, beliefs, weights)
            firsts = np.array([self._first_row(own, action, options) for own in values])
            states["row"] = firsts[states["particle"]] + states["intention"]
            self._states.append(states)
            if weights @ weights * count > 2:  # fewer than half of the particles still count
                spread = (self.rng.random() + np.arange(count)) / count
                parents = weights.cumsum().searchsorted(spread).clip(max=count - 1)
                twins = np.diff(parents, prepend=-1) == 0
                cast = [
                    self._twin(*cast[parent]) if twin else cast[parent]
                    for parent, twin in zip(parents, twins, strict=True)
                ]
                beliefs, possible, weights[:] = beliefs[parents], possible[parents], 1 / count
            for agent, _ in cast:
                agent.observe(action, copy.copy(observation), reward)

    def _first_row(self, values: np.ndarray, action: int, options: np.ndarray) -> int:
        """Where these values start in the table. Most recur, and are kept once."""
        key = values.tobytes(), action, options.tobytes()
        if key not in self._first_rows:
            if (row := first_unusable(values, action)) is not None:
                raise unusable(values[row])
            self._first_rows[key] = self._rows
            self._tables.append(_rows(values, action, options))
            self._rows += len(values)
        return self._first_rows[key]

    def _twin(self, agent: Any, rng: np.random.Generator) -> tuple[Any, np.random.Generator]:
        (own,) = self.rng.spawn(1)
        return copy.deepcopy(agent, {id(rng): own}), own


def _rows(values: np.ndarray, action: int, options: np.ndarray) -> tuple[np.ndarray, ...]:
    return values, np.full(len(values), action), np.broadcast_to(options, values.shape)
