"""One person's game, from the instructions to the last saved step."""

import contextlib
import dataclasses
import itertools
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path

from aigym.errors import UsageError
from aigym.play.files import subject_name, unused_path
from aigym.play.steps import MAX_SEED, StepTable, playable
from aigym.play.terminal import Terminal
from aigym.play.window import GameWindow
from aigym.settings import checked
from aigym.tasks.display import Display
from aigym.tasks.task import Task

FOLDER = Path("aigym-play")
_QUIT = ("q", "escape")


@dataclasses.dataclass
class Outcome:
    path: Path
    steps: int = 0
    score: float = 0.0
    finished: bool = False


def play(
    task: str | Task,
    *,
    subject: str | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    window: bool = False,
) -> Outcome:
    """Lets a person play one episode, and saves each step to a new file as it happens.

    The subject's name defaults to the file's, and the seed to a random one.
    """
    task = playable(task)
    subject = subject if subject is None else subject_name(checked("subject", subject, str))
    seed = secrets.randbelow(MAX_SEED) if seed is None else seed
    seed = checked("seed", seed, int, (0, MAX_SEED))
    path = Path(out or unused_path(FOLDER, f"{task.name} {subject or ''}", ".csv"))
    if path.exists():
        raise UsageError(f"{path} exists, and a game never overwrites a file. Choose another.")
    env = task.make()
    display = task.display(env.world)
    if len(set(display.keys.values())) < env.world.actions:
        raise UsageError(f"{task.name} has more actions than its display has keys.")
    env.reset(seed=seed)
    env.step(0)  # compiles now, not between a person's first two keys
    observation, _ = env.reset(seed=seed)
    outcome = Outcome(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        contextlib.closing(GameWindow() if window else Terminal()) as screen,
        path.open("x", encoding="utf-8", newline="") as file,
        contextlib.suppress(KeyboardInterrupt, EOFError),
    ):
        table = StepTable(file, env.world)
        table.start(subject or path.stem, task, seed, observation)
        keys = itertools.takewhile(lambda key: key not in _QUIT, screen.keys())
        keys_help = f"{display.keys_help}, Q: quit"
        if screen.live:
            screen.show(None, [display.instructions, "", keys_help, "", "Press a key to start."])
            next(keys, None)
        reward = 0.0
        while True:
            scene = display.scene(observation)
            paid = f"   {reward:+g}" if reward else ""
            tally = f"step {outcome.steps}   score {outcome.score:g}{paid}"
            footer = "That is the end. Thank you." if outcome.finished else keys_help
            screen.show(scene, [scene.status, tally, "", footer])
            shown = time.perf_counter()
            action = None if outcome.finished else _next_action(keys, display)
            seconds = time.perf_counter() - shown
            if action is None:
                break
            observation, reward, terminated, truncated, _ = env.step(action)
            table.add(action, observation, reward, seconds)
            outcome.steps += 1
            outcome.score += reward
            outcome.finished = terminated or truncated
            os.fsync(file.fileno())
        if window and outcome.finished:
            next(keys, None)  # keeps the last scene up
    return outcome


def _next_action(keys: Iterator[str], display: Display) -> int | None:
    """None when the player quits."""
    return next((display.keys[key] for key in keys if key in display.keys), None)
