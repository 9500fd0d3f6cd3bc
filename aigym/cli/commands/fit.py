from pathlib import Path
from typing import Annotated

import typer

from aigym.cli import fitting
from aigym.cli.options import Figures, Jobs


def command(
    files: Annotated[
        list[Path],
        typer.Argument(help="Step tables from `aigym play`, or a lab's tables of trials or moves."),
    ],
    agents: fitting.Agents = None,
    free: fitting.Free = None,
    columns: fitting.Columns = None,
    task: Annotated[
        str | None,
        typer.Option(help="The task, if it is your own or a variant that the table cannot name."),
    ] = None,
    form: fitting.Form = None,
    block: Annotated[str | None, typer.Option(help="Fit this block or session alone.")] = None,
    prior_mean: Annotated[
        float | None, typer.Option(help="Of log action precision.", show_default="0")
    ] = None,
    prior_variance: Annotated[
        float | None,
        typer.Option(help="Of log action precision.", show_default="2, or 1/32 with --form"),
    ] = None,
    regressors: Annotated[
        bool, typer.Option(help="Also write what each agent computed at each step.")
    ] = False,
    figures: Figures = "png",
    jobs: Jobs = None,
    out: fitting.Out = None,
) -> None:
    """Fit agents to the choices of people or animals, and compare them."""
    from aigym_agents.fitting import Prior, fit
    from aigym_agents.fitting.parameters import WEAK_VARIANCE

    prior = None
    if (prior_mean, prior_variance) != (None, None):
        usual = Prior().variance if form else WEAK_VARIANCE
        prior = Prior(prior_mean or 0, usual if prior_variance is None else prior_variance)
    folder = fitting.folder_for(out, files[0].stem, figures)
    with fitting.running("Fitting", free, columns) as options:
        result = fit(
            files, agents, prior=prior, task=task, form=form, block=block, jobs=jobs, **options
        )
    with fitting.reporting(result, folder):
        result.save(folder, figures, regressors)
