"""`aigym.evaluate`."""

import dataclasses
import functools
import importlib.metadata
from collections.abc import Hashable, Sequence

import numpy as np

from aigym.errors import DISTRIBUTION
from aigym.harness.agents import Entrant, resolve
from aigym.harness.job import Job
from aigym.harness.plain import digest, plain_settings
from aigym.harness.result import Result
from aigym.harness.run import Run, play_run
from aigym.tasks.seeds import evaluation_seeds
from aigym.tasks.task import Factory, Task, get_task

SCALE = ("random", "oracle")
"""The yardsticks that every score needs."""


def evaluate(
    agent: str | Factory,
    task: str | Task,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    name: str | None = None,
) -> Result:
    """Scores an agent: a registered name, a factory or `module:name`.

    Without `seed` it plays the task's official seeds. With it, a fresh set. `name` is what tables
    will call the agent.
    """
    task = get_task(task)
    entrant = resolve(agent, task)
    if name is not None:
        entrant = dataclasses.replace(entrant, name=name)
    seeds = evaluation_seeds(task.episodes if episodes is None else episodes, seed)
    return evaluate_on(entrant, task, seeds)[0]


def evaluate_on(entrant: Entrant, task: Task, *seed_sets: range) -> list[Result]:
    """A result for each set of seeds, from one build of each of the agent's runs."""
    jobs = (Job(entrant, task, run) for run in range(entrant.runs))
    by_run = [[play_run(job, seeds) for seeds in seed_sets] for job in jobs]
    identity = task.env_id, task.oracle, digest(plain_settings(task.settings))
    return [
        combine(task, entrant, seeds, runs, *_scale(_Keyed(identity, task), seeds))
        for seeds, *runs in zip(seed_sets, *by_run, strict=True)
    ]


@dataclasses.dataclass(frozen=True)
class _Keyed:
    """A task that compares by what decides its yardsticks' returns."""

    identity: Hashable
    task: Task = dataclasses.field(compare=False)


@functools.lru_cache(maxsize=32)
def _scale(keyed: _Keyed, seeds: range) -> tuple[Run, Run]:
    random, oracle = (play_run(Job(name, keyed.task), seeds) for name in SCALE)
    return random, oracle


def combine(
    task: Task,
    entrant: Entrant,
    seeds: Sequence[int],
    runs: Sequence[Run],
    random: Run,
    oracle: Run,
) -> Result:
    names = dict.fromkeys(name for run in runs for name in run.episode_metrics)
    undefined = [None] * len(seeds)
    return Result.model_validate(
        {
            "task": task.name,
            "task_version": task.version,
            "task_settings": plain_settings(task.settings),
            "agent": entrant.name,
            "agent_settings": runs[0].settings,
            "informed": runs[0].informed,
            "sees_teammates": runs[0].sees_teammates,
            "training_steps": sum(r.counted_steps + r.declared_steps for r in runs) // len(runs),
            "training_declared": any(run.declared_steps for run in runs),
            "package_version": importlib.metadata.version(DISTRIBUTION),
            "seconds_per_step": sum(run.seconds for run in runs) / sum(run.steps for run in runs),
            "seeds": list(seeds),
            "returns": [run.returns for run in runs],
            "random_returns": random.returns,
            "oracle_returns": oracle.returns,
            "lengths": [run.lengths for run in runs],
            "episode_metrics": {
                name: [run.episode_metrics.get(name, undefined) for run in runs] for name in names
            },
            "curve": np.mean([run.curve for run in runs], axis=0).tolist(),
            "learning_curves": [run.learning_curve for run in runs],
        }
    )
