import functools
import re

import numpy as np
import pytest

import aigym
from aigym.envs.rule.settings import FORMS
from aigym.harness.job import Job
from aigym.tasks.seeds import evaluation_seeds
from aigym_agents.papers.structure.relabelling import RELABELLINGS, Relabelled
from aigym_agents.structure import rooms, rule


def mean_return(agent, task, episodes):
    job = Job(agent, task)
    return np.mean([job.play(seed).rewards.sum() for seed in evaluation_seeds(episodes, seed=1)])


@pytest.mark.parametrize(
    ("agent", "task", "episodes", "low", "high"),
    [
        ("aif", "rule", 80, 0.31 * 32, 0.36 * 32),
        ("aif-pl", "rule", 80, 0.78 * 32, 0.85 * 32),
        ("aif-bmr", "rule", 80, 0.85 * 32, 29.5),
        ("aif-bma", "rule", 80, 0.89 * 32, 29.5),  # the ideal observer's mean is 29
        ("aif-bmr", "rooms", 20, 170, 220),
        ("aif-bma", "rooms", 50, 193, 215),
        ("aif-pl", "geocaching", 60, 5.9, 7.5),
    ],
)
def test_agents_reach_their_marks(agent, task, episodes, low, high):
    assert low <= mean_return(agent, task, episodes) <= high


def values_on_replay(factory, task, steps=100):
    """Action values as a random player's choices are replayed, with no call to `act`."""
    job, rng = Job(factory, task), np.random.default_rng(0)
    agent, _ = job.fresh_agent(0)
    agent.reset(job.env.reset(seed=0)[0], None)
    values = []
    for _ in range(steps):
        values.append(agent.action_values())
        action = rng.choice(len(values[-1])) if rng.random() < 0.5 else rng.choice(3)
        observation, reward, done, _, _ = job.env.step(action)
        agent.observe(action, observation, reward)
        if done:
            break
    return np.array(values)


def changes_when_relabelled(factory, subject):
    task, labels = RELABELLINGS[subject]
    renamed = functools.partial(Relabelled, factory, labels)
    return abs(values_on_replay(factory, task) - values_on_replay(renamed, task)).max() > 1e-8


@pytest.mark.parametrize("name", ["AIF", "AIF_PL", "AIF_BMR", "AIF_BMA"])
@pytest.mark.parametrize("subject", RELABELLINGS)
def test_labels_mean_nothing_to_the_benchmarks_agents(name, subject):
    assert not changes_when_relabelled(
        getattr(rooms if subject == "colours" else rule, name), subject
    )


def test_labels_do_matter_to_the_thesis_agent():
    thesis = functools.partial(rule.AIF_BMR, **rule.FORMS["simulation"])
    assert changes_when_relabelled(thesis, "images")


@pytest.mark.parametrize("settings", [{}, rule.FORMS["experiment-1"]])
def test_any_choices_can_be_replayed(settings):
    task = aigym.get_task("rule").with_settings(**FORMS["experiment-1"])
    values = values_on_replay(functools.partial(rule.AIF_BMR, **settings), task, steps=600)
    assert values.shape[1] == 6
    assert np.isfinite(values).all()


def test_each_block_starts_afresh_and_its_rule_is_read_out():
    task = aigym.get_task("rule").with_settings(**FORMS["experiment-1"])
    openings, adoptions = [], []

    def watch(_, agent):
        adoptions[:] = agent.adoptions
        if agent.trial == agent.engine.time == 0:
            assert not agent.adopted
            openings.append(agent.action_values().tolist())

    Job("aif-bmr", task).play(0, watch=watch)
    assert openings == openings[:1] * 3
    assert [(found.block, found.hypothesis) for found in adoptions] == list(
        enumerate(["LCR", "RLC", "RCL"])
    )


def test_a_second_look_is_not_counted():
    job = Job("aif-pl", "rule")
    agent, rng = job.fresh_agent(0)
    agent.reset(job.env.reset(seed=0)[0], rng)
    before = agent.engine.counts("A", 0)[:3].sum()
    for action in (0, 0, 0, 0):  # the fourth forfeits the trial
        agent.observe(action, *job.env.step(action)[:2])
    assert agent.trial == 1
    assert agent.engine.counts("A", 0)[:3].sum() == pytest.approx(before + 1)


def test_a_utility_for_being_right_shortens_trials():
    eager = functools.partial(rule.AIF_BMA, reward=rule.FITTING_REWARD)
    assert len(Job(eager, "rule").play(0).actions) < len(Job("aif-bma", "rule").play(0).actions)


def test_the_reproduction_runs(cli, tmp_path):
    status, out, _ = cli("reproduce", "structure-learning", "--quick")
    assert status == 0
    assert "Figures and tables" in out
    [page] = tmp_path.glob("*/*/README.md")
    row = re.search(r"with structure learning.*87\.6% \| ([\d.]+) ±", page.read_text("utf-8"))
    assert 70 < float(row[1]) < 100  # as measured, beside the published figure
    assert (
        page.read_text(encoding="utf-8").count(".png") == len(list(page.parent.glob("*.png"))) > 5
    )


def test_the_rooms_agent_names_the_cells_that_it_has_settled_on():
    adopted = []
    job = Job("aif-bmr", "rooms")
    episode = job.play(0, watch=lambda _, agent: adopted.append(agent.adopted))
    truth = {f"colour {c}: cell {cell}" for c, cell in enumerate(episode.states["reward_cells"][0])}
    assert len(adopted[-1]) > 8
    assert set(adopted[-1]) <= truth
