"""The kinds of learner, and the baselines made from them: one file each, in `tuned/`."""

import dataclasses
import functools
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from aigym.errors import unknown
from aigym.registry import TASKS
from aigym.suites import CORE
from aigym.tasks.lookup import get_task, registered
from aigym.tasks.task import Task
from aigym_baselines import settings
from aigym_baselines.settings import LearnerSettings

TUNED = Path(__file__).parent / "tuned"
BASELINES = sorted(path.stem for path in TUNED.glob("*.toml"))


class Kind(NamedTuple):
    settings: type[LearnerSettings]
    learner: str
    """In `aigym_baselines.learners`, which may need torch and so loads on demand."""
    policy: str
    """The class in `aigym_baselines.policies` that plays its weights."""
    extra: str | None = "rl"
    """What training needs. Playing needs none."""


KINDS = {
    "table": Kind(settings.TabularSettings, "tabular:QLearning", "Table", None),
    "dqn": Kind(settings.DQNSettings, "stable:DQN", "Stacked"),
    "ppo": Kind(settings.PPOSettings, "stable:PPO", "Stacked"),
    "lstm": Kind(settings.RolloutSettings, "stable:RecurrentPPO", "LSTM"),
    "gru": Kind(settings.RL2Settings, "rl2:RL2", "GRU"),
}


@functools.cache
def _tables(agent: str) -> dict[str, Any]:
    if agent not in BASELINES:
        raise unknown("RL baseline", agent, BASELINES)
    return tomllib.loads((TUNED / f"{agent}.toml").read_text("utf-8"))


def kind_of(agent: str) -> Kind:
    return KINDS[_tables(agent)["kind"]]


def tuned_settings(agent: str, task: str | Task, changes: Mapping[str, Any]) -> LearnerSettings:
    """A task without a table of its own takes that of the `nearest` one, if its world has any."""
    tables = _tables(agent)
    tuned_on = [name for name in TASKS if name in tables or name in CORE.tasks]
    own = tables.get(nearest(get_task(task), tuned_on), {})
    return kind_of(agent).settings.of({**tables["all"], **own, **changes})


def nearest(task: Task, names: Iterable[str]) -> str:
    """Of these registered tasks, the one that trains most as `task` does. Empty if none can.

    That is one with the same world and training settings, or else the task of the same name, or
    else the one with the fewest different settings.
    """
    ranked = []
    for order, other in enumerate(map(registered, names)):
        if isinstance(task.training_world(), other.world_class):
            ours, theirs = task.training_world().settings, other.training_world().settings
            fields = (field.name for field in dataclasses.fields(theirs))
            differences = sum(getattr(ours, name) != getattr(theirs, name) for name in fields)
            ranked.append(
                (differences > 0, other.name != task.name, differences, order, other.name)
            )
    return min(ranked)[-1] if ranked else ""
