from pathlib import Path
from typing import Annotated

import typer

from aigym.cli.options import Changes, parse_change
from aigym.errors import unknown


def command(
    task: Annotated[str, typer.Argument(help="A single-agent task, as `aigym list` names it.")],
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
    from aigym.envs.geocaching import settings as geocaching
    from aigym.envs.rooms import settings as rooms
    from aigym.envs.rule import settings as rule
    from aigym.play import play
    from aigym.play.steps import playable

    by_task = {"geocaching": geocaching.FORMS, "rooms": rooms.FORMS, "rule": rule.FORMS}
    forms = by_task.get(playable(task, {}).name, {})
    if form is not None and form not in forms:
        raise unknown(f"form of {task}", form, forms)
    chosen = {**forms.get(form or "", {}), **dict(map(parse_change, settings or []))}
    game = play(playable(task, chosen), subject=subject, seed=seed, out=out, window=window)
    ending = "Finished" if game.finished else "Stopped"
    print(f"{ending} after {game.steps:,} steps, with a score of {game.score:g}: {game.path}")
