"""Draws grids in one style, with no display."""

import functools
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]

INK: Colour = (33, 37, 48)
PAPER: Colour = (246, 244, 238)
WALL: Colour = (58, 64, 80)
AGENT: Colour = (213, 62, 48)
GOAL: Colour = (247, 190, 40)
WHITE: Colour = (255, 255, 255)
PICTURE_WIDTH = 416
CAPTION_HEIGHT = 32


class Canvas:
    """A grid of coloured cells above a caption, on which to place marks."""

    def __init__(self, colours: np.ndarray, caption: str) -> None:
        """`colours` is (rows, columns, 3)."""
        rows, self.columns = colours.shape[:2]
        # An even side keeps the picture's sides even, which video encoders need.
        self.side = max(4, PICTURE_WIDTH // self.columns // 2 * 2)
        width, height = self.columns * self.side, rows * self.side
        self.image = Image.new("RGB", (width, height + CAPTION_HEIGHT), INK)
        cells = Image.fromarray(colours.astype(np.uint8))
        self.image.paste(cells.resize((width, height), Image.Resampling.NEAREST))
        self.draw = ImageDraw.Draw(self.image)
        for offset in range(0, width, self.side):
            self.draw.line((offset, 0, offset, height), WALL)
        for offset in range(0, height, self.side):
            self.draw.line((0, offset, width, offset), WALL)
        left = 10
        for word in caption.split(" "):
            stamp = lettering(word + " ", 15)
            self.image.paste(PAPER, (left, height + (CAPTION_HEIGHT - stamp.height) // 2), stamp)
            left += stamp.width

    def centre(self, cell: int) -> tuple[float, float]:
        row, column = divmod(int(cell), self.columns)
        return (column + 0.5) * self.side, (row + 0.5) * self.side

    def disc(self, cell: int, colour: Colour, size: float = 0.7) -> None:
        """`cell` counts from 0, row by row. `size` is a share of its side."""
        x, y = self.centre(cell)
        radius = size * self.side / 2
        self.draw.ellipse((x - radius, y - radius, x + radius, y + radius), colour, INK)

    def label(self, cell: int, text: str, colour: Colour = INK, size: float = 0.55) -> None:
        """Writes `text` across the middle of a cell."""
        x, y = self.centre(cell)
        stamp = lettering(text, max(6, round(size * self.side)))
        self.image.paste(colour, (round(x - stamp.width / 2), round(y - stamp.height / 2)), stamp)

    def pixels(self) -> np.ndarray:
        """(height, width, 3) uint8."""
        return np.array(self.image)


@functools.lru_cache(maxsize=4096)
def lettering(text: str, size: int) -> Image.Image:
    """Text as a mask. Setting type costs more than the rest of a frame, so it is kept."""
    font: Any = _font(size)
    mask = Image.new("L", (max(1, round(font.getlength(text))), round(1.3 * size)))
    ImageDraw.Draw(mask).text((0, mask.height / 2), text, 255, font, anchor="lm")
    return mask


_font = functools.cache(ImageFont.load_default)
