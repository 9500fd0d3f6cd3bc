"""The `aigym` command."""

import codecs
import os
import pkgutil
import sys
import threading
from typing import Any

import typer

from aigym.cli import commands
from aigym.cli.output import warn
from aigym.errors import AgentError, UsageError, load

_MISTAKES = (UsageError, FileExistsError, NotADirectoryError, IsADirectoryError)
_PLAIN_SIGNS = str.maketrans(
    {"–": "-", "±": "+-", "×": "x", "µ": "u", "†": "*", "…": "...", "α": "a"}
)


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Test how fast agents learn hidden structure.")(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        command = load(f"{commands.__name__}.{module.name}:command")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=module.name)
        else:
            app.command(module.name)(command)
    return app


def run(arguments: list[str] | None = None) -> None:
    try:
        build_app()(arguments, prog_name="aigym")
    except (UsageError, AgentError, OSError) as error:
        warn([str(error)])
        sys.exit(2 if isinstance(error, _MISTAKES) else 1)


def main() -> None:
    """`run`, with what only a process of its own may do to its output and its exit."""
    codecs.register_error("aigym", _plain_signs)
    sys.stdout.reconfigure(errors="aigym")  # type: ignore[union-attr]
    try:
        run()
    except SystemExit as stop:
        if sum(not thread.daemon for thread in threading.enumerate()) == 1:
            raise
        sys.stdout.flush()
        os._exit(int(stop.code or 0))  # an agent left a thread running, which Python would await


def _plain_signs(error: Any) -> tuple[str, int]:
    """Spells what the output's encoding lacks in ASCII."""
    text = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
    return text.encode("ascii", "backslashreplace").decode(), error.end
