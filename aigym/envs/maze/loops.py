"""The loops that an episode can draw: orders of goals, such as ABCB."""

import functools
import string
from collections.abc import Iterable

Loop = tuple[int, ...]
"""The symbol of each phase. Symbols count from 0, in order of first use."""

MAX_LOOP = 8


def loop_of(letters: str) -> Loop:
    symbols = list(dict.fromkeys(letters))
    return tuple(map(symbols.index, letters))


def spelling(loop: Iterable[int]) -> str:
    return "".join(string.ascii_uppercase[symbol] for symbol in loop)


@functools.cache
def all_loops(shortest: int, longest: int, wells: int) -> tuple[Loop, ...]:
    """Those that fit in the wells, have no goal twice running, and repeat no shorter loop."""
    loops: list[Loop] = []
    paths: list[Loop] = [(0,)]
    for length in range(2, longest + 1):
        paths = [
            (*path, symbol)
            for path in paths
            for symbol in range(min(max(path) + 2, wells))
            if symbol != path[-1]
        ]
        if length >= shortest:
            loops += [path for path in paths if path[-1] != path[0] and not _repeats(path)]
    return tuple(loops)


def _repeats(loop: Loop) -> bool:
    return any(loop[shift:] + loop[:shift] == loop for shift in range(1, len(loop)))
