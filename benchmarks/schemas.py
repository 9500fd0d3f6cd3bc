"""Learning a map from colours."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

from aigym.envs.maze.layout import build_layout
from aigym_agents.clones import learn_map
from aigym_agents.papers.schemas.truth import tiles_of
from benchmarks.timing import Comparison

STEPS = 50_000


def seconds_to_learn(wells: int, colouring: int) -> float:
    layout = build_layout("wells", wells, colouring)
    actions, tiles = np.random.default_rng(colouring).integers(4, size=STEPS), [0]
    for action in actions:
        tiles.append(layout.successors[tiles[-1], action])
    started = time.process_time()
    graph = learn_map(layout.colours[tiles], actions)
    seconds = time.process_time() - started
    if tiles_of(graph, layout) is None:
        raise RuntimeError(f"The map of {wells} wells in colouring {colouring} came out wrong.")
    return seconds


def comparisons() -> Iterator[Comparison]:
    seconds_to_learn(4, 0)  # compiles
    for wells, colourings, target in ((9, 9, 10), (16, 3, None)):
        tiles = len(build_layout("wells", wells, 0).cells)
        yield Comparison(
            f"learn_map, {tiles} tiles from {STEPS:,} steps (median of {colourings} colourings)",
            statistics.median(seconds_to_learn(wells, seed) for seed in range(colourings)),
            target_seconds=target,
        )
