"""Trains one run of a baseline into a folder, and resumes it from there after a kill."""

import dataclasses
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from aigym.errors import UsageError, load, require_extra
from aigym.harness.entrants import MAX_RUNS
from aigym.harness.storage.plain import plain_settings
from aigym.registry import in_training
from aigym.settings import checked
from aigym.tasks.lookup import get_task
from aigym.tasks.seeds import training_seed
from aigym.tasks.task import Task
from aigym.tasks.training import Training
from aigym_baselines.catalogue import kind_of, tuned_settings
from aigym_baselines.curves import Curve
from aigym_baselines.learners import Learner, Setup
from aigym_baselines.storage import RunFiles, RunRecord
from aigym_baselines.tailored import encoding_for

CHECKPOINT_SECONDS = 20


class Trainer:
    """`changes` amend the settings tuned for the task. Nothing is written until `train`."""

    def __init__(
        self,
        task: str | Task,
        agent: str,
        folder: str | Path,
        *,
        run: int = 0,
        device: str = "cpu",
        changes: Mapping[str, Any] | None = None,
    ) -> None:
        self.task, self.agent = get_task(task), agent
        self.settings = tuned_settings(agent, self.task, changes or {})
        if extra := kind_of(agent).extra:
            require_extra(extra, agent)
        elif device != "cpu":
            raise UsageError(f"{agent} runs on the CPU alone, not on {device!r}.")
        self.files = RunFiles(
            Path(folder).expanduser(), checked("run", run, int, (0, MAX_RUNS - 1))
        )
        self.training, self.curve = Training(self.task, run), Curve()
        world = self.task.training_world()
        model = self.task.model(world) if self.settings.informed else None
        self.encoding = encoding_for(self.settings, world.observation_space(), model)
        state = None
        if self.files.record.exists():
            self._continue(self.files.load_record())
            return
        if self.files.checkpoint.exists():
            record, state = self.files.load_checkpoint()
            self._continue(record)
        setup = Setup(self.training, self.encoding, training_seed(run, self.steps) % 2**31, device)
        self.learner: Learner = load(f"aigym_baselines.learners.{kind_of(agent).learner}")(
            setup, self.settings
        )
        if state is not None:
            self.learner.restore(state)

    @property
    def steps(self) -> int:
        return self.training.steps

    def record(self) -> RunRecord:
        return RunRecord(
            task=self.task.name,
            task_version=self.task.version,
            task_settings=plain_settings(in_training(self.task.departures)),
            agent=self.agent,
            run=self.files.run,
            settings=dataclasses.asdict(self.settings),
            levels=self.encoding.levels.tolist(),
            steps=self.steps,
            curve=self.curve.points,
        )

    def _continue(self, saved: RunRecord) -> None:
        """Refuses to overwrite or extend a run that was started differently."""
        theirs, ours = (
            record.model_dump(include={"task", "task_version", "task_settings", "agent"})
            | record.settings
            for record in (saved, self.record())
        )
        for name, value in ours.items():
            if theirs.get(name) != value:
                raise UsageError(
                    f"{self.files.folder} already holds run {saved.run} with {name} = "
                    f"{theirs.get(name)!r}, not {value!r}. Choose another folder."
                )
        self.training.steps, self.curve = saved.steps, Curve(saved.curve)

    def train(self, on_progress: Callable[[], None] = lambda: None) -> RunRecord:
        """Returns at once if the run is already finished."""
        if self.files.record.exists():
            return self.record()
        self.files.folder.mkdir(parents=True, exist_ok=True)
        saved_at = time.monotonic()

        def report(returns: Sequence[float]) -> None:
            nonlocal saved_at
            self.curve.add(self.steps, returns)
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                self.files.save_checkpoint(self.record(), self.learner.state())
                saved_at = time.monotonic()
            on_progress()

        self.learner.learn(report)
        self.curve.close_point(self.steps)
        self.files.save(self.record(), self.learner.weights())
        return self.record()
