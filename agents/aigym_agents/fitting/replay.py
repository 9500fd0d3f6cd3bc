"""Agents as models of a subject: they see what the subject saw, and never act."""

import bisect
import contextlib
import copy
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from aigym.harness.job import Job
from aigym.harness.streams import global_streams
from aigym.tasks.blocks import Block
from aigym_agents.fitting.candidates import Candidate, Values, started
from aigym_agents.fitting.data import Subject
from aigym_agents.fitting.likelihood import Choices, first_unusable


class Adoption(NamedTuple):
    block: str
    trial: int
    """Within the block, from 1: a rule trial, a room visit or, in other tasks, a step."""
    hypothesis: str


class Replay:
    """One pass through a subject's blocks, in which an agent's failure names its place.

    Attributes:
        stream: which of the agent's random streams this pass uses.
        drew: whether the agent has drawn anything, so that another stream might differ.
    """

    def __init__(self, model: Candidate, subject: Subject, values: Values, stream: int = 0) -> None:
        self.model, self.subject, self.values, self.stream = model, subject, values, stream
        self.drew = False

    @contextlib.contextmanager
    def entering(self, block: Block) -> Iterator[Job]:
        job, self.step = self.model.job_for(block.task, self.values), 0
        self._stream = self.stream, self.subject.blocks.index(block)
        self._watched: list[tuple[np.random.Generator, Any]] = []
        ours = job.entrant.ours
        try:
            with contextlib.nullcontext() if ours else global_streams("fit", *self._stream):
                before = ours or _global_states()
                yield job
                self.drew |= before != (ours or _global_states())
        except Exception as error:
            where = f"for subject {self.subject.name!r}, block {block.label}, step {self.step + 1}"
            where += "".join(f", {name}={self.values[name]:.3g}" for name in self.values)
            raise job.failure(where, error) from error
        self.drew |= any(rng.bit_generator.state != state for rng, state in self._watched)

    def start(
        self, job: Job, block: Block, particle: int = 0, undecided: bool = False
    ) -> tuple[Any, np.random.Generator]:
        agent, rng = started(job, block.first, *self._stream, particle, undecided=undecided)
        if not particle:
            seeds: Any = rng.bit_generator.seed_seq
            self._watched.append((rng, np.random.default_rng(seeds).bit_generator.state))
        return agent, rng


def _global_states() -> tuple[Any, ...]:
    _, keys, *rest = np.random.get_state()  # noqa: NPY002
    return random.getstate(), np.asarray(keys).tobytes(), rest


def unusable(values: np.ndarray) -> ValueError:
    return ValueError(
        f"action_values() gave {values.tolist()}, but none may be NaN or +inf, "
        "nor -inf for the subject's action"
    )


def replayed_values(replay: Replay) -> Choices:
    """The agent's values before each of the subject's actions, under one random stream."""
    parts = []
    for block in replay.subject.blocks:
        with replay.entering(block) as job:
            agent, _ = replay.start(job, block)
            values, actions = np.empty(block.options.shape), [step.action for step in block.steps]
            for replay.step, (action, observation, reward) in enumerate(block.steps):
                values[replay.step] = np.asarray(agent.action_values()).reshape(len(values.T))
                agent.observe(action, copy.copy(observation), reward)
            values[block.options.sum(axis=1) == 1] = 0
            if (row := first_unusable(values, actions)) is not None:
                replay.step = row
                raise unusable(values[row])
        parts.append((values, actions, block.options))
    return Choices.of(*map(np.concatenate, zip(*parts, strict=True)))


def adoptions(replay: Replay) -> list[Adoption]:
    """When each name joined the agent's `adopted`, if it has one."""
    found: list[Adoption] = []
    for block in replay.subject.blocks:
        with replay.entering(block) as job:
            agent, _ = replay.start(job, block)
            held: tuple[Any, ...] = ()
            for replay.step, (action, observation, reward) in enumerate(block.steps):
                agent.action_values()
                agent.observe(action, copy.copy(observation), reward)
                if (adopted := tuple(getattr(agent, "adopted", ()))) != held:
                    trial = bisect.bisect_left(block.trial_ends, replay.step) + 1
                    new = (str(name) for name in adopted if name not in held)
                    found += [Adoption(block.label, trial, name) for name in new]
                    held = adopted
    return found
