"""`aigym.evaluate`."""

import importlib.metadata
from collections.abc import Sequence

import numpy as np

from aigym.errors import DISTRIBUTION
from aigym.harness.agents import Entrant, resolve
from aigym.harness.job import Job
from aigym.harness.result import Result
from aigym.harness.run import Run, play_run
from aigym.tasks.seeds import evaluation_seeds
from aigym.tasks.task import Factory, Task, get_task


def evaluate(
    agent: str | Factory, task: str | Task, *, episodes: int | None = None, seed: int | None = None
) -> Result:
    """Scores an agent: a registered name, a factory or `module:name`.

    Without `seed` it plays the task's official seeds. With it, a fresh set.
    """
    task = get_task(task)
    entrant = resolve(agent, task)
    seeds = evaluation_seeds(task.episodes if episodes is None else episodes, seed)
    runs = [play_run(Job(entrant, task, run), seeds) for run in range(entrant.runs)]
    random, oracle = (play_run(Job(name, task), seeds) for name in ("random", "oracle"))
    return combine(task, entrant, seeds, runs, random, oracle)


def combine(
    task: Task,
    entrant: Entrant,
    seeds: Sequence[int],
    runs: Sequence[Run],
    random: Run,
    oracle: Run,
) -> Result:
    names = dict.fromkeys(name for run in runs for name in run.metrics)
    return Result(
        task=task.name,
        task_version=task.version,
        task_settings=dict(task.settings),
        agent=entrant.name,
        agent_settings=runs[0].settings,
        informed=entrant.informed,
        training_steps=round(np.mean([run.counted_steps + run.declared_steps for run in runs])),
        training_declared=any(run.declared_steps for run in runs),
        package_version=importlib.metadata.version(DISTRIBUTION),
        seeds=list(seeds),
        returns=np.array([run.returns for run in runs]),
        random_returns=np.array(random.returns),
        oracle_returns=np.array(oracle.returns),
        metrics={
            name: float(np.mean([run.metrics[name] for run in runs if name in run.metrics]))
            for name in names
        },
        curve=np.mean([run.curve for run in runs], axis=0).tolist(),
        seconds_per_step=sum(run.seconds for run in runs) / sum(run.steps for run in runs),
    )
