import collections
import functools

import numpy as np
import pytest

import aigym
from aigym.envs.maze.layout import WELL_COLOURS
from aigym.envs.maze.loops import all_loops
from aigym.harness.job import Job
from aigym_agents.schemas.library import SchemaMixture
from aigym_agents.schemas.mix import MixAgent


def shown(mixture, loop, rounds=4):
    mixture.restart()
    for symbol in loop * rounds:
        mixture.advance(symbol)
    return mixture


@pytest.fixture(scope="module")
def job():
    return Job("shai-mix", "maze-open")


def test_every_loop_is_grown_once_from_nothing_and_then_reused():
    library, loops = collections.Counter(), [*all_loops(2, 6, 9), (0, 0, 1), (0,)]
    for loop in loops * 2:
        mixture = shown(SchemaMixture(library), loop, rounds=12)
        assert mixture.phase()[0] > 0.9
        mixture.consolidate()
        library = mixture.library
    assert library == dict.fromkeys(loops, 2)


def test_a_block_that_breaks_the_schema_files_it_and_starts_another():
    mixture = shown(shown(SchemaMixture(collections.Counter()), (0, 1, 2)), (0, 1, 0, 2))
    assert (mixture.library, mixture.settled()) == ({(0, 1, 2): 1}, (0, 1, 0, 2))


def test_a_known_schema_closes_the_loop_before_any_reward_has():
    known, naive = (SchemaMixture(collections.Counter(seen)) for seen in ({(0, 1, 2): 20}, {}))
    assert (
        shown(known, (0, 1, 2), 1).phase()[0] > 0.95 > 0.6 > shown(naive, (0, 1, 2), 1).phase()[0]
    )


def test_it_learns_which_colours_are_stable_and_only_true_loops_within_its_budget(job):
    assert job.counted_steps == 100_000
    assert job.entrant.knowledge == "tailored"
    stable = job.agent.recolouring.diagonal()
    assert stable[:WELL_COLOURS] == pytest.approx(1 / WELL_COLOURS, abs=0.05)
    assert stable[WELL_COLOURS:].min() > 0.99
    assert len(job.agent.library) > 30
    assert set(job.agent.library) <= set(all_loops(3, 6, 9))


def test_it_finds_its_place_and_the_loop_in_a_new_colouring(job):
    layout = job.task.world().layout
    # The training maze had colours of its own, so only the moves can name the tiles.
    origin = job.agent.map.coordinates
    tiles = np.searchsorted(layout.cells, origin @ [layout.side, 1])
    right = 0
    for seed in range(10):
        agents = []
        episode = job.play(seed, watch=lambda _, agent, kept=agents: kept.append(agent))
        last, loop = episode.states[-1], tuple(episode.world.loop(episode.states[-1]))
        assert tiles[agents[-1].place] == last["tile"]
        assert episode.agent_metrics["new_schemas"] <= (loop not in job.agent.library)
        right += agents[-1].pursuit.schemas.settled() == loop
    assert right >= 8


@pytest.mark.parametrize(
    "test", [{"sequence": "ABCAD"}, {"sequence": "AAB"}, {"signal_blocks": False, "blocks": 3}]
)
def test_it_copes_with_what_training_never_showed(test):
    task = aigym.get_task("abcd").with_settings(layout="small", block_steps=200)
    agent = functools.partial(MixAgent, walk_steps=1000, practice_blocks=10)
    assert aigym.evaluate(agent, task.with_test_settings(**test), episodes=5, seed=3).score > 0.7
