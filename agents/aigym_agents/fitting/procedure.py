"""From data to fitted subjects."""

import concurrent.futures
import functools
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import cloudpickle
import loky
import numpy as np

from aigym.errors import UsageError, unknown
from aigym.harness.sweep.workers import worker_pool
from aigym.settings import checked
from aigym.tasks.task import Task
from aigym_agents.fitting.candidates import Agents, Candidate, candidates
from aigym_agents.fitting.data import Subject, block_tasks, form_task
from aigym_agents.fitting.estimation import estimate
from aigym_agents.fitting.parameters import Free, Prior
from aigym_agents.fitting.reading import as_list, read_subjects
from aigym_agents.fitting.replay import Replay, adoptions
from aigym_agents.fitting.result import Fit, SubjectFit

Progress = Callable[[int, int], None]
"""Told how many subjects are done, and how many there are."""

_WORTH_WORKERS = 8.0
"""Seconds of work left, below which starting processes would gain little."""
_worker_models: dict[str, Candidate] = {}


class ConvergenceWarning(UserWarning):
    """A fit's evidence and estimates cannot be trusted."""


def fit(
    data: Any,
    agents: Agents = None,
    *,
    free: Free = None,
    prior: Prior | None = None,
    task: str | Task | None = None,
    form: str | None = None,
    block: str | int | None = None,
    columns: Mapping[str, str] | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Fits each agent to each subject.

    Args:
        data: files, pandas data frames or subjects: one, or a list.
        agents: names, factories, or a dict of either.
        free: what is fitted besides precision: `lapse` and any numeric settings, as names or as a
            dict of priors. By default `lapse` and `learning_rate`, or with a `form` nothing.
        prior: over ln α.
        task: needed for a task of your own, since a file never chooses what is imported, and for
            a variant of ours that a table with no seed records.
        form: one of the thesis' experiments, with its own models and its own prior.
        block: fits this block or session alone.
        columns: the table's own heading for any of ours, such as `{"subject": "subjID"}`.
        jobs: the most processes to use, by default one a core. It never changes the result.
        progress: called with the subjects done, and their number.
    """
    subjects = subjects_in(data, form, task, columns)
    first = subjects[0].blocks[0]
    models = candidates(agents, first.task, form, free, prior, first.legal_only)
    return fit_models(models, [_only(block, subject) for subject in subjects], jobs, progress)


def subjects_in(
    data: Any, form: str | None, task: str | Task | None, columns: Mapping[str, str] | None
) -> list[Subject]:
    """The subjects in `data`, who must all have played one task."""
    given = as_list(data)
    subjects = [each for each in given if isinstance(each, Subject)]
    tables = [each for each in given if not isinstance(each, Subject)]
    subjects += read_subjects(tables, form, task, columns)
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
    return subjects


def _only(label: str | int | None, subject: Subject) -> tuple[Subject, bool | None]:
    wanted = str(label).strip().casefold()
    blocks = [block for block in subject.blocks if label is None or block.label == wanted]
    if not blocks:
        raise unknown(f"block of {subject.name!r}:", label, (b.label for b in subject.blocks))
    return Subject(subject.name, blocks), subject.discovered


def fit_models(
    models: dict[str, Candidate],
    subjects: list[tuple[Subject, bool | None]],
    jobs: int | None,
    progress: Progress | None,
) -> Fit:
    """`subjects` come with their group, which blocks that are not fitted may have decided."""
    jobs = loky.cpu_count() if jobs is None else checked("jobs", jobs, int, (1, 1024))
    show, done = progress or (lambda done, total: None), {}
    show(0, len(subjects))
    for number, found in _each_fitted(models, subjects, jobs):
        done[number] = found
        show(len(done), len(subjects))
    task = subjects[0][0].blocks[0].task
    fits, data = [done[number] for number in sorted(done)], [each for each, _ in subjects]
    result = Fit(task.name, list(models), fits, task.trials.noun, models, data)
    for trouble in result.troubles:
        warnings.warn(trouble, ConvergenceWarning, stacklevel=3)
    return result


def _each_fitted(
    models: dict[str, Candidate], subjects: list[tuple[Subject, bool | None]], jobs: int
) -> Iterator[tuple[int, SubjectFit]]:
    """The first two are fitted here: one compiles, and one shows how long the rest will take."""
    for number, each in enumerate(subjects):
        began = time.perf_counter()
        yield number, _fit_one(models, *each)
        left = len(subjects) - number - 1
        if number and min(jobs, left) > 1 and (time.perf_counter() - began) * left > _WORTH_WORKERS:
            break
    else:
        return
    pool = worker_pool(min(jobs, left), functools.partial(_install, cloudpickle.dumps(models)))
    try:
        futures = {
            pool.submit(_in_worker, *subjects[n]): n for n in range(number + 1, len(subjects))
        }
        for future in concurrent.futures.as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.shutdown(kill_workers=True)


def _install(models: bytes) -> None:
    _worker_models.update(cloudpickle.loads(models))


def _in_worker(subject: Subject, discovered: bool | None) -> SubjectFit:
    return _fit_one(_worker_models, subject, discovered)


def _fit_one(models: dict[str, Candidate], subject: Subject, discovered: bool | None) -> SubjectFit:
    posteriors = {name: estimate(model, subject) for name, model in models.items()}
    adopted = {
        name: adoptions(Replay(model, subject, posteriors[name].values))
        for name, model in models.items()
    }
    options = subject.option_counts
    choices, chance = int((options > 1).sum()), -float(np.log(options).sum())
    missed = len(options) - choices
    return SubjectFit(subject.name, discovered, choices, chance, posteriors, adopted, missed)
