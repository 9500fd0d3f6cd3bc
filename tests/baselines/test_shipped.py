import dataclasses

import numpy as np
import pytest

import aigym
from aigym.harness.job import Job
from aigym.roster import AGENTS
from aigym.suites import CORE, OPEN
from aigym_baselines.catalogue import BASELINES, tuned_settings
from aigym_baselines.curves import learning_curve
from aigym_baselines.shipped import Shipped, Trained
from aigym_baselines.storage import SHIPPED, RunFiles

TRAINED_ON = *CORE.tasks, *OPEN.tasks
PAIRS = [(agent, task) for agent in BASELINES for task in AGENTS[agent].tasks if task in TRAINED_ON]


def test_the_roster_and_the_weights_agree():
    assert sorted(name for name, entry in AGENTS.items() if entry.family == "rl") == BASELINES
    assert sorted(PAIRS) == sorted(path.parts[-2:] for path in SHIPPED.glob("*/*"))


@pytest.mark.parametrize(("agent", "task"), PAIRS)
def test_each_run_had_the_tuned_settings_and_its_whole_budget(agent, task):
    folder = SHIPPED / agent / task
    runs, settings = Trained(folder).runs, tuned_settings(agent, task, {})
    assert len(list(folder.iterdir())) == 2 * runs
    assert runs == (1 if agent == "rl2-large" else 3)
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
        # A point takes 30 episodes, which can be much of a small budget.
        unplotted = max(0.1 * record.steps, 2 * (30 + settings.lanes) * built.briefing.horizon)
        assert record.steps - unplotted < steps[-1] <= record.steps


@pytest.mark.parametrize("task", TRAINED_ON)
def test_the_small_budget_is_never_passed(task):
    for agent in ("ppo-100k", "rl2-100k"):
        assert {Job(agent, task, run).declared_steps for run in range(3)} == {100_000}


@pytest.mark.parametrize(
    ("agent", "task", "knowledge"),
    [
        ("ppo", "abcd", "general"),
        ("ppo", "geocaching", "tailored"),
        ("ppo", "geocaching-open", "general"),
        ("ppo-general", "hazard", "general"),
        ("q-learning", "rooms", "tailored"),
        ("rl2", "rule", "tailored"),
        ("rl2", "hazard-transfer", "informed"),
        ("route-rule", "hazard", "informed"),
        ("shai-k", "abcd", "tailored"),
    ],
)
def test_every_aid_is_labelled(agent, task, knowledge):
    assert Job(agent, task).entrant.knowledge == knowledge


@pytest.mark.parametrize(
    ("task", "weights"),
    [
        ("abcd,layout_seed=3", "abcd"),
        ("abcb,sequence=ABCD", "abcd"),
        ("hazard-hard", "hazard"),
        ("hazard,level=hard", "hazard"),
        ("hazard,draw_sensor=true,inversion=0.5", "hazard-open"),
        ("maze-transfer", "abcd"),
    ],
)
def test_one_rule_picks_the_weights_and_the_result_names_them(task, weights):
    assert Shipped("ppo").folder_for(aigym.get_task(task)).name == weights
    result = aigym.evaluate("ppo", task, episodes=2, seed=1)
    assert result.trained_on == weights
    assert f"trained on {weights}," in repr(result)


def test_weights_that_cannot_read_a_task_are_refused():
    with pytest.raises(aigym.UsageError, match="trained on abcd, with other observations"):
        aigym.evaluate("ppo", "abcd,layout=small")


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


@pytest.mark.parametrize(("agent", "task"), [("dqn", "rule"), ("rl2", "hazard-team")])
def test_an_episode_does_not_depend_on_its_batch(agent, task):
    job = Job(agent, task)
    together = [episode.actions.tolist() for episode in job.episodes(range(4))]
    assert together == [job.play(seed).actions.tolist() for seed in range(4)]
