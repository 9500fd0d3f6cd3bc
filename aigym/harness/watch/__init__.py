"""An animation of one episode: the world beside the agent's beliefs."""

import collections
import dataclasses
import io
import itertools
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from aigym.envs.core.canvas import PAPER, Canvas
from aigym.errors import UsageError, load
from aigym.harness.job import Job
from aigym.harness.watch.panels import RAMP, Board, Captions, Moment
from aigym.settings import checked
from aigym.tasks.briefing import has_method
from aigym.tasks.episode import Episode
from aigym.tasks.seeds import MAX_EPISODES, evaluation_seeds
from aigym.tasks.task import Factory, Task

FRAMES = 250
MAX_FRAMES = 1000
_MILLISECONDS, _LAST_MILLISECONDS = 160, 1500
_COLOURS, _MOST_COLOURS = 160, 2**14


def watch(
    agent: str | Factory,
    task: str | Task,
    path: str | Path,
    *,
    episode: int = 0,
    seed: int | None = None,
    frames: int = FRAMES,
    every: int = 1,
) -> Episode:
    """Writes a GIF of the episode that `evaluate` with this `seed` counts as number `episode`.

    It shows each `every`-th step, until it has `frames` of them. In a team game, the beliefs are
    the first player's. If `path` ends in .svg, .pdf or .png, it gets a figure of the last of them.
    """
    path = Path(path)
    if path.suffix.lower() not in (".gif", ".svg", ".pdf", ".png") or path.is_dir():
        raise UsageError(
            f"The file needs a name that ends in .gif or, for one moment, .svg, .pdf or .png, "
            f"not {str(path)!r}."
        )
    episode = checked("episode", episode, int, (0, MAX_EPISODES - 1))
    episode_seed = evaluation_seeds(MAX_EPISODES, seed)[episode]
    job = Job(agent, task)
    played, moments = film(job, episode_seed, frames, every)
    title, captions = f"{job.entrant.name} on {job.task.label}", Captions.of(job.agent)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".gif":
        path.write_bytes(_encoded(Board(title, moments, captions), moments))
    else:
        load("aigym.harness.watch.still:save_still")(title, moments[-1], captions, path)
    return played


def film(job: Job, seed: int, frames: int = FRAMES, every: int = 1) -> tuple[Episode, list[Moment]]:
    """Plays a whole episode, and keeps the moments to be shown."""
    frames = checked("frames", frames, int, (1, MAX_FRAMES))
    every = checked("every", every, int, (1, 10**9))
    steps = itertools.count()
    kept: dict[int, Moment] = {}

    if "rgb_array" in job.env.metadata.get("render_modes", ()):
        job.stages[0] = job.new_stage(render_mode="rgb_array")

    def keep(env: Any, agent: Any) -> None:
        step = next(steps)
        if step % every == 0 and len(kept) < frames:
            beliefs = agent.beliefs() if has_method(agent, "beliefs") else {}
            kept[step] = Moment.of(_picture(env, step), beliefs)

    episode = job.play(seed, watch=keep)
    earned = np.concatenate([[0], np.cumsum(episode.rewards)])
    return episode, [dataclasses.replace(kept[step], earned=earned[step]) for step in kept]


def _picture(env: Any, step: int) -> np.ndarray:
    """An environment that cannot draw itself leaves only the beliefs to be seen."""
    if env.render_mode == "rgb_array":
        return np.asarray(env.render(), np.uint8)
    return Canvas(np.full((1, 8, 3), PAPER), f"step {step}").pixels()


def _encoded(board: Board, moments: list[Moment]) -> bytes:
    """One palette for all frames stops flicker, and lets each store only what changed."""
    counts: collections.Counter[Any] = collections.Counter()
    for frame in map(board.draw, moments):
        colours = frame.getcolors(_MOST_COLOURS) or []
        counts.update({colour: count for count, colour in colours})
    commonest = [colour for colour, _ in counts.most_common(_COLOURS)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.vstack([RAMP, commonest]).astype(np.uint8).tobytes())
    first, *rest = (
        board.draw(moment).quantize(palette=palette, dither=Image.Dither.NONE) for moment in moments
    )
    durations = [_MILLISECONDS] * len(rest) + [_LAST_MILLISECONDS]
    gif = io.BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return gif.getvalue()
