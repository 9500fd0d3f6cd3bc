from pathlib import Path
from typing import Annotated

import typer

from aigym.cli import fitting
from aigym.cli.options import TASK_HELP, Figures, Jobs


def command(
    task: Annotated[str | None, typer.Argument(help=TASK_HELP, show_default="rule")] = None,
    like: Annotated[
        list[Path] | None,
        typer.Option(help="A table whose subjects' blocks and lengths to copy. Repeatable."),
    ] = None,
    agents: fitting.Agents = None,
    subjects: Annotated[int, typer.Option(help="How many to simulate from each agent.")] = 20,
    free: fitting.Free = None,
    columns: fitting.Columns = None,
    form: fitting.Form = None,
    seed: Annotated[int, typer.Option(help="Draws the subjects.")] = 0,
    figures: Figures = "png",
    jobs: Jobs = None,
    out: fitting.Out = None,
) -> None:
    """Check on simulated subjects that a design can tell agents and parameters apart."""
    from aigym.errors import UsageError
    from aigym_agents.fitting import recover

    if task and task.lower().endswith((".csv", ".tsv", ".txt")):
        raise UsageError(f"To copy the design of a table, write --like {task}.")
    folder = fitting.folder_for(out, "recovery", figures)
    with fitting.running("Recovering", free, columns) as options:
        result = recover(
            agents, subjects, like=like, task=task, form=form, seed=seed, jobs=jobs, **options
        )
    with fitting.reporting(result, folder):
        result.save(folder, figures)
