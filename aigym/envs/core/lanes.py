"""The records of one or more lanes, and all that the single and vector drivers do alike."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding

from aigym.envs.core.forms import checked_form
from aigym.envs.core.kernels import SKIP, kernels_for
from aigym.envs.core.spec import HorizonSpec
from aigym.envs.core.world import UNSTARTED, Observation, World
from aigym.errors import UsageError, unknown
from aigym.jit import Record, specialised
from aigym.settings import checked

SEED_MASK = 2**63 - 1
RENDER_MODES = ["rgb_array", "ansi", "human"]
FRAMES_PER_SECOND = 8


def checked_seed(seed: Any) -> int:
    return checked("seed", seed, int, (0, math.inf))


def bad_action(action: Any, world: World) -> UsageError:
    names = ", ".join(f"{number} {name}" for number, name in enumerate(world.action_names))
    return UsageError(f"Invalid action {action!r}: it must be a whole number, one of {names}.")


class Lanes:
    """A base for both drivers. Copying or pickling one keeps its records, and so its episode."""

    _DERIVED: tuple[str, ...] = (
        "_kernels",
        "_step",
        "_rules",
        "_words",
        "_boxes",
        "_window",
        "_observe",
    )
    _STEP: str
    """Which of the kernels steps these lanes."""
    _np_random_seed: int | None
    _spec: Any = None

    def __init__(
        self, world: World, lanes: int, render_mode: str | None, form: str, display: Any = None
    ) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render mode", render_mode, RENDER_MODES)
        self.world = world
        self.form, self._display = checked_form(form), display
        self.render_mode = render_mode
        self.records = np.zeros(lanes, world.dtype)
        self.records["status"] = UNSTARTED
        self._link()

    def _link(self) -> None:
        """Makes the views and handles that a copy cannot carry."""
        world = self.world
        self._kernels = kernels_for(world.dynamics, len(world.discretes))
        self._step: Any = self._first_step
        self._rules = world.rules
        self._words = self.records.view(np.int64).reshape(len(self.records), -1)
        self._boxes = [(key, self.records[key]) for key in world.boxes]
        self._observe = self._observer()
        self._window: Any = None
        if self.render_mode == "human":
            from aigym.envs.core.window import Window

            self._window = Window(FRAMES_PER_SECOND)

    def _observer(self) -> Callable[..., Any]:
        """The function that reads the current observations, in this environment's form."""
        raise NotImplementedError

    def _dicts(self, lanes: Any, only: Sequence[int] | None = None) -> list[Observation]:
        """The `Dict` observation of each of these lanes, or of `only` some places among them."""
        keys, seen = self.world.discretes, []
        rows = self._words[lanes, : len(keys)].tolist()
        boxes = [(key, view[lanes].copy()) for key, view in self._boxes]
        for number in range(len(rows)) if only is None else only:
            seen.append(observation := dict(zip(keys, rows[number])))  # noqa: B905
            for key, box in boxes:
                observation[key] = box[number]
        return seen

    @property
    def spec(self) -> Any:
        return self._spec

    @spec.setter
    def spec(self, spec: Any) -> None:
        self._spec = spec and HorizonSpec.of(spec, self.world.horizon)

    def _first_step(self, *arguments: Any) -> Any:
        self._step = specialised(getattr(self._kernels, self._STEP), *arguments)
        return self._step(*arguments)

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in self._DERIVED}
        return kept | {"records": self.records.copy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._link()

    def _seed_np_random(self, seed: int) -> None:
        """As Gymnasium's `reset` does, but on demand: a generator costs ten resets to build."""
        self._np_random_seed = seed
        vars(self).pop("_np_random", None)

    @functools.cached_property
    def _np_random(self) -> Any:
        seed = self._np_random_seed
        return None if seed is None else seeding.np_random(seed)[0]

    def lane(self, index: int) -> Record:
        """A live view of one lane's record, hidden fields included."""
        return self.records.view(np.recarray)[index]

    def _reset_lanes(self, seeds: np.ndarray, options: Mapping[str, Any] | None) -> None:
        """Starts an episode in each lane, given its seed, CONTINUE or SKIP."""
        if not options:
            self._kernels.reset(self.records, self._rules, seeds)
            return
        self.world.check_options(options)
        before = self.records.copy()
        try:
            self._kernels.reset(self.records, self._rules, seeds)
            for lane in np.flatnonzero(seeds != SKIP).tolist():
                self.world.fix(self.lane(lane), **options)
                self._kernels.observe(self.records, self._rules, lane)
        except BaseException:
            self.records[:] = before
            raise

    def _draw(self, lane: int) -> Any:
        if self.records["status"][lane] == UNSTARTED:
            raise ResetNeeded("Call reset() before render().")
        if self.render_mode == "ansi":
            return self.world.text(self.lane(lane))
        picture = self.world.picture(self.lane(lane))
        if self.render_mode == "rgb_array":
            return picture
        self._window.show(picture)
        return None

    def _close_window(self) -> None:
        if self._window is not None:
            self._window.close()
