import numpy as np
import pytest

import aigym
from aigym.harness.job import Job
from aigym.tasks.maze.metrics import blocks_of, maze_metrics


@pytest.mark.parametrize("task", ["abcd", "abcb"])
def test_the_oracle_takes_only_shortest_paths(task):
    job = Job("oracle", task)
    for seed in range(5):
        metrics = maze_metrics(job.play(seed))
        assert metrics["path_ratio"] == metrics["zero_shot"] == 1
        assert metrics["late_rate"] == pytest.approx(1, abs=0.1)


def test_metrics_of_a_known_loop():
    job = Job("oracle", aigym.get_task("abcd").with_settings(block_steps=320))
    start = job.env.unwrapped.world.layout.centres[3]
    episode = job.play(0, options={"goals": [0, 1, 4, 3], "start": start})
    (block,) = blocks_of(episode)
    assert block.optimal_rate == 1 / 4
    assert block.trials.tolist() == [16] * 20
    assert maze_metrics(episode)["steps_per_trial"] == 16


def test_the_reference_scores_as_it_should():
    result = aigym.evaluate("reference", "abcd", episodes=40, seed=0)
    assert 0.88 < result.score < 0.95
    assert result.metrics["zero_shot"] == 1


def test_the_reference_gains_from_a_pool():
    pooled = aigym.get_task("abcd-repeat").with_settings(block_steps=150, task_pool=3)
    rates = [
        np.mean([maze_metrics(Job("reference", task).play(seed))["early_rate"] for seed in (0, 1)])
        for task in (pooled, pooled.with_settings(task_pool=None))
    ]
    assert rates[0] > rates[1] + 0.1


@pytest.mark.parametrize(
    "settings",
    [{"layout": "small"}, {"sequence": "AABC"}, {"blocks": 2, "signal_blocks": False}],
)
def test_the_reference_copes_with_other_mazes(settings):
    task = aigym.get_task("abcd").with_settings(**settings)
    assert aigym.evaluate("reference", task, episodes=5, seed=0).score > 0.8
