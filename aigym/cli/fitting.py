"""What `aigym fit` and `aigym recover` share."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from aigym.cli.output import progress_bar, warn
from aigym.errors import UsageError

Agents = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        "-a",
        help="A name or module:name, with action_values(). Repeatable.",
        show_default="the built-in ones for the task",
    ),
]
Free = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME[=LOW..HIGH]",
        help="What to fit besides precision: lapse or a numeric setting, with 95% of its prior. "
        "Repeatable.",
        show_default="lapse, learning_rate",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="NAME=HEADING", help="The table's own heading for a column. Repeatable."
    ),
]
Form = Annotated[
    str | None, typer.Option(help="experiment-1 or experiment-2, with the thesis' own models.")
]
Out = Annotated[
    Path | None, typer.Option(help="A folder for the results.", show_default="in aigym-fit")
]


def folder_for(out: Path | None, stem: str, figures: str) -> Path:
    from aigym.play.files import unused_path
    from aigym_agents.fitting.output import require_free

    folder = out or unused_path(Path("aigym-fit"), stem)
    require_free(folder, figures)
    return folder


@contextlib.contextmanager
def running(
    description: str, free: list[str] | None, columns: list[str] | None
) -> Iterator[dict[str, Any]]:
    """Yields keywords for `fit` and `recover`, shows their progress, and prints their warnings."""
    from aigym_agents.fitting import ConvergenceWarning, DataWarning
    from aigym_agents.fitting.parameters import parse_free

    for column in columns or ():
        if "=" not in column:
            raise UsageError(
                f"--column takes NAME=HEADING, such as subject=subjID, not {column!r}."
            )
    options = {
        "free": parse_free(free) if free else None,
        "columns": dict(column.split("=", 1) for column in columns or ()),
    }
    with warnings.catch_warnings(record=True) as caught, progress_bar(description) as show:
        for category in (DataWarning, ConvergenceWarning):
            warnings.simplefilter("always", category)
        yield options | {"progress": show}
    warn(f"warning: {warning.message}" for warning in caught)


@contextlib.contextmanager
def reporting(result: Any, folder: Path) -> Iterator[None]:
    """Prints the result before it is saved, so that a failure to save does not lose it."""
    from rich.console import Console

    Console().print(result)
    yield
    print(f"Tables and figures: {folder}")
