"""What `aigym train TASK aif-general` does."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aigym.errors import UsageError
from aigym.harness.entrants import MAX_RUNS, Entrant
from aigym.harness.job import Job
from aigym.harness.storage import run_record
from aigym.registry import in_training
from aigym.settings import checked
from aigym.tasks.task import Task, spelling
from aigym_agents.general import storage
from aigym_agents.general.agent import GeneralAgent
from aigym_agents.general.senses import Senses
from aigym_agents.general.settings import GeneralSettings
from aigym_agents.general.training import Report


def train_and_save(
    task: Task, folder: Path, run: int, changes: Mapping[str, Any], report: Report | None = None
) -> GeneralAgent:
    """Trains one run with these changes to its settings, and saves it where `Saved` can read it."""
    settings, run = GeneralSettings.of(changes), checked("run", run, int, (0, MAX_RUNS - 1))
    Senses(task.training_world().observation_space())
    path = run_record(folder, run)
    trained_on = spelling(task.name, in_training(task.departures))
    saved = storage.load_record(path) if path.exists() else None
    if saved and (saved.trained_on, saved.settings) != (trained_on, settings):
        raise UsageError(
            f"{path} was trained on another task, or with other settings. "
            "Choose another --out or --run."
        )
    folder.mkdir(parents=True, exist_ok=True)
    factory = functools.partial(GeneralAgent, report=report, **changes)
    agent = Job(Entrant("aif-general", factory), task, run).agent
    storage.save(path, agent.model, trained_on, settings, agent.learning_curve)
    return agent
