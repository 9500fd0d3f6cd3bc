import dataclasses

import numpy as np
import pytest

import aigym
from aigym.errors import load
from aigym.harness.job import Job
from aigym.registry import AGENTS
from aigym_baselines.curves import learning_curve
from aigym_baselines.settings import SETTINGS, tuned_settings
from aigym_baselines.storage import SHIPPED, RunFiles, shipped_folder

PAIRS = [(agent, task) for agent in SETTINGS if agent in AGENTS for task in AGENTS[agent].factories]
SOLO = [(agent, task) for agent, task in PAIRS if task != "hazard-team"]


@pytest.mark.parametrize(("agent", "task"), SOLO)
def test_each_run_had_the_tuned_settings_and_its_whole_budget(agent, task):
    runs, folder = load(AGENTS[agent].factories[task]).runs, shipped_folder(task, agent)
    assert len(list(folder.iterdir())) == 2 * runs
    settings = tuned_settings(agent, task, {})
    for run in range(runs):
        record = RunFiles(folder, run).load_record()
        assert (record.agent, record.task, record.run) == (agent, task, run)
        assert record.settings == dataclasses.asdict(settings)
        assert settings.steps <= record.steps < 1.01 * settings.steps
        built = Job(agent, task, run)
        assert (built.counted_steps, built.declared_steps) == (0, record.steps)
        assert built.agent.learning_curve == learning_curve(task, agent, run)
        steps = [steps for steps, _ in record.curve]
        assert np.all(np.diff([0, *steps]) > 0)
        assert 0.9 * record.steps < steps[-1] <= record.steps


def test_the_weights_are_small():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*.*")) < 25e6


@pytest.mark.parametrize(
    ("agent", "task", "least"),
    [
        ("rl2", "abcd", 24),
        ("rl2", "rule", 16),
        ("rl2", "rooms", 60),
        ("rl2", "hazard", 0),
        ("rl2-large", "abcd", 46),
        ("rl2-large", "rule", 28.2),
    ],
)
def test_rl2_has_learned(agent, task, least):
    assert aigym.evaluate(agent, task, episodes=20, seed=1).returns.mean() > least
