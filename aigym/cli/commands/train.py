from pathlib import Path
from typing import Annotated, Any

import typer

from aigym.cli.options import Changes, OneTask
from aigym.cli.output import resumable
from aigym.errors import UsageError


def command(
    task: OneTask,
    agent: Annotated[
        str, typer.Argument(help="aif-general, or an RL baseline such as ppo or rl2.")
    ],
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="The budget, such as 500000 or 1e7.")
    ] = None,
    run: Annotated[int, typer.Option(help="Which training seed, from 0.")] = 0,
    device: Annotated[str, typer.Option(help="A torch device, such as cuda.")] = "cpu",
    changes: Changes = None,
    out: Annotated[Path, typer.Option(help="A folder for each task and agent goes here.")] = Path(
        "aigym-training"
    ),
    episodes: Annotated[
        int | None, typer.Option(help="Fresh episodes on which to score the result.")
    ] = None,
) -> None:
    """Train aif-general or an RL baseline. After a kill, the same command resumes a baseline."""
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    from aigym.harness.evaluation import evaluate
    from aigym.harness.storage import folder_name
    from aigym.harness.storage.plain import plain_settings
    from aigym.registry import in_training
    from aigym.settings import parse_change
    from aigym.tasks.lookup import get_task
    from aigym.tasks.seeds import evaluation_seeds
    from aigym_baselines.curves import plot
    from aigym_baselines.shipped import Trained
    from aigym_baselines.trainer import Trainer

    settings = dict(map(parse_change, [*(changes or []), *([f"steps={steps}"] if steps else [])]))
    if episodes is not None:
        evaluation_seeds(episodes)  # refuses a bad count now, and not after the training
    chosen = get_task(task)
    variant = folder_name(chosen.name, plain_settings(in_training(chosen.departures)))
    folder = out.expanduser() / f"{variant}-{agent}"
    if agent == "aif-general":
        if device != "cpu":
            raise UsageError(f"{agent} runs on the CPU alone, not on {device!r}.")
        _train_general(chosen, folder, run, settings, episodes)
        return
    trainer = Trainer(chosen, agent, folder, run=run, device=device, changes=settings)
    console = Console(markup=False, highlight=False, soft_wrap=True)
    if trainer.steps:
        console.print(f"Found {trainer.steps:,} steps of this run in {folder}")
    with (
        resumable(),
        progress.Progress(
            "{task.description}",
            progress.BarColumn(),
            "{task.completed:,} steps{task.fields[latest]}",
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=Console(stderr=True),
        ) as bar,
    ):
        line = bar.add_task(
            escape(f"{agent} on {chosen.label}"),
            total=trainer.settings.steps,
            completed=trainer.steps,
            latest="",
        )

        def show() -> None:
            latest = "".join(f", return {mean:.2f}" for _, mean in trainer.curve.points[-1:])
            bar.update(line, completed=trainer.steps, latest=latest)

        record = trainer.train(show)
    console.print(f"Weights: {trainer.files.weights}")
    console.print(f"Settings and learning curve: {trainer.files.record}")
    if record.curve:
        plot(record, picture := trainer.files.record.with_suffix(".png"))
        console.print(f"Plot: {picture}")
    result = evaluate(Trained(folder, run), chosen, episodes=episodes, seed=1, name=agent)
    console.print(f"On {len(result.seeds):,} fresh episodes, {result.headline}")


def _train_general(
    task: Any, folder: Path, run: int, settings: dict[str, Any], episodes: int | None
) -> None:
    from rich.console import Console

    from aigym.harness.evaluation import evaluate
    from aigym.harness.storage import run_record
    from aigym_agents.general import Saved
    from aigym_agents.general.trainer import train_and_save

    with Console(stderr=True).status("Training") as status:
        agent = train_and_save(task, folder, run, settings, lambda n: status.update(f"{n:,} steps"))
    record = run_record(folder, run)
    agent.draw(picture := record.with_suffix(".png"))
    print(f"{agent.describe()}\n\nModel: {record}\nGraph: {picture}", flush=True)
    result = evaluate(Saved(folder, run), task, episodes=episodes, seed=1, name="aif-general")
    print(f"On {len(result.seeds):,} fresh episodes, {result.headline}")
