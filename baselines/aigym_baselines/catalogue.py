"""The kinds of learner, and the baselines made from them: one file each, in `tuned/`."""

import functools
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from aigym.errors import unknown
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


def tuned_settings(agent: str, task: str, changes: Mapping[str, Any]) -> LearnerSettings:
    tables = _tables(agent)
    return kind_of(agent).settings.of({**tables["all"], **tables.get(task, {}), **changes})
