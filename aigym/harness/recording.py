"""An agent's episodes as a Minari dataset."""

import importlib.metadata
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from aigym.envs.core.world import World
from aigym.errors import DISTRIBUTION, UsageError, require_extra
from aigym.harness.job import Job
from aigym.harness.stages import stacked
from aigym.harness.storage import folder_of, slug
from aigym.settings import checked
from aigym.tasks.episode import Episode
from aigym.tasks.lookup import get_task
from aigym.tasks.seeds import MAX_EPISODES, training_seed
from aigym.tasks.task import Factory, Task

_DATASET_ID = re.compile(r"([-\w]+/)*[-\w]+-v\d+", re.ASCII)
_SCALE_EPISODES = 200


def record(
    agent: str | Factory,
    task: str | Task,
    *,
    episodes: int = 100,
    seed: int = 0,
    dataset_id: str | None = None,
    out: str | Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[str, Path]:
    """Writes a Minari dataset under `out`, or where Minari looks. Returns its id and its folder.

    The episodes are on training seeds, so that an agent trained on them has seen none that it will
    be scored on.
    """
    require_extra("datasets", "Recording a dataset")
    import minari
    from minari.dataset.minari_storage import MinariStorage
    from minari.namespace import NAMESPACE_METADATA_FILENAME
    from minari.serialization import serialize_space
    from minari.storage import get_dataset_path

    task = get_task(task)
    if task.game:
        raise UsageError(f"{task.name} is a team game, and a Minari dataset holds one player.")
    first = training_seed(0, seed)
    seeds = range(first, first + checked("episodes", episodes, int, (1, MAX_EPISODES)))
    job = Job(agent, task)
    if dataset_id is None:
        variant = folder_of(task)
        dataset_id = f"aigym/{variant}/{slug(job.entrant.name)}-v0".replace(".", "-")
    if not _DATASET_ID.fullmatch(dataset_id):
        raise UsageError(f"A dataset's id must read like aigym/rule/mine-v0, not {dataset_id!r}.")
    folder = Path(get_dataset_path() if out is None else out, dataset_id).expanduser().absolute()
    if folder.exists():
        raise UsageError(f"{folder} exists. Give the dataset another version with --id.")
    try:
        serialize_space(task.world().observation_space())
    except NotImplementedError as error:
        raise UsageError(f"Minari cannot store the observations of {task.name}: {error}") from None
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch, "dataset")
        draft.mkdir()
        store = MinariStorage.new(
            draft / "data",
            task.world().observation_space(),
            job.briefing.action_space,
            _recoverable(job),
            jpeg_encoding=False,
        )
        store.update_metadata(
            {
                "dataset_id": dataset_id,
                "minari_version": minari.__version__,
                "algorithm_name": job.entrant.name,
                "description": f"{job.entrant.name} on version {task.version} of {task.label}.",
                "requirements": [f"{DISTRIBUTION}>={importlib.metadata.version(DISTRIBUTION)}"],
            }
        )
        store.update_episodes(_buffers(job, seeds, progress))
        store.update_metadata({"dataset_size": store.get_size(), **_reference_scores(task, seeds)})
        draft.rename(folder)
    for namespace in list(folder.parents)[: dataset_id.count("/")]:
        if not (about := namespace / NAMESPACE_METADATA_FILENAME).exists():
            about.write_text("{}")
    return dataset_id, folder


def _reference_scores(task: Task, seeds: range) -> dict[str, Any]:
    """With these, Minari's normalised score is our score."""
    if task.oracle is None:
        return {}
    seeds = seeds[:_SCALE_EPISODES]
    low, high = (
        float(np.mean([episode.rewards.sum() for episode in Job(name, task).episodes(seeds)]))
        for name in ("random", "oracle")
    )
    return {"ref_min_score": low, "ref_max_score": high, "num_episodes_average_score": len(seeds)}


def _recoverable(job: Job) -> Any:
    """The environment's spec, unless only this process could make it again."""
    spec = job.task.make().spec
    try:
        spec.to_json()
    except (TypeError, ValueError):
        return None
    return spec


def _buffers(job: Job, seeds: range, progress: Callable[[int, int], None]) -> Iterator[Any]:
    from minari.data_collector import EpisodeBuffer

    for done, (seed, episode) in enumerate(zip(seeds, job.episodes(seeds), strict=True), 1):
        running = [False] * (len(episode.rewards) - 1)
        yield EpisodeBuffer(
            seed=seed,
            observations=_observations(episode),
            actions=episode.actions.tolist(),
            rewards=episode.rewards.tolist(),
            terminations=[*running, episode.terminated],
            truncations=[*running, not episode.terminated],
            infos={},
        )
        progress(done, len(seeds))


def _observations(episode: Episode) -> Any:
    states = episode.states
    if not isinstance(episode.world, World):
        return stacked(states)
    return {
        key: np.array(
            states[key] if key in states.dtype.names else [episode.first[key]] * len(states)
        )
        for key in episode.world.observed
    }
