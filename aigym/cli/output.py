"""What commands print: plain lines, and a progress bar."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator

import typer

INTERRUPTED = 130


def warn(lines: Iterable[str]) -> None:
    for line in lines:
        print("aigym:", " ".join(line.split()), file=sys.stderr)


@contextlib.contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of how much is done and how much there is. Only a terminal shows it."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(
        progress.SpinnerColumn(),
        description,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextlib.contextmanager
def resumable() -> Iterator[None]:
    """Ends in one line on Ctrl-C or a failed write, such as on a full disk."""
    advice = "Every saved run is kept, and the same command resumes."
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
