"""How a game of rooms divides, and how a lab's table of it is read: a row a move, with no seed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aigym.envs.core.grid import MOVES
from aigym.envs.rooms.settings import MOVES_PER_VISIT, START, SUCCESSORS
from aigym.tasks.blocks import Block, Step
from aigym.tasks.episode import Trials
from aigym.tasks.rows import Row, grouped, in_order, rewards_of
from aigym.tasks.task import Task

_ACTIONS = {name: action for action, name in enumerate(MOVES)}


class Visits(Trials):
    noun = "visit"
    columns = ("step", "visit", "colour", "action", "reward")

    def ends(self, observations: Sequence[Any]) -> list[int]:
        return list(range(MOVES_PER_VISIT - 1, len(observations), MOVES_PER_VISIT))

    def read(self, task: Task, rows: Sequence[Row]) -> list[Block]:
        return [_session(label, task, own) for label, own in grouped(rows, "session").items()]


def _session(label: str, task: Task, unordered: list[Row]) -> Block:
    by_number: dict[int, list[Row]] = {}
    for row in unordered:
        by_number.setdefault(row.whole("visit"), []).append(row)
    firsts = in_order([own[0] for own in by_number.values()], "visit")
    visits = [in_order(by_number[row.whole("visit")], "step") for row in firsts]
    for visit in visits:
        if len(visit) > MOVES_PER_VISIT or (len(visit) < MOVES_PER_VISIT and visit != visits[-1]):
            reason = f"this visit has {len(visit)} moves, but each has {MOVES_PER_VISIT}."
            raise visit[-1].error("visit", reason)
    colours = _colours(visits, task.world().settings.colours)
    rows = [row for visit in visits for row in visit]

    def entering(visit: int) -> dict[str, Any]:
        progress = np.array([visit / len(visits)], np.float32)
        colour = colours[min(visit, len(visits) - 1)]  # a table ends before the next room shows
        return {
            "cell": START,
            "colour": colour,
            "moves_left": MOVES_PER_VISIT,
            "progress": progress,
        }

    steps: list[Step] = []
    seen = entering(0) | {"landed": START}
    start = Step.showing(len(MOVES), 0, **seen).observation
    for row, reward in zip(rows, rewards_of(rows), strict=True):
        action = row.choice("action", _ACTIONS, "up, right, down or left")
        cell = int(SUCCESSORS[seen["cell"], action])
        seen = seen | {"cell": cell, "landed": cell, "moves_left": seen["moves_left"] - 1}
        if not seen["moves_left"]:
            seen |= entering(len(steps) // MOVES_PER_VISIT + 1)
        steps.append(Step.showing(action, reward, **seen))
    lasting = task.with_settings(visits=len(visits))
    return Block(label, lasting, start, steps, times=[row.times() for row in rows])


def _colours(visits: list[list[Row]], count: int) -> list[int]:
    """The environment's own numbers stand. Any other names are numbered as they first appear."""
    names: list[Any] = []
    for visit in visits:
        for row in visit:
            name = row.whole("colour") if row.number("colour") >= 0 else row.word("colour")
            if row.lacks("colour") or (row is not visit[0] and name != names[-1]):
                raise row.expected("colour", "the room's colour, the same throughout a visit")
            names += [name] * (row is visit[0])
        if len(set(names)) > count:
            raise visit[0].error("colour", f"this is one more than the task's {count} colours.")
    known = list(range(count) if set(names) <= set(range(count)) else dict.fromkeys(names))
    return [known.index(name) for name in names]
