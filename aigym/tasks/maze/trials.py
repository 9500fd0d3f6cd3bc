"""Reads a maze as labs record it: a row for each node visited, with no seed and no bumps."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from aigym.errors import UsageError
from aigym.tasks.blocks import Block, Step
from aigym.tasks.episode import Trials
from aigym.tasks.rows import Row, check_start, grouped, in_order, rewards_of
from aigym.tasks.task import Task


class Walks(Trials):
    noun = "step"
    columns = ("step", "node", "reward")
    tells_lapses = False  # without bumps, every wrong move is wrong by the same two steps

    def legal(self, world: Any, state: Any) -> np.ndarray:
        return world.layout.successors[state["tile"]] != state["tile"]

    def read(self, task: Task, rows: Sequence[Row]) -> list[Block]:
        if task.world().settings.draw_colours:
            raise UsageError(f"{task.label} draws its colours, which a table of nodes cannot tell.")
        sessions = {label: in_order(own, "step") for label, own in grouped(rows, "session").items()}
        first = _first_node(task, list(sessions.values()))
        return [_walk(label, task, own, first) for label, own in sessions.items()]


def _first_node(task: Task, sessions: list[list[Row]]) -> int:
    """Whether nodes count from 0 or from 1: the reading under which every move is possible."""
    faults = [list(_faults(task, sessions, first)) for first in (0, 1)]
    if all(faults):
        row, reason = min(faults, key=len)[0]
        raise row.error("node", f"{reason} If the maze is not {task.label}, name it with --task.")
    if not any(faults):
        raise sessions[0][0].error(
            "node", "this subject visits too few nodes to show whether they count from 0 or from 1."
        )
    return faults.index([])


def _faults(task: Task, sessions: list[list[Row]], first: int) -> Iterator[tuple[Row, str]]:
    successors = task.world().layout.successors.tolist()
    for rows in sessions:
        before = None
        for row in rows:
            tile = row.whole("node") - first
            if not 0 <= tile < len(successors):
                last = len(successors) - 1 + first
                yield row, f"expected a node from {first} to {last}, but found {tile + first}."
                continue
            if before is not None and tile not in (before, *successors[before]):
                yield row, f"no move leads from node {before + first} to node {tile + first}."
            before = tile


def _walk(label: str, task: Task, rows: list[Row], first: int) -> Block:
    world = task.world()
    colours, successors = world.layout.colours.tolist(), world.layout.successors
    runs = itertools.groupby(rows, lambda row: row.whole("node") - first)
    tiles, visits = zip(*((tile, list(own)) for tile, own in runs), strict=True)
    if len(visits) < len(rows):
        reason = f"{len(rows) - len(visits)} rows of this session repeat the node before them."
        repeat = next(visit[1] for visit in visits if len(visit) > 1)
        repeat.warn("node", f"{reason} Each counts as part of that visit.")
    arrivals = [visit[0] for visit in visits]
    check_start(arrivals)
    paid = iter(rewards_of(rows[1:]))
    rewards = [max([next(paid) for _ in own], default=0) for own in (visits[0][1:], *visits[1:])]
    block_of = {id(row): name for name, own in grouped(rows, "block").items() for row in own}
    changes = [block_of[id(a)] != block_of[id(b)] for a, b in itertools.pairwise(arrivals)]
    # The environment signals new goals with the last step of the block before.
    signals = [int(change and world.settings.signal_blocks) for change in (*changes[1:], False)]
    steps = []
    for number, (before, tile) in enumerate(itertools.pairwise(tiles)):
        action = successors[before].tolist().index(tile)
        seen = {"colour": colours[tile], "new_block": signals[number]}
        steps.append(Step.showing(action, rewards[number + 1], **seen))
    start = Step.showing(world.actions, 0, colour=colours[tiles[0]], new_block=0).observation
    blocks, origins = 1 + sum(changes[1:]), np.array(tiles[:-1])
    lasting = task.with_settings(blocks=blocks, block_steps=math.ceil(len(steps) / blocks))
    allowed = successors[origins] != origins[:, None]
    return Block(label, lasting, start, steps, allowed, True, [r.times() for r in arrivals[1:]])
