"""The shipped results must be sound and current. `aigym leaderboard refresh` regenerates them."""

import os
from pathlib import Path

import pytest

from aigym.harness import storage
from aigym.harness.job import Job
from aigym.registry import TASKS
from aigym.roster import AGENTS, YARDSTICKS
from aigym_leaderboard import stored
from aigym_leaderboard.ranking import is_official, rank

CHECKOUT = stored.Checkout(Path(__file__).parents[2])
BUILT_IN = [(task, agent) for agent in YARDSTICKS for task in TASKS]
BUILT_IN += [(task, agent) for agent, entry in AGENTS.items() for task in entry.tasks]


def sample():
    """`reference` on every task, and each other agent on one, which rotates among them."""
    if os.environ.get("AIGYM_RERUN_ALL"):
        return BUILT_IN
    tasks = {agent: entry.tasks for agent, entry in AGENTS.items()}
    rotated = [(own[place % len(own)], agent) for place, (agent, own) in enumerate(tasks.items())]
    return [(task, "reference") for task in TASKS] + rotated


@pytest.fixture(scope="module")
def files():
    results, refusals = storage.load_all(CHECKOUT.results)
    assert refusals == []
    return results


@pytest.fixture(scope="module")
def results(files):
    return {(result.task, result.agent): result for result in files.values()}


def test_every_file_is_official_and_in_its_place(files):
    assert files
    assert [path for path, result in files.items() if not is_official(result)] == []
    assert [path for path, result in files.items() if path != CHECKOUT.path_of(result)] == []


def test_every_task_has_one_board(results):
    assert sorted(board.task for board in rank(results.values()).boards) == sorted(TASKS)


def test_every_built_in_agent_has_a_result_on_every_task_that_it_fits(results):
    assert [pair for pair in BUILT_IN if pair not in results] == []


def test_every_task_has_an_animation():
    filmed = [path.parent.name for path in CHECKOUT.animations.glob("*/*.gif")]
    assert sorted(filmed) == sorted(name for name, entry in TASKS.items() if entry.env_id)


def test_the_readme_is_current(files):
    leaderboard, front = rank(files.values()), CHECKOUT.front_page.read_text("utf-8")
    assert CHECKOUT.readme.read_text("utf-8") == stored.readme(leaderboard)
    assert "Best general agent, any budget" in front
    assert stored.with_headline(front, leaderboard) == front


@pytest.mark.parametrize(("task", "agent"), sample())
def test_a_sample_plays_to_the_same_returns(results, task, agent):
    result = results[task, agent]
    episodes = 1 if result.lengths.mean() > 5000 else 3
    run = len(result.returns) - 1
    players = [(Job(agent, task, run), result.returns[run])]
    if agent == "reference":
        players += [(Job("random", task), result.random_returns)]
        players += [(Job("oracle", task), result.oracle_returns)]
    for job, returns in players:
        again = [job.play(seed).rewards.sum() for seed in result.seeds[:episodes]]
        assert again == pytest.approx(returns[:episodes].tolist())
