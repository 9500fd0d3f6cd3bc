from pathlib import Path
from typing import Annotated

import typer

from aigym.cli.options import Agents, Budget, Jobs, Knowledge, Scheduler, Tasks
from aigym.cli.output import progress_bar, resumable, warn


def command(
    tasks: Tasks = None,
    agents: Agents = None,
    suite: Annotated[
        str | None, typer.Option(help="core, open, transfer or all.", show_default="core")
    ] = None,
    knowledge: Knowledge = None,
    budget: Budget = None,
    episodes: Annotated[
        int | None, typer.Option(help="Episodes a run.", show_default="the task's")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Play a fresh set of seeds, not the official ones.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Annotated[Path, typer.Option(help="Results and their site go here.")] = Path(
        "aigym-results"
    ),
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Give up on a run after this long.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Reuse the saved runs of your own agents and tasks.")
    ] = False,
    rerun: Annotated[bool, typer.Option("--rerun", help="Reuse no saved run.")] = False,
) -> None:
    """Run agents, save their results, and rank them among the stored ones.

    By default, every built-in agent, on the core suite.
    """
    from rich.console import Console

    from aigym.harness.storage import REPLACED
    from aigym_leaderboard import tables
    from aigym_leaderboard.bench import bench
    from aigym_leaderboard.site import build_site

    with resumable("the same command with --resume goes on from there"):
        with progress_bar("Runs") as progress:
            outcome = bench(
                tasks or (),
                agents or (),
                out,
                suite=suite,
                knowledge=knowledge,
                budget=budget,
                timeout=timeout,
                resume=resume,
                episodes=episodes,
                seed=seed,
                jobs=jobs,
                scheduler=scheduler,
                rerun=rerun,
                progress=progress,
            )
        leaderboard, grid = outcome.leaderboard, outcome.grid
        console = Console(markup=False, highlight=False, emoji=False)
        if not console.is_terminal:
            console.width = max(console.width, 120)  # a file has no edge to fold at
        overalls = (tables.overall_table(each, by_task=False) for each in leaderboard.overalls)
        for table in [*map(tables.board_table, leaderboard.boards), *overalls]:
            console.print(table.for_terminal(), "")
        warn([*outcome.notes, *grid.failures])
        if leaderboard.boards:
            console.print(tables.KEY, style="dim")
            print(
                f"Results: {out}"
                + f" ({grid.reused_runs} saved runs reused)" * bool(grid.reused_runs)
            )
            if grid.replaced:
                print(f"Earlier results that differed ({len(grid.replaced)}): {out / REPLACED}")
            print(f"Site: {build_site(outcome.whole_folder(), out / 'site')}")
    raise typer.Exit(1 if grid.failures else 0)
