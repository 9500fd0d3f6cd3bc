"""Plays in the terminal, or from keys piped to standard input."""

import re
import sys
from collections.abc import Iterator

import typer
from rich.color import Color
from rich.console import Console
from rich.style import Style
from rich.text import Text

from aigym.envs.core.canvas import INK
from aigym.tasks.display import Scene, Tile

_KEY = re.compile(r"\x1b[\[O][\d;]*.|[\xe0\x00].|.", re.DOTALL)
_NAMES = {" ": "space", "\x1b": "escape"} | {
    prefix + code: name
    for prefix, codes in (("\x1b[", "ACBD"), ("\x1bO", "ACBD"), ("\xe0", "HMPK"), ("\x00", "HMPK"))
    for code, name in zip(codes, ("up", "right", "down", "left"), strict=True)
}


class Terminal:
    def __init__(self) -> None:
        self.console = Console()
        self.live = sys.stdin.isatty()

    def show(self, scene: Scene | None, lines: list[str]) -> None:
        text = Text()
        if scene is not None and scene.tiles:
            text.append(_grid(scene)).append("\n")
        with self.console:  # one write, so that the screen does not flicker
            self.console.clear()
            self.console.print(text.append("\n".join(lines)))

    def keys(self) -> Iterator[str]:
        for chunk in iter(typer.getchar, "") if self.live else sys.stdin:
            for key in _KEY.findall(chunk):
                yield _NAMES.get(key, key.lower())

    def close(self) -> None:
        """Leaves the last scene on the screen."""


def _grid(scene: Scene) -> Text:
    # A lone row of words becomes a row of cards.
    cards = len(scene.tiles) == scene.columns
    width, gap = (12, " ") if cards else (3, "")
    rows = [scene.tiles[n : n + scene.columns] for n in range(0, len(scene.tiles), scene.columns)]
    if cards:
        blank = [Tile(tile.colour) for tile in scene.tiles]
        rows = [blank, blank, *rows, blank, blank]
    text = Text(no_wrap=True)
    for row in rows:
        for tile in row:
            style = Style(color=Color.from_rgb(*INK), bgcolor=Color.from_rgb(*tile.colour))
            text.append(tile.text.center(width), style).append(gap)
        text.append("\n")
    return text
