from pathlib import Path
from typing import Annotated

import typer

from aigym.cli.options import Figures
from aigym.errors import load, unknown
from aigym.roster import PAPERS


def command(
    paper: Annotated[str, typer.Argument(help=f"One of: {', '.join(PAPERS)}.")],
    out: Annotated[Path, typer.Option(help="A folder for each paper goes here.")] = Path(
        "aigym-reproductions"
    ),
    quick: Annotated[bool, typer.Option(help="A tiny run, which gives no verdicts.")] = False,
    seed: Annotated[int, typer.Option(help="Picks the episodes.", min=0, max=10**6)] = 0,
    figures: Figures = "png",
) -> None:
    """Run a paper's experiments, and set its published figures beside ours."""
    from rich.console import Console

    from aigym.figures import checked_format
    from aigym_agents.papers.report import claims_table

    if paper not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    checked_format(figures)
    name = f"{paper}-seed-{seed}" if seed else paper
    folder = out / (f"{name}-quick" if quick else name)
    console = Console()
    with console.status(f"Reproducing {paper}"):
        report = load(PAPERS[paper])(folder, "quick" if quick else "full", seed)
    console.print(claims_table(report))
    console.print(f"Figures and tables: {report.write(figures)}", markup=False)
