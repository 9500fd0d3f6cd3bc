"""The `aigym` command."""

import pkgutil
import sys

import typer

from aigym.cli import commands
from aigym.errors import AgentError, UsageError, load

_MISTAKES = (UsageError, FileExistsError, NotADirectoryError, IsADirectoryError)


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


def main(arguments: list[str] | None = None) -> None:
    try:
        build_app()(arguments, prog_name="aigym")
    except (UsageError, AgentError, OSError) as error:
        print(f"aigym: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, _MISTAKES) else 1)
