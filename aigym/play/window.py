"""Plays in a window."""

import textwrap
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from aigym.envs.core.canvas import CAPTION_HEIGHT, INK, PAPER, WALL, Canvas
from aigym.envs.core.window import Window
from aigym.errors import UsageError
from aigym.tasks.display import Scene

WIDTH, HEIGHT, MARGIN = 560, 600, 20
_LETTERS_A_LINE = 64


def picture(scene: Scene | None, lines: list[str]) -> np.ndarray:
    image, top = Image.new("RGB", (WIDTH, HEIGHT), INK), MARGIN
    if scene is not None and scene.tiles:
        colours = np.array([tile.colour for tile in scene.tiles])
        canvas = Canvas(colours.reshape(-1, scene.columns, 3), "")
        for cell, tile in enumerate(scene.tiles):
            if tile.text != "." and tile.colour != WALL:
                canvas.label(cell, tile.text, size=min(0.7, 1.2 / len(tile.text)))
        image.paste(canvas.image, ((WIDTH - canvas.image.width) // 2, top))
        top += canvas.image.height - CAPTION_HEIGHT + MARGIN
    text = "\n".join(textwrap.fill(line, _LETTERS_A_LINE) for line in lines)
    ImageDraw.Draw(image).text((MARGIN, top), text, PAPER, ImageFont.load_default(16), spacing=8)
    return np.array(image)


class GameWindow:
    live = True

    def __init__(self) -> None:
        self._window = Window(frames_per_second=0)  # no waiting, which would blur reaction times
        import pygame

        self._pygame = pygame
        pygame.display.init()
        if pygame.display.get_driver() == "offscreen":
            raise UsageError("There is no display for a window. Play in the terminal instead.")

    def show(self, scene: Scene | None, lines: list[str]) -> None:
        self._window.show(picture(scene, lines))

    def keys(self) -> Iterator[str]:
        pygame = self._pygame
        # The timeout lets Python notice Ctrl-C.
        while (event := pygame.event.wait(200)).type != pygame.QUIT:
            if event.type == pygame.KEYDOWN:
                yield pygame.key.name(event.key).strip("[]")  # the keypad's 1 is "[1]"
            elif event.type == pygame.WINDOWEXPOSED:
                pygame.display.flip()

    def close(self) -> None:
        self._window.close()
