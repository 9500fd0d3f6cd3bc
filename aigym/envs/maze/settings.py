"""The maze's settings."""

import dataclasses
import math

from aigym.errors import UsageError
from aigym.settings import Settings, setting

MAX_WELLS = 256
MAX_SYMBOLS = 16
MAX_PHASES = 64
MAX_STEPS = 10**9


@dataclasses.dataclass(frozen=True)
class MazeSettings(Settings):
    sequence: str = setting("ABCD", "The order of goals, a letter each. Letters may repeat")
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
    layout_seed: int = setting(0, "Fixes the colouring, for all episodes", limits=(0, 2**63 - 1))
    signal_blocks: bool = setting(True, "Whether `new_block` marks the start of a later block")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.sequence.isalnum() or len(self.sequence) > MAX_PHASES:
            raise UsageError(
                f"sequence must be 1 to {MAX_PHASES} letters or digits, such as 'ABCB', "
                f"not {self.sequence[:80]!r}."
            )
        if math.isqrt(self.wells) ** 2 != self.wells:
            raise UsageError(f"wells must be a square, such as 9 or 16, not {self.wells}.")
        goals, most = len(self.symbols), min(self.wells, MAX_SYMBOLS)
        if goals > most:
            raise UsageError(f"sequence has {goals} different goals, but at most {most} fit.")
        tasks = math.perm(self.wells, goals)
        if self.task_pool and self.task_pool > tasks:
            raise UsageError(f"task_pool is {self.task_pool}, but there are only {tasks} tasks.")
        if self.blocks * self.block_steps > MAX_STEPS:
            raise UsageError(f"blocks × block_steps must be at most {MAX_STEPS:,}.")

    @property
    def symbols(self) -> list[str]:
        """The different letters of the sequence, in order of first use."""
        return list(dict.fromkeys(self.sequence.upper()))

    @property
    def symbol_at_phase(self) -> list[int]:
        return [self.symbols.index(letter) for letter in self.sequence.upper()]
