"""Geocaching: go to a hint, search the cells around it for the cache, and get a new hint."""

from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.envs.core.grid import MOVES_AND_STAY
from aigym.envs.core.world import Fields, World
from aigym.envs.geocaching.dynamics import DYNAMICS
from aigym.envs.geocaching.open_dynamics import OPEN_DYNAMICS
from aigym.envs.geocaching.settings import CELLS, MAX_OFFSETS, SUCCESSORS, GeocachingSettings
from aigym.errors import UsageError
from aigym.jit import Record
from aigym.settings import checked


class Geocaching(World):
    """Hidden field: `cache`, a cell. The setting `offsets` adds a field of that name."""

    Settings = GeocachingSettings
    dynamics = DYNAMICS
    viewer = "aigym.envs.geocaching.view"
    options = ("start", "hint", "cache")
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

    def fix(
        self, state: Record, start: Any = None, hint: Any = None, cache: Any = None, **_: Any
    ) -> None:
        """Cells for the agent, the first hint and the first cache. The rest is drawn to suit."""
        if start is not None:
            state.cell = checked("start", start, int, (0, CELLS - 1))
        rng = np.random.default_rng(int(state.rng))
        if cache is not None:
            state.cache = checked("cache", cache, int, (0, CELLS - 1))
        if hint is not None:
            state.hint = checked("hint", hint, int, (0, CELLS - 1))
        elif cache is not None:
            state.hint = rng.choice(self.settings.window(state.cache))
        allowed = np.setdiff1d(self.settings.window(state.hint), state.cell)
        if cache is None and len(allowed):
            state.cache = rng.choice(allowed)
        elif state.cache not in allowed:
            raise UsageError(
                f"The cache must be within {self.settings.radius} rows and columns of the hint, "
                f"cell {state.hint}, and not at the start, cell {state.cell}."
            )
