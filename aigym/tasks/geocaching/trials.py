"""Reads geocaching as a lab records it: a row for each cell visited, with no seed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aigym.envs.core.grid import MOVES_AND_STAY, STAY
from aigym.envs.geocaching.settings import CELLS, START, SUCCESSORS
from aigym.tasks.blocks import Block, Step
from aigym.tasks.episode import Trials
from aigym.tasks.rows import Row, check_start, grouped, in_order, rewards_of
from aigym.tasks.task import Task

_ACTIONS = {name: action for action, name in enumerate(MOVES_AND_STAY)}
_LEGAL = (np.arange(CELLS)[:, None] != SUCCESSORS) | (np.arange(len(_ACTIONS)) == STAY)


class Searches(Trials):
    noun = "step"
    columns = ("step", "cell", "hint", "reward")
    optional = ("action",)

    def legal(self, world: Any, state: Any) -> np.ndarray:
        return _LEGAL[state["cell"]]

    def read(self, task: Task, rows: Sequence[Row]) -> list[Block]:
        sessions = grouped(rows, "session")
        return [_search(label, task, in_order(own, "step")) for label, own in sessions.items()]


def _search(label: str, task: Task, rows: list[Row]) -> Block:
    check_start(rows)
    settings = task.world().settings
    cells, hints = ([row.whole(column, CELLS) for row in rows] for column in ("cell", "hint"))
    if cells[0] != START:
        rows[0].warn("cell", f"the usual start is cell {START}. Check that cells count from 0.")
    steps = []
    for number, reward in enumerate(rewards_of(rows[1:]), 1):
        row, cell, hint = rows[number], cells[number], hints[number]
        if hint != hints[number - 1] and not (reward and settings.renew):
            raise row.error("hint", "the hint changes, but only the row of a find gives a new one.")
        action = _action(row, cells[number - 1], cell, settings.slip)
        steps.append(Step.showing(action, reward, cell=cell, hint=hint))
    start = Step.showing(len(_ACTIONS), 0, cell=cells[0], hint=hints[0]).observation
    legal_only = "action" not in rows[0]
    allowed = _LEGAL[cells[:-1]] if legal_only else None
    times = [row.times() for row in rows[1:]]
    lasting = task.with_settings(steps=len(steps))
    return Block(label, lasting, start, steps, allowed, legal_only, times)


def _action(row: Row, before: int, cell: int, slip: float) -> int:
    ahead = SUCCESSORS[before].tolist()
    if cell not in ahead:
        raise row.error("cell", f"no move leads from cell {before} to cell {cell}.")
    if "action" not in row:
        if slip:
            raise row.error("cell", "moves can slip in this task, so it needs an action column.")
        return STAY if cell == before else ahead.index(cell)
    action = row.choice("action", _ACTIONS, "up, right, down, left or stay")
    if not slip and ahead[action] != cell:
        raise row.expected("cell", f"{ahead[action]}, where this action leads")
    return action
