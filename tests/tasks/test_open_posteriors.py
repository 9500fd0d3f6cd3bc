"""Each reference's beliefs against a plain enumeration of the hidden problems."""

import itertools
import math

import numpy as np
import pytest

import aigym
from aigym.envs.rooms.settings import KIND_OF_ROOM, START
from aigym.harness.job import Job
from aigym.tasks.hazard.model import hazard_model


def played(name, seed=0, **settings):
    """The episode, and the reference's beliefs after the reset and after each step."""
    beliefs = []
    job = Job("reference", aigym.get_task(name).with_settings(**settings))
    episode = job.play(seed, watch=lambda env, agent: beliefs.append(agent.beliefs()))
    return episode, beliefs


def shares(weights):
    return pytest.approx(np.ravel(weights) / np.sum(weights), abs=1e-12)


def fits(loop, goals, wells, rewards):
    """Whether a block's steps would have paid as they did."""
    phase = 0
    for well, reward in zip(wells, rewards, strict=True):
        if (well == goals[loop[phase % len(loop)]]) != reward:
            return False
        phase += int(reward)
    return True


@pytest.mark.parametrize(("seed", "steps"), [(0, 2), (1, 5), (2, 14), (3, 22), (4, 30)])
def test_maze(seed, steps):
    episode, (*_, beliefs) = played("maze-open", seed, wells=4, blocks=2, block_steps=steps)
    layout, loops = episode.world.layout, episode.world.settings.loops
    well_at = {tile: well for well, tile in enumerate(layout.centres)}
    joint = np.zeros((layout.side**2, len(loops)))
    for start in range(len(layout.cells)):
        path = list(
            itertools.accumulate(
                episode.actions, lambda *move: layout.successors[move], initial=start
            )
        )
        weight = 1.0
        for tile, colour in set(zip(path, episode.states["colour"], strict=True)):
            drawn = layout.colours[tile] < 3
            weight *= (colour < 3) / 3 if drawn else colour == layout.colours[tile]
        if len(set(zip(path, episode.states["colour"], strict=True))) > len(set(path)):
            continue
        wells = np.reshape([well_at.get(tile, -1) for tile in path[1:]], (2, -1))
        for number, loop in enumerate(loops if weight else ()):
            tasks = list(itertools.permutations(range(4), max(loop) + 1))
            joint[layout.cells[path[-1]], number] += weight * math.prod(
                np.mean([fits(loop, goals, *block) for goals in tasks])
                for block in zip(wells.tolist(), episode.rewards.reshape(2, -1), strict=True)
            )
    assert beliefs["loop"] == shares(joint.sum(axis=0))
    assert beliefs["place"].filled(0).ravel() == shares(joint.sum(axis=1))


@pytest.mark.parametrize("seed", range(3))
def test_rooms(seed):
    episode, (*_, beliefs) = played("rooms-open", seed, visits=4)
    kinds = np.take(KIND_OF_ROOM, episode.states["room"])
    met, moves = sorted(set(kinds)), episode.states["landed"][1:]
    concept, pays, total = np.zeros(16), np.zeros(16), 0.0
    for count in (2, 3, 4):
        for cells in itertools.combinations(set(range(16)) - {START}, count):
            worlds = np.array(list(itertools.product(cells, repeat=len(met))))
            due = worlds[:, np.searchsorted(met, kinds)]
            due = due[((due[:, :-1] == moves) == episode.rewards).all(axis=1)]
            weight = 1 / math.comb(15, count) / len(worlds)
            concept[list(cells)] += weight * len(due)
            pays += weight * np.bincount(due[:, -1], minlength=16)
            total += weight * len(due)
    assert beliefs["concept"].ravel() == pytest.approx(concept / total)
    assert beliefs["reward cell"].ravel() == shares(pays)


@pytest.mark.parametrize("reveals", [1, 2, 3])
def test_rule(reveals):
    trials, change, noise = 3, 0.2, 0.1
    episode, beliefs = played("rule-open", reveals=reveals, change=change)
    rules = list(itertools.product(range(3), repeat=4))
    likelihoods = []
    for first in range(0, trials * (reveals + 1), reveals + 1):
        *looks, answer = episode.actions[first : first + reveals + 1]
        true, paid = episode.states["images"][first], episode.rewards[first + reveals]
        possible = [
            images
            for images in itertools.product(range(3), repeat=3)
            if all(images[slot] == true[slot] for slot in looks)
        ]
        right = [[i[rule[1 + i[rule[0]]]] == answer - 3 for i in possible] for rule in rules]
        likelihoods.append(np.where(np.equal(right, paid), 1 - noise, noise).mean(axis=1))
    move = (1 - change) * np.eye(81) + change / 81
    one, two, three = likelihoods
    paths = np.einsum("a,ab,b,bc,c->abc", one, move, two, move, three)
    joint = (paths.sum(axis=(0, 1)) @ move).reshape(3, 3, 3, 3)
    believed = beliefs[trials * (reveals + 1)]
    assert believed["cue"] == shares(joint.sum(axis=(1, 2, 3)))
    assert believed["rule"][2] == shares(joint.sum(axis=(0, 1, 2)))


@pytest.mark.parametrize("radius", [1, 3])
def test_geocaching(radius):
    episode, (*_, beliefs) = played("geocaching-open", radius=radius, offsets=2, steps=60)
    states, finds = episode.states, np.flatnonzero(episode.rewards) + 1
    assert len(finds)
    offsets = list(itertools.product(range(-radius, radius + 1), repeat=2))
    hints = [10 * row + column for row in range(2, 8) for column in range(2, 8)]
    draws = np.zeros((len(offsets), 100, 100))  # by offset, hint and cache
    for (number, (down, right)), hint in itertools.product(enumerate(offsets), hints):
        if 0 <= hint // 10 + down < 10 and 0 <= hint % 10 + right < 10:
            draws[number, hint, hint + 10 * down + right] = 1
    usual, cache, anywhere = np.zeros(len(offsets)), np.zeros(100), draws.mean(axis=0)
    for pair in map(list, itertools.combinations(range(len(offsets)), 2)):
        joint, weight = 0.9 * draws[pair].mean(axis=0) + 0.1 * anywhere, 1.0
        for first, last in zip([0, *finds], [*finds, None], strict=True):
            kept = joint.sum() - joint[:, states["cell"][first]].sum()
            caches = weight * joint[states["hint"][first]] / kept
            caches[states["cell"][first:last]] = 0
            weight = caches.sum() if last is None else caches[states["cell"][last]]
        usual[pair] += weight
        cache += caches
    assert beliefs["usual offset"].ravel() / 2 == shares(usual)
    assert beliefs["cache"].ravel() == shares(cache)


@pytest.mark.parametrize("seed", range(3))
def test_hazard(seed):
    world = "S.X.\n..#.\n.X..\n...C"
    episode, beliefs = played("hazard-open", seed, map=world, steps=8)
    states, model = episode.states, hazard_model(episode.world)
    known = dict.fromkeys([6, 15, *states["cell"], *states["goal"]], 0)
    known |= dict.fromkeys(states["hit_cell"][states["hit"] > 0], 1)
    options = [[known[cell]] if cell in known else [0, 1] for cell in range(16)]
    maps, sensors = np.array(list(itertools.product(*options))), model.sensors
    joint = np.tile(np.where(maps, 2 / 15, 13 / 15).prod(axis=1), (len(sensors), 1))
    for state, (down, right) in itertools.product(states, np.ndindex(3, 3)):
        row, column = state["cell"] // 4 + down - 1, state["cell"] % 4 + right - 1
        if 0 <= row < 4 and 0 <= column < 4 and (row, column) != (1, 2):
            cue = np.array(sensors)[:, 1 - maps[:, 4 * row + column]]
            joint *= cue if state["cues"][down, right] else 1 - cue
    assert beliefs[-1]["sensor"] == shares(joint.sum(axis=1))
    hazard = joint.sum(axis=0) @ maps / joint.sum()
    assert beliefs[-1]["hazard"].filled(0).ravel() == pytest.approx(hazard)
