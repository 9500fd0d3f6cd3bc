import warnings
from pathlib import Path
from typing import Annotated

import typer

from aigym.cli.output import warn


def command(
    files: Annotated[
        list[Path], typer.Argument(help="Step tables from `aigym play`, or tables of rule trials.")
    ],
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--agent",
            help="A name or module:name, with action_values(). Repeatable.",
            show_default="aif, aif-pl, aif-bmr",
        ),
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(
            help="The task that the files name, if it is your own: module:TASK or gym:ID."
        ),
    ] = None,
    form: Annotated[
        str | None, typer.Option(help="experiment-1 or experiment-2, with the thesis' own models.")
    ] = None,
    block: Annotated[str | None, typer.Option(help="Fit this block alone.")] = None,
    prior_mean: Annotated[float, typer.Option(help="Of log action precision.")] = 0.0,
    prior_variance: Annotated[float, typer.Option(help="Of log action precision.")] = 1 / 32,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the results.", show_default="in aigym-fit")
    ] = None,
) -> None:
    """Fit agents to people's choices, and compare them."""
    from rich.console import Console

    from aigym.play.files import unused_path
    from aigym_agents.fitting import DataWarning, Prior, fit
    from aigym_agents.fitting.output import require_free

    folder = out or unused_path(Path("aigym-fit"), files[0].stem)
    require_free(folder)
    prior = Prior(prior_mean, prior_variance)
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
        result = fit(files, agents, task=task, form=form, block=block, prior=prior)
    result.save(folder)
    Console().print(result)
    warn(f"warning: {warning.message}" for warning in caught)
    print(f"Tables and figures: {folder}")
