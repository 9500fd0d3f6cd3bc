"""Arguments and options that several commands take."""

from typing import Annotated

import typer

Tasks = Annotated[
    list[str] | None, typer.Option("--task", "-t", help="A task to run. Repeat it for more.")
]
Agents = Annotated[
    list[str] | None,
    typer.Option("--agent", "-a", help="A built-in agent or module:name. Repeat it for more."),
]
Jobs = Annotated[int | None, typer.Option(help="Worker processes.", show_default="all cores")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
]
