"""What commands print: plain lines, and a progress bar."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

import typer

INTERRUPTED = 130
QUIET_SECONDS = 30


def warn(lines: Iterable[str]) -> None:
    for line in lines:
        print("aigym:", " ".join(line.split()), file=sys.stderr)


@contextlib.contextmanager
def progress_bar(description: str) -> Iterator[Callable[..., None]]:
    """Yields a function of how much is done, how much there is, and the names of what is running.

    A terminal shows a bar. Anything else gets a line only when nothing has ended for a while.
    """
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    bar = progress.Progress(
        progress.SpinnerColumn(),
        description,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[running]}", style="dim", markup=False),
        console=console,
        transient=True,
    )
    with bar if console.is_terminal else contextlib.nullcontext():
        task = bar.add_task(description, total=None, running="")
        last_done, since = 0, time.monotonic()

        def show(done: int, total: int, running: Sequence[str] = ()) -> None:
            nonlocal last_done, since
            names = ", ".join(running[:4]) + f" and {len(running) - 4} more" * (len(running) > 4)
            bar.update(task, completed=done, total=total, running=names)
            quiet = time.monotonic() - since > QUIET_SECONDS
            if quiet and done == last_done and running and not console.is_terminal:
                warn([f"{done} of {total} done. Still running: {names}."])
            if quiet or done != last_done:
                last_done, since = done, time.monotonic()

        yield show


@contextlib.contextmanager
def resumable(how: str = "the same command resumes") -> Iterator[None]:
    """Ends in one line on Ctrl-C or a failed write, such as on a full disk."""
    advice = f"Every saved run is kept, and {how}."
    try:
        yield
    except KeyboardInterrupt:
        warn([f"Stopped. {advice}"])
        raise typer.Exit(INTERRUPTED) from None
    except BrokenPipeError:  # as in `aigym bench | head`, which typer ends quietly
        raise
    except OSError as error:
        warn([f"{error}. {advice}"])
        raise typer.Exit(1) from None
