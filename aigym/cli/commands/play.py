from pathlib import Path
from typing import Annotated

import typer

from aigym.cli.options import Changes, OneTask


def command(
    task: OneTask,
    subject: Annotated[
        str | None, typer.Option(help="The player's name.", show_default="the file's")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new CSV file.", show_default="in aigym-play")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Fixes the hidden problem.", show_default="random")
    ] = None,
    window: Annotated[bool, typer.Option("--window/--terminal", help="Where to play.")] = False,
    form: Annotated[
        str | None, typer.Option(help="One of the thesis' forms, such as experiment-1.")
    ] = None,
    settings: Changes = None,
) -> None:
    """Play a task yourself, seeing what an agent sees. Each step is saved as it happens."""
    from aigym.play import play
    from aigym.tasks.lookup import get_task

    chosen = get_task(task) if form is None else get_task(task).with_form(form)
    chosen = chosen.with_changes(*settings or [])
    game = play(chosen, subject=subject, seed=seed, out=out, window=window)
    ending = "Finished" if game.finished else "Stopped"
    print(f"{ending} after {game.steps:,} steps, with a score of {game.score:g}: {game.path}")
