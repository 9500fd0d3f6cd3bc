import re
from pathlib import Path
from typing import Annotated

import typer

from aigym.cli.options import OneTask


def command(
    task: OneTask,
    agent: Annotated[str, typer.Argument(help="An agent's name, or module:name.")],
    out: Annotated[
        Path | None,
        typer.Option(
            help="A .gif or, for a figure of the last frame, an .svg, .pdf or .png.",
            show_default="in aigym-animations",
        ),
    ] = None,
    episode: Annotated[int, typer.Option(help="Which episode to show, from 0.")] = 0,
    seed: Annotated[int | None, typer.Option(help="Draws fresh episodes, as in bench.")] = None,
    frames: Annotated[int, typer.Option(help="The most steps to show.")] = 250,
    every: Annotated[int, typer.Option(help="Show one step in this many.")] = 1,
) -> None:
    """Animate an episode: the world beside the agent's beliefs."""
    from aigym.harness.watch import watch

    stem = f"{task}-{agent}-{episode}" + ("" if seed is None else f"-seed-{seed}")
    path = out or Path("aigym-animations", re.sub(r"[^\w-]", "_", stem) + ".gif")
    played = watch(agent, task, path, episode=episode, seed=seed, frames=frames, every=every)
    steps, last = len(played.rewards), (frames - 1) * every
    kind = "Animation" if path.suffix.lower() == ".gif" else "Figure"
    print(f"Return {played.rewards.sum():.4g} in {steps:,} steps. {kind}: {path}")
    if last + every <= steps:
        print(f"It stops at step {last:,}. To see more, raise --frames or --every.")
