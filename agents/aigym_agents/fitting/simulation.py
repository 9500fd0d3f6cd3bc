"""Simulated subjects, who choose as the fitted model says that people do."""

import copy
import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from aigym.envs.core.lanes import checked_seed
from aigym.errors import UsageError
from aigym.play.steps import MAX_SEED, StepTable, playable
from aigym.settings import checked
from aigym.tasks.lookup import get_task
from aigym.tasks.task import Factory, Task
from aigym_agents.fitting.data import Block, Step, Subject, block_tasks, form_task
from aigym_agents.fitting.replay import Candidate, candidates

MAX_SUBJECTS = 10_000


def simulate(
    agent: str | Factory,
    subjects: int = 16,
    *,
    task: str | Task | None = None,
    form: str | None = None,
    precision: ArrayLike = 1.0,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
) -> list[Subject]:
    """Subjects who sample softmax(α · action values), where `precision` is α for all or for each.

    The task is `rule` unless `task` or `form` names another. `out` is a new file for a step table.
    """
    if task is not None and form is not None:
        raise UsageError("A form sets the task, so give one or the other.")
    task = get_task(task or "rule") if form is None else form_task(form)
    tasks = block_tasks(playable(task))
    subjects = checked("subjects", subjects, int, (1, MAX_SUBJECTS))
    given = np.array(precision, object)
    if given.shape not in ((), (subjects,)):
        raise UsageError(f"precision must be one number or {subjects}, not shape {given.shape}.")
    precisions = [checked("precision", x, float, (1e-9, 1e9)) for x in np.resize(given, subjects)]
    if out is not None and Path(out).exists():
        raise UsageError(f"{out} exists, and a simulation never overwrites a file.")
    ((name, model),) = candidates([agent], task, form).items()
    rng = np.random.default_rng(checked_seed(seed))
    seeds = rng.choice(MAX_SEED, (subjects, len(tasks)), replace=False).tolist()
    simulated = [
        Subject(
            f"simulated {name} {seed}-{number + 1}",
            [
                _play(model, str(block + 1), part, seeds[number][block], precisions[number], rng)
                for block, part in enumerate(tasks)
            ],
        )
        for number in range(subjects)
    ]
    if out is not None:
        _save(simulated, seeds, Path(out))
    return simulated


def _play(
    model: Candidate, label: str, task: Task, seed: int, precision: float, rng: np.random.Generator
) -> Block:
    env = model.job_for(task).env
    first, _ = env.reset(seed=seed)
    agent, steps, ended = model.start(task, first), [], False
    while not ended:
        # Gumbel noise makes the largest a draw from the softmax.
        noise = rng.gumbel(size=env.world.actions)
        action = int(np.argmax(precision * np.asarray(agent.action_values()) + noise))
        observation, reward, terminated, truncated, _ = env.step(action)
        agent.observe(action, copy.copy(observation), reward)
        steps.append(Step(action, observation, reward))
        ended = terminated or truncated
    return Block(label, task, first, steps)


def _save(subjects: list[Subject], seeds: list[list[int]], path: Path) -> None:
    with path.open("x", encoding="utf-8", newline="") as file:
        table = StepTable(file, subjects[0].blocks[0].task.world())
        for subject, own in zip(subjects, seeds, strict=True):
            for block, seed in zip(subject.blocks, own, strict=True):
                table.start(subject.name, block.task, seed, block.first)
                for step in block.steps:
                    table.add(*step)
