"""From files to fitted subjects."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aigym.errors import UsageError, unknown
from aigym.tasks.lookup import get_task
from aigym.tasks.task import Task
from aigym_agents.fitting.data import Block, Subject, block_tasks, form_task
from aigym_agents.fitting.laplace import THESIS_PRIOR, Prior, fit_precision
from aigym_agents.fitting.replay import Agents, Candidate, candidates
from aigym_agents.fitting.result import Fit, SubjectFit
from aigym_agents.fitting.steps import read_steps
from aigym_agents.fitting.table import Row, read_rows
from aigym_agents.fitting.trials import read_trials

File = str | os.PathLike[str]


def read_subjects(
    files: File | Sequence[File], form: str | None = None, task: str | Task | None = None
) -> list[Subject]:
    """Step tables or tables of rule trials. Names that differ only in case are one subject."""
    given = None if task is None else get_task(task)
    if form is not None:
        form_task(form)  # refuses an unknown form before any file is read
    by_subject: dict[str, list[Row]] = {}
    for file in [files] if isinstance(files, str | os.PathLike) else files:
        for row in read_rows(Path(file)):
            by_subject.setdefault(row.subject().casefold(), []).append(row)
    subjects = []
    for rows in by_subject.values():
        holds_steps = len({"format", "seed", "step", "action"} & rows[0].columns.keys()) >= 3
        blocks = read_steps(rows, form, given) if holds_steps else read_trials(rows, form)
        if not blocks:
            raise rows[0].error("step", f"{rows[0].subject()!r} took no step. Leave this game out.")
        if given and (played := blocks[0].task.name) != given.name:
            raise UsageError(f"{rows[0].subject()!r} played {played}, not {given.name}.")
        subjects.append(Subject(rows[0].subject(), blocks))
    return subjects


def fit(
    data: File | Sequence[File] | Sequence[Subject],
    agents: Agents = None,
    *,
    task: str | Task | None = None,
    form: str | None = None,
    block: str | int | None = None,
    prior: Prior = THESIS_PRIOR,
) -> Fit:
    """Fits each agent's action precision to each subject, over all their blocks or only `block`.

    `agents` are names, factories or a dict of either. With `form`, the built-in agents use the
    thesis' own models of that experiment. `task` is needed for a task of your own, since a file
    never chooses what is imported.
    """
    given = [data] if isinstance(data, str | os.PathLike | Subject) else list(data)
    subjects = [each for each in given if isinstance(each, Subject)]
    subjects += read_subjects([each for each in given if not isinstance(each, Subject)], form, task)
    _require_alike(subjects, form)
    task = subjects[0].blocks[0].task
    models = candidates(agents, task, form)
    chosen = [_blocks_of(subject, block) for subject in subjects]
    fits = [_fit_one(*each, models, prior) for each in zip(subjects, chosen, strict=True)]
    return Fit(task.name, list(models), fits, task.trials.noun)


def _require_alike(subjects: list[Subject], form: str | None) -> None:
    if not subjects:
        raise UsageError("There are no subjects to fit.")
    tasks = {block.task.name: subject.name for subject in subjects for block in subject.blocks}
    if len(tasks) > 1:
        played = " and ".join(f"{name!r} played {task}" for task, name in tasks.items())
        raise UsageError(f"Fit one task at a time: {played}.")
    if form is not None:
        rules = [task.settings["rule"] for task in block_tasks(form_task(form))]
        for subject in subjects:
            if any(block.task.settings.get("rule") not in rules for block in subject.blocks):
                raise UsageError(f"{subject.name!r} was not read or simulated with form={form!r}.")


def _blocks_of(subject: Subject, label: str | int | None) -> list[Block]:
    wanted = str(label).strip().casefold()
    blocks = [block for block in subject.blocks if label is None or block.label == wanted]
    if not blocks:
        raise unknown(f"block of {subject.name!r}:", label, (b.label for b in subject.blocks))
    return blocks


def _fit_one(
    subject: Subject, blocks: list[Block], models: dict[str, Candidate], prior: Prior
) -> SubjectFit:
    choices = np.array([step.action for block in blocks for step in block.steps])
    posteriors, adoptions = {}, {}
    for name, model in models.items():
        replays = [model.replay(subject.name, block) for block in blocks]
        values = np.concatenate([replay.values for replay in replays])
        posteriors[name] = fit_precision(values, choices, prior)
        adoptions[name] = [adoption for replay in replays for adoption in replay.adoptions]
    chance = -len(choices) * float(np.log(values.shape[1]))
    return SubjectFit(subject.name, subject.discovered, len(choices), chance, posteriors, adoptions)
