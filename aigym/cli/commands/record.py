from pathlib import Path
from typing import Annotated

import typer

from aigym.cli.options import OneTask
from aigym.cli.output import progress_bar


def command(
    task: OneTask,
    agent: Annotated[str, typer.Argument(help="An agent's name, or module:name.")],
    episodes: Annotated[int, typer.Option(help="How many to record.")] = 100,
    seed: Annotated[int, typer.Option(help="Picks the episodes, among training seeds.")] = 0,
    dataset_id: Annotated[
        str | None, typer.Option("--id", help="Its id.", show_default="aigym/TASK/AGENT-v0")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder of datasets.", show_default="Minari's own")
    ] = None,
) -> None:
    """Record an agent's episodes as a Minari dataset."""
    from aigym.harness.recording import record

    with progress_bar("Episodes") as progress:
        dataset_id, folder = record(
            agent,
            task,
            episodes=episodes,
            seed=seed,
            dataset_id=dataset_id,
            out=out,
            progress=progress,
        )
    where = "" if out is None else f", with MINARI_DATASETS_PATH set to {out}"
    print(f"Dataset: {folder}\nLoad it with minari.load_dataset({dataset_id!r}){where}.")
