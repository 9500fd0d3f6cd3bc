"""`aigym.evaluate`."""

import importlib.metadata
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pydantic

from aigym.errors import DISTRIBUTION, AgentError
from aigym.harness.entrants import Entrant, fits, resolve
from aigym.harness.job import Job
from aigym.harness.run import Run, play_run
from aigym.harness.storage.plain import digest, plain_settings
from aigym.harness.storage.result import Result, cause_of
from aigym.tasks.lookup import get_task
from aigym.tasks.seeds import evaluation_seeds
from aigym.tasks.task import Factory, Task

_KEPT_SCALES = 32
_scales: dict[Hashable, dict[str, Run]] = {}


def evaluate(
    agent: str | Factory,
    task: str | Task,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    name: str | None = None,
) -> Result:
    """Plays an agent on a task, in this process.

    Args:
        agent: a built-in name, `module:name`, a class, or any function of the briefing.
        task: in any spelling that `get_task` takes.
        episodes: for each run. By default, the task's number.
        seed: draws a fresh set of episodes. Without it, the official ones are played.
        name: what tables will call the agent.

    Returns:
        Its `Result`, whose `returns` are (runs, episodes).
    """
    task = get_task(task)
    entrant = resolve(agent, task, name)
    seeds = evaluation_seeds(task.episodes if episodes is None else episodes, seed)
    return evaluate_on(entrant, task, seeds)[0]


def evaluate_on(entrant: Entrant, task: Task, *seed_sets: range) -> list[Result]:
    """A result for each set of seeds, from one build of each of the agent's runs."""
    jobs = (Job(entrant, task, run) for run in range(entrant.runs))
    by_run = [[play_run(job, seeds) for seeds in seed_sets] for job in jobs]
    return [
        combine(task, entrant.name, seeds, runs, _scale(task, seeds))
        for seeds, *runs in zip(seed_sets, *by_run, strict=True)
    ]


def scale_agents(task: Task) -> list[str]:
    """The yardsticks whose returns every result of the task holds."""
    return [name for name in ("random", "oracle") if fits(name, task)]


def _scale(task: Task, seeds: range) -> dict[str, Run]:
    settings = digest([plain_settings(task.defaults), plain_settings(task.departures)])
    key = task.world_class, task.env_id, task.game, task.oracle, task.model, settings, seeds
    if key not in _scales:
        if len(_scales) == _KEPT_SCALES:
            del _scales[next(iter(_scales))]
        _scales[key] = {name: play_run(Job(name, task), seeds) for name in scale_agents(task)}
    return _scales[key]


def combine(
    task: Task, agent: str, seeds: Sequence[int], runs: Sequence[Run], scale: Mapping[str, Run]
) -> Result:
    """`scale` holds a run of each of the task's `scale_agents`."""
    names = dict.fromkeys(name for run in runs for name in run.episode_metrics)
    undefined = [None] * len(seeds)
    training_steps = sum(run.counted_steps + (run.declared_steps or 0) for run in runs)
    fields = {
        "task": task.name,
        "task_version": task.version,
        "task_settings": plain_settings(task.departures),
        "agent": agent,
        "agent_settings": runs[0].settings,
        "knowledge": runs[0].knowledge,
        "sees_teammates": runs[0].sees_teammates,
        "repeatable": runs[0].repeatable,
        "training_steps": training_steps // len(runs),
        "training_declared": any(run.declared_steps for run in runs),
        "training_known": all(r.counted_steps or r.declared_steps is not None for r in runs),
        "trained_on": runs[0].trained_on,
        "package_version": importlib.metadata.version(DISTRIBUTION),
        "seconds_per_step": sum(run.seconds for run in runs) / sum(run.steps for run in runs),
        "seeds": list(seeds),
        "returns": [run.returns for run in runs],
        "random_returns": scale["random"].returns,
        "oracle_returns": scale["oracle"].returns if "oracle" in scale else None,
        "lengths": [run.lengths for run in runs],
        "episode_metrics": {
            name: [run.episode_metrics.get(name, undefined) for run in runs] for name in names
        },
        "curve": np.mean([run.curve for run in runs], axis=0).tolist(),
        "learning_curves": [run.learning_curve for run in runs],
    }
    try:
        return Result.model_validate(fields)
    except pydantic.ValidationError as error:
        raise AgentError(
            f"{agent} on {task.label} gave no valid result: {cause_of(error)}."
        ) from None
