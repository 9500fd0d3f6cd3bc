"""Simulated subjects, who choose as the fitted model says that people do."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aigym.envs.core.lanes import checked_seed
from aigym.errors import UsageError
from aigym.harness.job import Job
from aigym.harness.streams import global_streams
from aigym.play.steps import MAX_SEED, StepTable, playable
from aigym.settings import checked
from aigym.tasks.blocks import Block, Step
from aigym.tasks.lookup import get_task
from aigym.tasks.task import Factory, Task
from aigym_agents.fitting.candidates import Candidate, Values, candidates, started
from aigym_agents.fitting.data import Subject, block_tasks, form_task
from aigym_agents.fitting.parameters import LAPSE, PRECISION

MAX_SUBJECTS = 10_000


class Session(NamedTuple):
    """The design of one block."""

    task: Task
    trials: int | None = None
    """Where it stops, if before the task does."""
    legal_only: bool = False


def design_of(subject: Subject) -> list[Session]:
    return [Session(b.task, max(len(b.trial_ends), 1), b.legal_only) for b in subject.blocks]


def design_for(task: str | Task | None, form: str | None) -> list[Session]:
    if task is not None and form is not None:
        raise UsageError("A form sets the task, so give one or the other.")
    whole = get_task(task or "rule") if form is None else form_task(form)
    return list(map(Session, block_tasks(playable(whole))))


def simulate(
    agent: str | Factory,
    subjects: int = 16,
    *,
    task: str | Task | None = None,
    form: str | None = None,
    precision: ArrayLike = 1.0,
    lapse: ArrayLike = 0.0,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
) -> list[Subject]:
    """Subjects who sample softmax(α · action values), each with random streams of their own.

    Args:
        agent: a name or a factory. For other settings, give a `functools.partial`.
        subjects: how many.
        task: by default `rule`.
        form: one of the thesis' experiments, in place of `task`.
        precision: α, for all or (subjects,).
        lapse: the share of choices made at random, likewise.
        seed: draws the hidden problems and the choices.
        out: a new file for their step table.
    """
    design = design_for(task, form)
    subjects = checked("subjects", subjects, int, (1, MAX_SUBJECTS))
    precisions = _for_each(PRECISION, precision, subjects, (1e-9, 1e9))
    lapses = _for_each(LAPSE, lapse, subjects, (0, 1))
    if out is not None and Path(out).exists():
        raise UsageError(f"{out} exists, and a simulation never overwrites a file.")
    ((name, model),) = candidates([agent], design[0].task, form, free=()).items()
    rng = np.random.default_rng(checked_seed(seed))
    seeds = rng.choice(MAX_SEED, (subjects, len(design)), replace=False).tolist()
    simulated = [
        Subject(
            f"simulated {name} {seed}-{n + 1}",
            play(model, design, {PRECISION: precisions[n], LAPSE: lapses[n]}, rng, seeds[n]),
        )
        for n in range(subjects)
    ]
    if out is not None:
        _save(simulated, seeds, Path(out))
    return simulated


def _for_each(name: str, value: ArrayLike, count: int, limits: tuple[float, float]) -> list[float]:
    given = np.array(value, object)
    if given.shape not in ((), (count,)):
        raise UsageError(f"{name} must be one number or {count}, not shape {given.shape}.")
    return [checked(name, each, float, limits) for each in np.resize(given, count)]


def play(
    model: Candidate,
    design: Sequence[Session],
    values: Values,
    rng: np.random.Generator,
    seeds: Sequence[int] = (),
) -> list[Block]:
    """One subject's blocks, with these `values` of the parameters, on fresh hidden problems."""
    blocks = []
    drawn = seeds or rng.integers(MAX_SEED, size=len(design)).tolist()
    for number, (session, seed) in enumerate(zip(design, drawn, strict=True), 1):
        job = model.job_for(session.task, values)
        try:
            with global_streams("subject", seed):
                blocks.append(_play(job, str(number), session, seed, values, rng))
        except Exception as error:
            raise job.failure(f"as a simulated subject, at seed {seed}", error) from error
    return blocks


def _play(
    job: Job, label: str, session: Session, seed: int, values: Values, rng: np.random.Generator
) -> Block:
    env, (task, trials, legal_only) = job.env, session
    first, _ = env.reset(seed=seed)
    (agent, _), actions, lapse = started(job, first, seed), env.world.actions, values.get(LAPSE, 0)
    steps, allowed, ended = [], [], False
    while not ended:
        allowed.append(task.trials.legal(env.world, env.state) if legal_only else [True] * actions)
        # Gumbel noise makes the largest a draw from the softmax.
        noise, meant = rng.gumbel(size=actions), np.asarray(agent.action_values())
        liking = noise if lapse and rng.random() < lapse else values[PRECISION] * meant + noise
        action = int(np.where(allowed[-1], liking, -np.inf).argmax())
        observation, reward, terminated, truncated, _ = env.step(action)
        agent.observe(action, copy.copy(observation), reward)
        steps.append(Step(action, observation, reward))
        ended = terminated or truncated
    ends = task.trials.ends([step.observation for step in steps])
    length = ends[trials - 1] + 1 if trials and trials < len(ends) else len(steps)
    return Block(label, task, first, steps[:length], np.array(allowed[:length]), legal_only)


def _save(subjects: list[Subject], seeds: list[list[int]], path: Path) -> None:
    with path.open("x", encoding="utf-8", newline="") as file:
        table = StepTable(file, subjects[0].blocks[0].task.world())
        for subject, own in zip(subjects, seeds, strict=True):
            for block, seed in zip(subject.blocks, own, strict=True):
                table.start(subject.name, block.task, seed, block.first)
                for step in block.steps:
                    table.add(*step)
