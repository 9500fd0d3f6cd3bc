"""Runs every suite, or those named. A suite is a module here with `comparisons()`."""

import argparse
import importlib
import platform
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.timing import Comparison, use_one_core


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    for scale, unit in ((1e-6, "ns"), (1e-3, "µs"), (1, "ms")):
        if seconds < scale * 0.9995:
            return f"{seconds / scale * 1000:.3g} {unit}"
    return f"{seconds:.3g} s"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def cells(row: Comparison) -> list[str]:
    target = times(row.target_ratio) or duration(row.target_seconds)
    peer = [row.peer, duration(row.peer_seconds), times(row.ratio)]
    return [row.subject, duration(row.seconds), *peer, target + " missed" * row.missed]


def main() -> None:
    # They are read, not imported, as NumPy must not load before it is held to one core.
    modules = sorted(Path(__file__).parent.glob("[!_]*.py"))
    suites = [path.stem for path in modules if "def comparisons(" in path.read_text("utf-8")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(suites))
    chosen = parser.parse_args().suites or suites
    if not set(chosen) <= set(suites):
        parser.error(f"the suites are {', '.join(suites)}")
    use_one_core()
    console = Console(width=160, markup=False)
    console.print(f"Python {platform.python_version()}, {platform.machine()}, one core")
    for suite in chosen:
        table = Table("Subject", "Time", "Peer", "Its time", "Ratio", "Target", box=box.MARKDOWN)
        for row in importlib.import_module(f"benchmarks.{suite}").comparisons():
            table.add_row(*cells(row))
        console.print(f"## {suite}", table)


main()
