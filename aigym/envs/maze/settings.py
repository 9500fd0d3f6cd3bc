"""The maze's settings."""

import dataclasses
import math

from aigym.envs.maze.loops import MAX_LOOP, Loop, all_loops, loop_of
from aigym.errors import UsageError
from aigym.settings import Settings, setting

MAX_WELLS = 256
MAX_SYMBOLS = 16
MAX_PHASES = 64
MAX_STEPS = 10**9


@dataclasses.dataclass(frozen=True)
class MazeSettings(Settings):
    sequence: str = setting(
        "ABCD", "The order of goals, a letter each. Letters may repeat", not_with="draw_loop"
    )
    blocks: int = setting(
        1, "Blocks in an episode, each with new goals", limits=(1, 4096), length=True
    )
    block_steps: int = setting(500, "Steps in a block", limits=(1, 10**8), length=True)
    task_pool: int | None = setting(
        None,
        "Blocks pick from this many tasks, drawn per episode. None: all fresh",
        limits=(1, 4096),
    )
    wells: int = setting(9, "The number of wells, a square", limits=(4, MAX_WELLS))
    layout: str = setting(
        "wells",
        "`small` shrinks each well to one tile with a colour of its own",
        choices=("wells", "small"),
    )
    layout_seed: int = setting(
        0, "Fixes the colouring, for all episodes", limits=(0, 2**63 - 1), not_with="draw_colours"
    )
    signal_blocks: bool = setting(True, "Whether `new_block` marks the start of a later block")
    draw_colours: bool = setting(False, "Whether each episode draws the colours of the well tiles")
    draw_loop: bool = setting(
        False, "Whether each episode draws the order of goals, in place of `sequence`"
    )
    shortest_loop: int = setting(
        3, "The least length of a drawn loop", limits=(2, MAX_LOOP), only_with="draw_loop"
    )
    longest_loop: int = setting(
        6, "The greatest length of a drawn loop", limits=(2, MAX_LOOP), only_with="draw_loop"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        # A letter's capital can be several letters, as with ß.
        if not self.sequence.isalnum() or len(self.sequence.upper()) != len(self.sequence):
            raise UsageError(
                "sequence must be letters or digits, a goal each, such as 'ABCB', "
                f"not {self.sequence[:80]!r}."
            )
        if len(self.sequence) > MAX_PHASES:
            raise UsageError(f"sequence must be 1 to {MAX_PHASES} long, not {len(self.sequence)}.")
        if math.isqrt(self.wells) ** 2 != self.wells:
            raise UsageError(f"wells must be a square, such as 9 or 16, not {self.wells}.")
        goals, most = len(self.symbols), min(self.wells, MAX_SYMBOLS)
        if goals > most:
            raise UsageError(f"sequence has {goals} different goals, but at most {most} fit.")
        self._check_draws()
        tasks = math.perm(self.wells, 1 + min(map(max, self.loops)))
        if self.task_pool and self.task_pool > tasks:
            raise UsageError(f"task_pool is {self.task_pool}, but there are only {tasks} tasks.")
        if self.blocks * self.block_steps > MAX_STEPS:
            raise UsageError(f"blocks × block_steps must be at most {MAX_STEPS:,}.")

    def _check_draws(self) -> None:
        if self.shortest_loop > self.longest_loop:
            raise UsageError(
                f"shortest_loop={self.shortest_loop} and longest_loop={self.longest_loop} "
                "leave no loop to draw."
            )
        if self.draw_colours and self.layout == "small":
            raise UsageError("layout='small' leaves no colours to draw: use draw_colours=False.")

    @property
    def is_open(self) -> bool:
        """Whether episodes draw any of the structure."""
        return self.draw_colours or self.draw_loop

    @property
    def loops(self) -> tuple[Loop, ...]:
        """The loops that an episode can have, all equally likely."""
        if self.draw_loop:
            return all_loops(self.shortest_loop, self.longest_loop, self.wells)
        return (tuple(self.symbol_at_phase),)

    @property
    def symbols(self) -> list[str]:
        """The different letters of the sequence, in order of first use."""
        return list(dict.fromkeys(self.sequence.upper()))

    @property
    def symbol_at_phase(self) -> list[int]:
        return list(loop_of(self.sequence.upper()))
