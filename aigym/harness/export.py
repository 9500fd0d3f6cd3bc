"""Episodes for other tools: a tidy CSV table, and Minari datasets."""

import csv
import importlib.metadata
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from aigym.envs.core.world import TERMINATED, TRUNCATED
from aigym.errors import DISTRIBUTION, UsageError, require_extra
from aigym.harness.cells import as_cell
from aigym.harness.job import Job
from aigym.harness.result import Result
from aigym.harness.storage import slug
from aigym.settings import checked
from aigym.tasks.seeds import MAX_EPISODES, training_seed
from aigym.tasks.task import Factory, Task, get_task

_DATASET_ID = re.compile(r"([-\w]+/)*[-\w]+-v\d+", re.ASCII)


def write_csv(results: Sequence[Result], file: TextIO) -> None:
    """A row for each episode of each run. A metric that an episode leaves undefined is empty."""
    columns = list(dict.fromkeys(name for result in results for name in next(result.episodes())))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    for result in results:
        writer.writerows([_inert(row.get(name)) for name in columns] for row in result.episodes())


def _inert(value: Any) -> Any:
    return as_cell(value) if isinstance(value, str) else value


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
    from minari.storage import get_dataset_path

    task = get_task(task)
    if task.solo_env_id:
        raise UsageError(f"{task.name} is a team game, and a Minari dataset holds one player.")
    first = training_seed(0, seed)
    seeds = range(first, first + checked("episodes", episodes, int, (1, MAX_EPISODES)))
    job = Job(agent, task)
    if dataset_id is None:
        dataset_id = f"aigym/{slug(task.name)}/{slug(job.entrant.name)}-v0".replace(".", "-")
    if not _DATASET_ID.fullmatch(dataset_id):
        raise UsageError(f"A dataset's id must read like aigym/rule/mine-v0, not {dataset_id!r}.")
    folder = Path(get_dataset_path() if out is None else out, dataset_id)
    if folder.exists():
        raise UsageError(f"{folder} exists. Give the dataset another version with --id.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch, "dataset")
        draft.mkdir()
        store = MinariStorage.new(draft / "data", env_spec=job.env.spec, jpeg_encoding=False)
        store.update_metadata(
            {
                "dataset_id": dataset_id,
                "minari_version": minari.__version__,
                "algorithm_name": job.entrant.name,
                "description": f"{job.entrant.name} on version {task.version} of {task.name}.",
                "requirements": [f"{DISTRIBUTION}>={importlib.metadata.version(DISTRIBUTION)}"],
            }
        )
        store.update_episodes(_buffers(job, seeds, progress))
        draft.rename(folder)
    return dataset_id, folder


def _buffers(job: Job, seeds: range, progress: Callable[[int, int], None]) -> Iterator[Any]:
    from minari.data_collector import EpisodeBuffer

    for done, seed in enumerate(seeds, 1):
        episode = job.play(seed)
        status = episode.states["status"][1:]
        yield EpisodeBuffer(
            seed=seed,
            observations={key: np.array(episode.states[key]) for key in episode.world.observed},
            actions=episode.actions.tolist(),
            rewards=episode.rewards.tolist(),
            terminations=(status == TERMINATED).tolist(),
            truncations=(status == TRUNCATED).tolist(),
            infos={},
        )
        progress(done, len(seeds))
