"""Arguments and options that several commands take."""

from typing import Annotated

import typer

TASK_HELP = "A name from `aigym list`, module:TASK or gym:ID, and any settings: abcd,wells=16."

OneTask = Annotated[str, typer.Argument(help=TASK_HELP)]
Tasks = Annotated[
    list[str] | None, typer.Option("--task", "-t", help=f"{TASK_HELP} Repeat it for more.")
]
Agents = Annotated[
    list[str] | None,
    typer.Option("--agent", "-a", help="A built-in agent or module:name. Repeat it for more."),
]
Figures = Annotated[str, typer.Option(metavar="png|svg|pdf", help="The format of the figures.")]
Jobs = Annotated[int | None, typer.Option(help="Worker processes.", show_default="all cores")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting. Repeat it for more."),
]
Knowledge = Annotated[
    str | None,
    typer.Option(metavar="general|tailored", help="Rank only agents given at most this."),
]
Budget = Annotated[
    float | None,
    typer.Option(metavar="STEPS", help="Rank only agents trained for at most this, such as 1e5."),
]
