"""The maze: visit hidden goals in a repeating order, seeing only the colour underfoot."""

from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.envs.core.grid import MOVES
from aigym.envs.core.world import Fields, World
from aigym.envs.maze.dynamics import DYNAMICS
from aigym.envs.maze.layout import build_layout
from aigym.envs.maze.loops import MAX_LOOP, Loop
from aigym.envs.maze.open_dynamics import OPEN_DYNAMICS
from aigym.envs.maze.settings import MAX_PHASES, MAX_SYMBOLS, MazeSettings
from aigym.errors import UsageError
from aigym.jit import Record
from aigym.settings import checked


def _capacity(count: int, smallest: int) -> int:
    """Rounds a size up, so that most settings share a record type and its compiled code."""
    return smallest if count <= smallest else _capacity(count, 16 * smallest)


def _padded(values: Any, size: int) -> np.ndarray:
    table = np.zeros((size, *np.shape(values)[1:]), np.int16)
    table[: len(values)] = values
    return table


def _structure(settings: MazeSettings, tiles: int) -> tuple[Fields, Fields, dict[str, Any]]:
    """What open settings add to the hidden fields, the bulky fields and the rules."""
    if not settings.is_open:
        return [], [], {}
    loops = settings.loops
    starts = np.cumsum([0, *map(len, loops)])
    hidden: Fields = [("loop", np.uint16), ("phases", np.uint8), ("symbols", np.uint8)]
    hidden += [("sequence", np.uint8, (_capacity(max(map(len, loops)), MAX_LOOP),))]
    rules = {
        "draw_colours": settings.draw_colours,
        "loop_count": len(loops),
        "loop_starts": _padded(starts, _capacity(len(starts), 64)),
        "loops": _padded(np.concatenate(loops), _capacity(starts[-1], 512)),
    }
    return hidden, [("colours", np.uint8, (_capacity(tiles, 128),))], rules


class Maze(World):
    """Hidden: `tile`, `block`, `phase`, and wells: `goals[symbol]`, `schedule[block]`.

    Open settings add `colours[tile]`, and `loop`, an index into `settings.loops`.
    """

    Settings = MazeSettings
    dynamics = DYNAMICS
    viewer = "aigym.envs.maze.view"
    options = ("goals", "start")
    action_names = MOVES
    settings: MazeSettings

    def __init__(self, settings: MazeSettings) -> None:
        self.layout = layout = build_layout(settings.layout, settings.wells, settings.layout_seed)
        self._loops = settings.loops
        tiles = len(layout.cells)
        well_at = np.full(tiles, -1)
        well_at[layout.centres] = np.arange(settings.wells)
        blocks, room = _capacity(settings.blocks, 1), _capacity(tiles, 256)
        hidden, bulky, rules = _structure(settings, tiles)
        if settings.is_open:
            self.dynamics = OPEN_DYNAMICS
        super().__init__(
            settings,
            horizon=settings.blocks * settings.block_steps,
            observed={
                "colour": spaces.Discrete(layout.colour_count),
                "new_block": spaces.Discrete(2),
            },
            hidden=[
                ("block_end", np.int32),
                ("tile", np.uint16),
                ("block", np.uint16),
                ("phase", np.uint16),
                ("goals", np.uint8, (MAX_SYMBOLS,)),
                *hidden,
            ],
            bulky=[
                *bulky,
                ("pool_entry", np.uint16, (blocks,)),
                ("schedule", np.uint8, (blocks, MAX_SYMBOLS)),
            ],
            rules={
                "successors": _padded(layout.successors, room),
                "colours": _padded(layout.colours, room),
                "well_at": _padded(well_at, room),
                "sequence": _padded(settings.symbol_at_phase, MAX_PHASES),
                "tiles": tiles,
                "wells": settings.wells,
                "symbols": len(settings.symbols),
                "phases": len(settings.sequence),
                "blocks": settings.blocks,
                "block_steps": settings.block_steps,
                "task_pool": settings.task_pool or 0,
                "signal_blocks": settings.signal_blocks,
                **rules,
            },
        )

    def loop(self, state: Record) -> Loop:
        """The episode's order of goals."""
        return self._loops[state["loop"] if self.settings.draw_loop else 0]

    def goal_wells(self, state: Record) -> np.ndarray:
        """The well of each phase of the current block."""
        return state["goals"][list(self.loop(state))]

    def fix(self, state: Record, goals: Any = None, start: Any = None, **_: Any) -> None:
        """`goals` is a well for each symbol, or one such row a block. `start` is a tile."""
        if start is not None:
            state.tile = checked("start", start, int, (0, len(self.layout.cells) - 1))
        if goals is None:
            return
        blocks, symbols, wells = self.settings.blocks, self.settings.symbols, self.settings.wells
        rows = np.atleast_2d(np.array(goals, object))
        if rows.shape not in ((1, len(symbols)), (blocks, len(symbols))):
            raise UsageError(
                f"goals must give a well for each of {', '.join(symbols)}, "
                f"once or for each of the {blocks} blocks, not shape {rows.shape}."
            )
        for row in rows:
            if len({checked("A goal", well, int, (0, wells - 1)) for well in row}) < len(row):
                raise UsageError(f"goals must be different wells, not {row.tolist()}.")
        state.schedule[:blocks, : len(symbols)] = rows
        state.goals[:] = state.schedule[0]
