"""Arguments and options that several commands take."""

import contextlib
import re
from typing import Annotated, Any

import typer

from aigym.errors import UsageError

_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_WORDS = {"true": True, "false": False, "none": None}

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
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting. Repeat it for more."),
]


def parse_change(change: str) -> tuple[str, Any]:
    name, equals, text = (part.strip() for part in change.partition("="))
    if not equals:
        raise UsageError(f"--set takes NAME=VALUE, not {change!r}.")
    value: Any = _WORDS.get(text.lower(), text)
    with contextlib.suppress(ValueError):
        number = float(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
        value = int(number) if number.is_integer() else number
    return name.replace("-", "_"), value
