"""The hazard grid as a picture and as text, for one player or several."""

import colorsys

import numpy as np

from aigym.envs.core.canvas import AGENT, GOAL, INK, PAPER, WALL, WHITE, Canvas, Colour
from aigym.envs.hazard.maps import CHARGER, FLOOR, HAZARD, SYMBOLS
from aigym.envs.hazard.world import HazardGrid
from aigym.jit import Record

TILE_COLOURS = np.array([PAPER, (140, 206, 160), (238, 164, 152), WALL])
_START: Colour = (150, 154, 166)
_GOLDEN_TURN = 0.382


def picture(grid: HazardGrid, *players: Record) -> np.ndarray:
    tiles, size = players[0].tiles, grid.level.size
    canvas = Canvas(TILE_COLOURS[tiles].reshape(size, size, 3), _caption(grid, players))
    for kind, sign in ((CHARGER, "+"), (HAZARD, "x")):
        for cell in np.flatnonzero(tiles == kind).tolist():
            canvas.label(cell, sign)
    for player in players:
        canvas.label(player.start, "S", _START)
    alone = len(players) == 1
    for number, player in enumerate(players):
        canvas.disc(player.goal, GOAL, 0.85)
        canvas.label(player.goal, "G" if alone else str(number))
    for number, player in enumerate(players):
        canvas.disc(player.cell, _colour(number) if player.battery else INK)
        if not alone:
            canvas.label(player.cell, str(number), WHITE)
    return canvas.pixels()


def text(grid: HazardGrid, *players: Record) -> str:
    symbols = np.array(list(SYMBOLS))[players[0].tiles]
    for field, symbol in (("start", "S"), ("goal", "G"), ("cell", "@")):
        symbols[[player[field] for player in players]] = symbol
    rows = [" ".join(row) for row in symbols.reshape(grid.level.size, -1).tolist()]
    return "\n".join([*rows, _caption(grid, players)])


def _colour(number: int) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(-_GOLDEN_TURN * number % 1, 0.75, 190)
    return (round(red), round(green), round(blue)) if number else AGENT


def _caption(grid: HazardGrid, players: tuple[Record, ...]) -> str:
    steps, goals = max(player.steps for player in players), sum(player.goals for player in players)
    batteries = " ".join(str(player.battery) for player in players)
    hit = "   hit!" if any(player.hit and player.steps == steps for player in players) else ""
    p_detect, p_false = players[0].cue_chances[[HAZARD, FLOOR]]
    sensor = f"   sensor {p_detect:.2g}/{p_false:.2g}" if grid.settings.is_open else ""
    return f"step {steps}   goals {goals}   battery {batteries}{sensor}{hit}"
