"""The maze: visit hidden goals in a repeating order, seeing only the colour underfoot."""

from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.envs.core.grid import MOVES
from aigym.envs.core.world import Fields, World
from aigym.envs.maze.dynamics import DYNAMICS, draw_schedule
from aigym.envs.maze.layout import WELL_COLOURS, build_layout
from aigym.envs.maze.loops import MAX_LOOP, Loop, loop_of, spelling
from aigym.envs.maze.open_dynamics import OPEN_DYNAMICS, take_loop
from aigym.envs.maze.settings import MAX_PHASES, MAX_SYMBOLS, MazeSettings
from aigym.errors import UsageError
from aigym.jit import Record, compiled
from aigym.settings import checked


@compiled
def _start_loop(state: Record, shared: np.ndarray, number: int) -> None:
    take_loop(state, shared[0], number)
    draw_schedule(state, shared[0], state)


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
    options = ("goals", "start", "loop", "colours")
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

    def letters(self, state: Record) -> str:
        """The episode's order of goals, a letter each."""
        settings = self.settings
        return spelling(self.loop(state)) if settings.draw_loop else settings.sequence.upper()

    def colours(self, state: Record) -> np.ndarray:
        """(tiles,) the episode's colouring."""
        fixed = self.layout.colours
        return state["colours"][: len(fixed)] if self.settings.draw_colours else fixed

    def fix(
        self,
        state: Record,
        goals: Any = None,
        start: Any = None,
        loop: Any = None,
        colours: Any = None,
        **_: Any,
    ) -> None:
        """`goals` is a well for each symbol, or one such row a block. `start` is a tile.

        `loop` is written as `sequence` is. `colours` has one for each well tile, row by row.
        """
        if start is not None:
            state.tile = checked("start", start, int, (0, len(self.layout.cells) - 1))
        if colours is not None:
            self._fix_colours(state, colours)
        if loop is not None:
            self._fix_loop(state, checked("loop", loop, str))
        if goals is not None:
            if self.settings.draw_loop and loop is None:
                raise UsageError("goals needs the option loop too, as loops differ in their goals.")
            self._fix_goals(state, goals)

    def _fix_colours(self, state: Record, colours: Any) -> None:
        if not self.settings.draw_colours:
            raise UsageError("The option colours needs draw_colours=True.")
        tiles, given = np.flatnonzero(self.layout.colours < WELL_COLOURS), np.array(colours, object)
        if given.shape != tiles.shape:
            raise UsageError(
                f"colours must be {len(tiles)} numbers, one a well tile, not shape {given.shape}."
            )
        state.colours[tiles] = [checked("A colour", c, int, (0, WELL_COLOURS - 1)) for c in given]

    def _fix_loop(self, state: Record, letters: str) -> None:
        settings = self.settings
        if not settings.draw_loop:
            raise UsageError("The option loop needs draw_loop=True.")
        loop = loop_of(letters.upper()) if letters.isalnum() else ()
        if loop not in self._loops:
            raise UsageError(
                f"loop must be one that can be drawn, such as {spelling(self._loops[-1])!r}: "
                f"{settings.shortest_loop} to {settings.longest_loop} letters, none twice running, "
                f"and no repeat of a shorter loop, not {letters[:80]!r}."
            )
        _start_loop(state, self.rules, self._loops.index(loop))

    def _fix_goals(self, state: Record, goals: Any) -> None:
        blocks, wells = self.settings.blocks, self.settings.wells
        symbols = list(dict.fromkeys(self.letters(state)))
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
