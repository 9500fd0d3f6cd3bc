"""What an environment's author writes: settings, spaces, a record and three plain functions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from aigym.errors import UsageError, load, unknown
from aigym.jit import Record
from aigym.settings import Settings

Observation = dict[str, Any]
Fields = list[tuple[Any, ...]]

RUNNING, TERMINATED, TRUNCATED, UNSTARTED = 0, 1, 2, 4
"""Bits of a record's `status`."""


class UnexpectedKeyword(UsageError, TypeError):
    """Libraries probe for keywords, and recover only from Python's own error and its wording."""


class Dynamics(NamedTuple):
    """`jitable` functions of a `state` record and the `rules` record that all lanes share."""

    reset: Callable[[Record, Record], None]
    """Draws the hidden problem. It must set every field that it relies on."""
    step: Callable[[Record, Record, int], tuple[float, bool]]
    """Returns the reward and whether the episode terminated. `state.steps` counts this step."""
    observe: Callable[[Record, Record], None]
    """Refreshes the fields named by the observation space, after each reset and step."""
    branch: Callable[[Record, Record, int], bool] | None = None
    """Optional, for speed alone: which way `step` will go at a branch that is hard to predict.

    It is asked of ended episodes too, and must change nothing.
    """


class World:
    """The unchanging part of an environment, shared by its copies and lanes.

    Each key of the observation space is a field of the state record. The drivers keep `rewarded`,
    `last_action`, `steps`, `status` and `rng`.
    """

    Settings: ClassVar[type[Settings]]
    dynamics: Dynamics
    viewer: ClassVar[str] = "aigym.envs.core.view"
    """A module with `picture(world, state)` and `text(world, state)`, loaded on first use."""
    options: ClassVar[tuple[str, ...]] = ()
    """The keys of `reset(options=...)` that `fix` understands."""
    action_names: tuple[str, ...]

    def __init__(
        self,
        settings: Any,
        *,
        horizon: int,
        observed: Mapping[str, spaces.Discrete | spaces.Box],
        hidden: Fields,
        rules: Mapping[str, Any],
        bulky: Sequence[tuple[Any, ...]] = (),
        constant: Sequence[str] = (),
    ) -> None:
        """Lays out the record.

        Args:
            settings: an instance of `Settings`.
            horizon: the most steps in an episode.
            observed: the space of each key of the observation, `Discrete` or `Box`.
            hidden: the state's other fields, as NumPy lists them: (name, dtype[, shape]).
            rules: numbers and arrays that all lanes share.
            bulky: hidden fields that an episode's history keeps only as the reset left them.
            constant: `Box` keys that only `reset` changes, which the history also keeps once.
        """
        for key, space in observed.items():
            if getattr(space, "start", 0) or space.dtype == bool:
                raise UsageError(
                    f"The space of {key} must be a Discrete that starts at 0, or a Box of numbers."
                )
        self.settings = settings
        self.horizon = horizon
        self.actions = len(self.action_names)
        self.observed = {
            **observed,
            "rewarded": spaces.Discrete(2),
            "last_action": spaces.Discrete(self.actions + 1),
        }
        self.boxes = [key for key, space in self.observed.items() if isinstance(space, spaces.Box)]
        self.discretes = [key for key in self.observed if key not in self.boxes]
        # The drivers read the discrete keys as one block of int64 at the start of the record.
        fields: Fields = [(key, np.int64) for key in self.discretes]
        fields += [("rng", np.uint64), ("steps", np.int32), ("status", np.int32)]
        boxes = [(key, self.observed[key].dtype, self.observed[key].shape) for key in self.boxes]
        fields += [*(box for box in boxes if box[0] not in constant), *hidden]
        kept_once = [*(box for box in boxes if box[0] in constant), *bulky]
        self.history_dtype = np.dtype(fields, align=True)
        self.dtype = np.dtype([*fields, *kept_once], align=True)
        self.rules = pack({**rules, "actions": self.actions, "horizon": horizon})

    def __deepcopy__(self, memo: dict[int, Any]) -> "World":
        return self

    def observation_space(self) -> spaces.Dict:
        """A new object on each call, as a space carries a random stream of its own."""
        return spaces.Dict({key: _copy(space) for key, space in self.observed.items()})

    def check_options(self, options: Mapping[str, Any]) -> None:
        for name in options:
            if name not in self.options:
                raise unknown("reset option", name, self.options)

    def fix(self, state: Record, **options: Any) -> None:
        """Overwrites the hidden problem just drawn. If it raises, the reset is undone."""

    def picture(self, state: Record) -> np.ndarray:
        """The whole state as (height, width, 3) uint8."""
        return load(f"{self.viewer}:picture")(self, state)

    def text(self, state: Record) -> str:
        """The whole state, for a terminal."""
        return load(f"{self.viewer}:text")(self, state)


def _copy(space: spaces.Discrete | spaces.Box) -> spaces.Space:
    if isinstance(space, spaces.Discrete):
        return spaces.Discrete(space.n)
    return spaces.Box(space.low, space.high, dtype=space.dtype.type)


def pack(values: Mapping[str, Any]) -> np.ndarray:
    """Numbers and arrays as a structured array of one record, which is cheap to pass to numba."""
    arrays = {name: np.asarray(value) for name, value in values.items()}
    fields = [(name, array.dtype, array.shape) for name, array in arrays.items()]
    record = np.zeros(1, np.dtype(fields, align=True))
    for name, array in arrays.items():
        record[name] = array
    return record


def build_world(target: str | type[World], settings: Mapping[str, Any]) -> World:
    """`target` is a class, or its `module:name`."""
    world_class: Any = load(target) if isinstance(target, str) else target
    for name in settings:
        try:
            world_class.Settings.check_names([name])
        except UsageError as error:
            raise UnexpectedKeyword(
                f"{error} The environment got an unexpected keyword argument {name!r}"
            ) from None
    return world_class(world_class.Settings.of(settings))
