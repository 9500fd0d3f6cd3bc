"""Geocaching: go to a hint, search the cells around it for the cache, and get a new hint."""

from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.envs.core.grid import MOVES_AND_STAY
from aigym.envs.core.world import Fields, World
from aigym.envs.geocaching.dynamics import DYNAMICS
from aigym.envs.geocaching.open_dynamics import OPEN_DYNAMICS, hide
from aigym.envs.geocaching.settings import CELLS, MAX_OFFSETS, SUCCESSORS, GeocachingSettings
from aigym.errors import UsageError
from aigym.jit import Record, compiled
from aigym.settings import checked


@compiled
def _hide(state: Record, shared: np.ndarray) -> None:
    hide(state, shared[0])


class Geocaching(World):
    """Hidden field: `cache`, a cell. The setting `offsets` adds a field of that name."""

    Settings = GeocachingSettings
    dynamics = DYNAMICS
    viewer = "aigym.envs.geocaching.view"
    options = ("start", "hint", "cache", "offsets")
    action_names = MOVES_AND_STAY
    settings: GeocachingSettings

    def __init__(self, settings: GeocachingSettings) -> None:
        hidden: Fields = [("cache", np.int64)]
        if settings.offsets:
            self.dynamics = OPEN_DYNAMICS
            hidden += [("offsets", np.uint8, (MAX_OFFSETS,))]
        super().__init__(
            settings,
            horizon=settings.steps,
            observed={"cell": spaces.Discrete(CELLS), "hint": spaces.Discrete(CELLS)},
            hidden=hidden,
            rules={
                "successors": SUCCESSORS.astype(np.uint8),
                "radius": settings.radius,
                "renew": settings.renew,
                "slip": settings.slip,
                "width": settings.width,
                "offsets": settings.offsets,
                "offset_chance": settings.offset_chance,
            },
        )

    def usual_cells(self, state: Record) -> np.ndarray:
        """The cells of the grid at the episode's usual offsets from the current hint."""
        count = self.settings.offsets
        offsets = state["offsets"][:count] if count else []
        cells = self.settings.cells_around(state["hint"])[offsets]
        return cells[cells >= 0]

    def fix(
        self,
        state: Record,
        start: Any = None,
        hint: Any = None,
        cache: Any = None,
        offsets: Any = None,
        **_: Any,
    ) -> None:
        """Cells for the agent, the first hint and the first cache. The rest is drawn to suit.

        `offsets` is a pair for each usual offset: rows down and columns right of the hint.
        """
        if offsets is not None:
            self._fix_offsets(state, np.array(offsets, object))
        if start is not None:
            state.cell = checked("start", start, int, (0, CELLS - 1))
        if self.settings.offsets and hint is None and cache is None:
            _hide(state, self.rules)
            return
        rng = np.random.default_rng(int(state.rng))
        if cache is not None:
            state.cache = checked("cache", cache, int, (0, CELLS - 1))
        if hint is not None:
            state.hint = checked("hint", hint, int, (0, CELLS - 1))
        elif cache is not None:
            state.hint = rng.choice(self.settings.window(state.cache))
        allowed = np.setdiff1d(self.settings.window(state.hint), state.cell)
        if cache is None and len(allowed):
            state.cache = rng.choice(allowed, p=self._cache_chances(state, allowed))
        elif state.cache not in allowed:
            raise UsageError(
                f"The cache must be within {self.settings.radius} rows and columns of the hint, "
                f"cell {state.hint}, and not at the start, cell {state.cell}."
            )

    def _cache_chances(self, state: Record, cells: np.ndarray) -> np.ndarray | None:
        """The chance of the cache in each of `cells`, or None where all are equal."""
        settings = self.settings
        usual = np.isin(cells, self.usual_cells(state))
        if not usual.any():
            return None
        chance = settings.offset_chance
        weights = usual * chance / settings.offsets + (1 - chance) / settings.width**2
        return weights / weights.sum()

    def _fix_offsets(self, state: Record, given: np.ndarray) -> None:
        count, radius = self.settings.offsets, self.settings.radius
        if not count:
            raise UsageError("The option offsets needs the setting offsets to be 1 or more.")
        if given.shape != (count, 2):
            raise UsageError(
                f"offsets must be {count} pairs of rows and columns, not shape {given.shape}."
            )
        steps = [checked("An offset", step, int, (-radius, radius)) for step in given.flat]
        places = (np.reshape(steps, (count, 2)) + radius) @ [self.settings.width, 1]
        if len(set(places)) < count:
            raise UsageError(f"offsets must be different, not {given.tolist()}.")
        state.offsets[:count] = places
