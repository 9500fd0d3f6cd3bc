"""A task as one value."""

import dataclasses
import functools
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from aigym.envs.core.world import World
from aigym.errors import UsageError, unknown
from aigym.registry import DRIVERS, TEST, in_test, in_training
from aigym.settings import Settings, parse_change
from aigym.tasks.display import Display, plain_display
from aigym.tasks.episode import Episode, Metric, Trials

Factory = Callable[[Any], Any]
"""Takes a briefing and returns an agent."""

_LONGEST_VALUE = 40


def _own_settings(world: Any) -> Any:
    return world.settings


def _no_metrics(episode: Episode) -> dict[str, float]:
    return {}


def _no_optimum(world: Any) -> None:
    return None


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """All of a task: its world, the settings for training and for the test, and how it is scored.

    Attributes:
        summary: what it asks, in a line.
        rewards: what pays, in a line.
        name: what tables and files call it. `register_task` can supply this and the next two.
        world_class: the `World`.
        env_id: its id in Gymnasium's or PettingZoo's registry, if it has one.
        version: any change to the environment, the seeds or the yardsticks raises it.
        episodes: how many a run plays.
        game: for a team, the PettingZoo `ParallelEnv` class. Agents still train alone.
        defaults: the settings that the name implies. One named `test.x` holds in the test alone.
        settings: a variant's changes to those, named likewise. See `with_settings`.
        oracle: the agent that sees the hidden problem, and scores 1. Without one there is no
            score, and agents are ranked by return.
        reference: the strongest agent that you have that does not see it.
        model: from a `World`, the public facts that informed agents get.
        metrics: from an `Episode`, named numbers. NaN where it leaves one undefined.
        glossary: a `Metric` for each of those names, which the site shows.
        proven_optimum: from a `World`, a mean return that none but the oracle can beat, or None.
        display: from a `World`, what a person is told and shown.
        forms: named sets of settings, such as those of a published experiment.
        trials: how a game divides into trials and blocks, for fitting.
    """

    summary: str
    rewards: str = ""
    name: str = ""
    world_class: Any = None
    env_id: str = ""
    version: int = 0
    episodes: int = 200
    game: Any = None
    defaults: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    oracle: Factory | None = None
    reference: Factory | None = None
    model: Callable[[Any], Any] = _own_settings
    metrics: Callable[[Episode], Mapping[str, float]] = _no_metrics
    glossary: Mapping[str, Metric] = dataclasses.field(default_factory=dict)
    proven_optimum: Callable[[Any], float | None] = _no_optimum
    display: Callable[[Any], Display] = plain_display
    forms: Mapping[str, Mapping[str, Any]] = dataclasses.field(default_factory=dict)
    trials: Trials = dataclasses.field(default_factory=Trials)

    def with_settings(self, **settings: Any) -> Self:
        """A variant, for training and for the test. It is never ranked with the original."""
        self._check_names([name.removeprefix(TEST) for name in settings])
        tested = {TEST + name: value for name, value in settings.items()}
        implied = {name: value for name, value in tested.items() if name in self.defaults}
        return dataclasses.replace(self, settings={**self.settings, **implied, **settings})

    def with_test_settings(self, **settings: Any) -> Self:
        """A variant that trains as this task does, and is scored with these settings.

        They must leave the observation and action spaces as they are.
        """
        tested = {TEST + name: value for name, value in settings.items()}
        return self.with_settings(**tested).checked()

    def with_form(self, form: str) -> Self:
        """A variant with the settings of one of `forms`."""
        if form not in self.forms:
            raise unknown(f"form of {self.name}", form, self.forms)
        return self.with_settings(**self.forms[form])

    def with_changes(self, *changes: str) -> Self:
        """A variant from settings as they are typed: `wells=16` or `test.sequence=ABC`."""
        texts = [prefix + name for name in self._text_names() for prefix in ("", TEST)]
        return self.with_settings(**dict(parse_change(change, texts) for change in changes))

    def checked(self) -> Self:
        """This task, or a `UsageError` that says why it cannot be played."""
        test, training = self.world(), self.training_world()
        if test is not training and (
            test.actions != training.actions
            or test.observation_space() != training.observation_space()
        ):
            changed = ", ".join(name for name in self._all_settings if name.startswith(TEST))
            raise UsageError(
                f"{changed} would change the spaces of {self.name}, but an agent is tested on the "
                "spaces that it trained on."
            )
        return self

    def world(self) -> Any:
        """The `World` on which agents are scored."""
        return self._worlds[1]

    def training_world(self) -> Any:
        """The `World` on which agents train, and of which informed agents are told."""
        return self._worlds[0]

    def make(self, **keywords: Any) -> Any:
        """The test's Gymnasium environment or, for a team, its PettingZoo `ParallelEnv`.

        `keywords` are settings, `render_mode`, or `observation`: `dict`, `flat` or `text`.
        """
        keywords = self._test_settings | keywords
        return self.game(**self._shown(keywords)) if self.game else self._make(keywords)

    def make_vector(self, num_envs: int, **keywords: Any) -> Any:
        """The test's environment for one player, with `num_envs` lanes."""
        return self._make_vector(num_envs, self._solo(self._test_settings) | keywords)

    def make_training(self, num_envs: int | None = None, **keywords: Any) -> Any:
        """The environment of training, for one player. With `num_envs`, a vector of them."""
        keywords = self._solo(in_training(self._all_settings)) | keywords
        return self._make(keywords) if num_envs is None else self._make_vector(num_envs, keywords)

    @functools.cached_property
    def departures(self) -> dict[str, Any]:
        """The settings that make it a variant, sorted, less any that change nothing."""
        training, test = (self._values(world) for world in self._worlds)
        usual = self._default_values() | in_training(self.defaults)
        usual |= {TEST + name: value for name, value in training.items()} | dict(self.defaults)
        actual = training | {TEST + name: value for name, value in test.items()}
        return {
            name: actual[name]
            for name in sorted(self.settings, key=lambda name: (name.startswith(TEST), name))
            if name not in usual or not np.array_equal(actual[name], usual[name])
        }

    @property
    def label(self) -> str:
        """Its name and departures, spelt as `get_task` takes them."""
        return spelling(self.name, self.departures)

    @property
    def world_target(self) -> str | type:
        """The world's import path, which a file can hold, or its class if it has none."""
        module, name = self.world_class.__module__, self.world_class.__qualname__
        importable = getattr(sys.modules.get(module), name, None) is self.world_class
        return f"{module}:{name}" if importable and module != "__main__" else self.world_class

    def __repr__(self) -> str:
        return f"<Task {spelling(self.name or self.summary, self.settings)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @property
    def _all_settings(self) -> dict[str, Any]:
        return {**self.defaults, **self.settings}

    @functools.cached_property
    def _test_settings(self) -> dict[str, Any]:
        """What training fixes gives way to what the test draws."""
        settings = self._all_settings
        drawn = [name for name, rival in self._rivals().items() if settings.get(TEST + rival)]
        return in_test({name: value for name, value in settings.items() if name not in drawn})

    @functools.cached_property
    def _worlds(self) -> tuple[Any, Any]:
        settings = self._all_settings
        differs = any(name.startswith(TEST) for name in settings)
        test = self._build_world(self._test_settings)
        try:
            return self._build_world(in_training(settings)) if differs else test, test
        except UsageError as error:
            raise UsageError(f"In training, {error} For the test alone, write test.NAME.") from None

    # `GymnasiumTask` replaces the methods below.

    def length_names(self) -> list[str]:
        """The settings that an agent may change while it trains."""
        return self._settings_class().lengths()

    def _settings_class(self) -> type[Settings]:
        if not (isinstance(self.world_class, type) and issubclass(self.world_class, World)):
            raise UsageError(
                f"{self!r} has no world. Give it a name and a world_class, or register it."
            )
        return (self.game or self.world_class).Settings

    def _check_names(self, names: list[str]) -> None:
        self._settings_class().check_names(names)

    def _rivals(self) -> dict[str, str]:
        return self._settings_class().rivals()

    def _text_names(self) -> list[str]:
        return self._settings_class().text_names()

    def _default_values(self) -> dict[str, Any]:
        return {field.name: field.default for field in dataclasses.fields(self._settings_class())}

    def _values(self, world: Any) -> dict[str, Any]:
        return {name: getattr(world.settings, name) for name in self._default_values()}

    def _build_world(self, settings: dict[str, Any]) -> Any:
        checked = self._settings_class().of(settings)
        return self.world_class(checked)

    def _solo(self, settings: dict[str, Any]) -> dict[str, Any]:
        if not self.game:
            return settings
        known = {field.name for field in dataclasses.fields(self.world_class.Settings)}
        return {name: value for name, value in settings.items() if name in known}

    def _shown(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """Text is written from this task's own display."""
        as_text = keywords.get("observation") == "text"
        return keywords | {"display": self.display} if as_text else keywords

    def _spec(self) -> EnvSpec:
        """Its own, so that no later registration can change this task."""
        stem = re.sub(r"[^\w-]", "-", self.name)
        env_id = self.env_id or f"aigym/{stem}-v{self.version}"
        return EnvSpec(env_id, kwargs={"world": self.world_target}, **DRIVERS)

    def _make(self, keywords: dict[str, Any]) -> Any:
        return gymnasium.make(self._spec(), **self._shown(keywords))

    def _make_vector(self, num_envs: int, keywords: dict[str, Any]) -> Any:
        return gymnasium.make_vec(self._spec(), num_envs, **self._shown(keywords))


def spelling(name: str, settings: Mapping[str, Any]) -> str:
    """Such as `abcd,wells=16`. A long value, such as a map, is cut short."""
    parts = [name]
    for key, value in settings.items():
        text = str(value).lower() if value is None or isinstance(value, bool) else str(value)
        text = "".join(filter(str.isprintable, " ".join(text.split())))
        parts.append(f"{key}={text[:_LONGEST_VALUE]}" + "..." * (len(text) > _LONGEST_VALUE))
    return ",".join(parts)
