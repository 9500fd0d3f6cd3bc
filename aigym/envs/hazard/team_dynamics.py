"""What the team game adds to the solo step: seats, priority, collisions and shared cues."""

import numpy as np

from aigym.envs.core.grid import COLUMN_STEP, ROW_STEP, STAY
from aigym.envs.core.kernels import begin, conclude, world_kernel
from aigym.envs.core.stream import below, bits, mix, shuffle
from aigym.envs.core.world import RUNNING
from aigym.envs.hazard.dynamics import NOWHERE, arrive, destination, enter, fit_sensor, observe
from aigym.envs.hazard.maps import FLOOR, HAZARD
from aigym.jit import Record, jitable

_START_PICKS = 200


@jitable
def _draw_start(stream: Record, rules: Record, players: np.ndarray, player: int) -> int:
    """An unused floor cell with no hazard beside it or, failing that, the first player's start."""
    size, tiles = rules.size, players[0].tiles
    for _ in range(_START_PICKS):
        cell = below(stream, size * size)
        fits = tiles[cell] == FLOOR
        for move in range(STAY):
            row, column = cell // size + ROW_STEP[move], cell % size + COLUMN_STEP[move]
            if 0 <= row < size and 0 <= column < size:
                fits &= tiles[row * size + column] != HAZARD
        for earlier in range(player):
            fits &= players[earlier].start != cell
        if fits:
            return cell
    return players[0].start


@jitable
def _report(players: np.ndarray, present: np.ndarray, reports: np.ndarray) -> None:
    """Tells each player of the others, in the order of their numbers."""
    for player in range(len(players)):
        report = reports[player]
        for slot in range(len(players) - 1):
            number = slot + (slot >= player)
            other, here = players[number], present[number]
            report.other_cells[slot] = other.cell if here else NOWHERE
            report.other_hits[slot] = other.hit_cell if here else NOWHERE
            for row in range(len(other.cues)):
                for column in range(len(other.cues)):
                    report.other_cues[slot, row, column] = other.cues[row, column] * here


@world_kernel
def seat(
    players: np.ndarray,
    shared: np.ndarray,
    table: np.ndarray,
    reports: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Brings the others into the world of the first player, which has just had a solo reset.

    They take `starts` in turn or, if it is empty, draw their own. `table` is the game's stream.
    """
    rules, stream, first = shared[0], table[0], players[0]
    stream.rng = mix(first.problem.rng ^ first.rng)
    for player in range(1, len(players)):
        state = players[player]
        state.rng, state.problem.rng = bits(stream), bits(stream)
        for cell in range(len(state.tiles)):
            state.tiles[cell] = first.tiles[cell]
        fit_sensor(state, first.cue_chances[HAZARD], first.cue_chances[FLOOR])
        if len(starts):
            start = starts[player % len(starts)]
        else:
            start = _draw_start(stream, rules, players, player)
        begin(state, rules)
        enter(state, rules, start)
        observe(state, rules)
    _report(players, np.ones(len(players), np.bool_), reports)


@jitable
def resolve_collisions(
    cells: np.ndarray, targets: np.ndarray, starts: np.ndarray, order: np.ndarray
) -> None:
    """Sends blocked players' `targets` back to their `cells`. Only those in `order` take part."""
    for one in order:
        for other in order:
            if targets[one] == cells[other] and targets[other] == cells[one]:
                targets[one], targets[other] = cells[one], cells[other]
    settled = False
    while not settled:
        settled = True
        for rank in range(len(order)):
            one = order[rank]
            contested = roomy = False
            for other_rank in range(len(order)):
                other = order[other_rank]
                if other != one and targets[other] == targets[one]:
                    contested |= other_rank < rank or targets[other] == cells[other]
            for start in starts:
                roomy |= start == targets[one]
            if contested and not roomy and targets[one] != cells[one]:
                targets[one], settled = cells[one], False


@world_kernel
def step_team(
    players: np.ndarray,
    shared: np.ndarray,
    table: np.ndarray,
    reports: np.ndarray,
    actions: np.ndarray,
    solid: bool,
    rewards: np.ndarray,
) -> None:
    """Steps those still playing. The others' actions are ignored, and their rewards are 0."""
    rules, count = shared[0], len(players)
    cells, targets = np.empty(count, np.int64), np.empty(count, np.int64)
    starts, order = np.empty(count, np.int64), np.empty(count, np.int64)
    present = np.empty(count, np.bool_)
    playing = 0
    for player in range(count):
        state = players[player]
        cells[player], starts[player], rewards[player] = state.cell, state.start, 0.0
        present[player] = state.status == RUNNING
        if present[player]:
            state.steps += 1
            targets[player] = destination(state, rules, actions[player])
            order[playing] = player
            playing += 1
    order = order[:playing]
    shuffle(table[0], order)
    if solid:
        resolve_collisions(cells, targets, starts, order)
    for rank in range(playing):
        player = order[rank]
        state, first_there = players[player], True
        for earlier in range(rank):
            first_there &= targets[order[earlier]] != targets[player]
        rewards[player], stranded = arrive(state, rules, targets[player], first_there)
        conclude(state, rules, actions[player], rewards[player], stranded)
        observe(state, rules)
    _report(players, present, reports)
