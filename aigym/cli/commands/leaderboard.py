import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aigym.cli.options import Agents, Budget, Jobs, Knowledge, Scheduler, Tasks
from aigym.cli.output import progress_bar, resumable, warn
from aigym.errors import UsageError

if TYPE_CHECKING:
    from aigym.harness.storage.result import Result
    from aigym_leaderboard.verification import Verdict

command = typer.Typer(help="Build, verify and add to the leaderboard.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(help="A result file.")]
Source = Annotated[
    Path | None, typer.Argument(help="A folder of results, or one.", show_default="the stored ones")
]
Agent = Annotated[
    str | None, typer.Option(help="module:name of the file's agent, unless it is built in.")
]
Root = Annotated[Path, typer.Option(help="A clone of the repository.")]


@command.command()
def build(
    source: Source = None,
    out: Annotated[Path, typer.Option(help="The site's folder.")] = Path("aigym-site"),
    with_stored: Annotated[
        bool, typer.Option("--with-stored", help="Rank them among the stored results.")
    ] = False,
    knowledge: Knowledge = None,
    budget: Budget = None,
) -> None:
    """Write a static site, which works offline."""
    from aigym_leaderboard.ranking import Cut, rank
    from aigym_leaderboard.site import build_site

    cut, results = Cut.of(knowledge, budget), _read(source)
    stored = _read(None) if with_stored else []
    print(f"Site: {build_site(rank(results, stored, cut=cut), out)}")


@command.command()
def export(
    source: Source = None,
    out: Annotated[
        Path | None, typer.Option(help="A new CSV file.", show_default="standard output")
    ] = None,
) -> None:
    """Write a tidy table, with a row for each episode."""
    import io

    from aigym.harness.storage import write_atomically
    from aigym.harness.storage.table import write_csv

    if out is None:
        write_csv(_read(source), sys.stdout)
        return
    if out.exists():
        raise UsageError(f"{out} exists. Choose another name.")
    table = io.StringIO()
    write_csv(_read(source), table)
    write_atomically(out, table.getvalue())
    print(f"Table: {out}")


@command.command()
def verify(
    file: File,
    agent: Agent = None,
    seed: Annotated[
        int | None, typer.Option(help="Draws the fresh episodes.", show_default="at random")
    ] = None,
    task: Annotated[
        str | None, typer.Option(help="The file's task, if it is your own: module:TASK or gym:ID.")
    ] = None,
) -> None:
    """Play a result's agent again, on its seeds and on fresh ones. Exits with 1 on a flag."""
    from aigym_leaderboard import verification

    with progress_bar("Playing"):
        verdict = verification.verify(file, agent, seed, task)
    _announce(verdict)


@command.command()
def submit(
    file: File,
    agent: Agent = None,
    checkout: Root = Path(),
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace this agent's stored result.")
    ] = False,
) -> None:
    """Verify a result, and put it in place for a pull request."""
    from aigym_leaderboard import maintenance
    from aigym_leaderboard.stored import Checkout

    clone = Checkout(checkout)
    with progress_bar("Playing"):
        verdict = maintenance.submit(file, clone, agent, replace=replace)
    _announce(verdict)
    print(f"Commit {clone.path_of(verdict.result)} and the READMEs, and open a pull request.")


@command.command()
def refresh(
    tasks: Tasks = None,
    agents: Agents = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    checkout: Root = Path(),
    out: Annotated[Path, typer.Option(help="Runs are saved here.")] = Path("aigym-refresh"),
) -> None:
    """For maintainers: regenerate the built-in agents' stored results, README and animations."""
    from aigym_leaderboard import maintenance
    from aigym_leaderboard.stored import Checkout

    clone = Checkout(checkout)
    with resumable(), progress_bar("Runs") as progress:
        report = maintenance.refresh(
            clone, out, tasks or (), agents or (), jobs=jobs, scheduler=scheduler, progress=progress
        )
    warn(report.failures)
    print(f"Stored {len(report.results)} results in {clone.results}, and wrote {clone.readme}.")
    raise typer.Exit(1 if report.failures else 0)


def _read(source: Path | None) -> "list[Result]":
    from aigym_leaderboard.stored import RESULTS, collect

    results, refusals = collect([source or RESULTS])
    warn(refusals)
    if not results:
        raise UsageError(f"There are no results in {source or RESULTS}.")
    return results


def _announce(verdict: "Verdict") -> None:
    print(f"In the file:    {verdict.result.headline}")
    if verdict.fresh:
        print(f"On fresh seeds: {verdict.fresh.headline}")
    for flag in verdict.flags:
        print(f"FLAG {flag}")
    if verdict.flags:
        raise typer.Exit(1)
    review = f", but marked for a maintainer to read: {verdict.review}"
    print(f"Verified{review if verdict.review else '.'}")
