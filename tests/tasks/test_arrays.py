"""The generative models that the thesis' tasks offer to informed agents."""

import numpy as np
import pytest

import aigym
from aigym.harness.job import Job
from aigym_agents.engine import Engine, Model


def offered(task):
    return Job("reference", task).briefing.model


@pytest.mark.parametrize("task", ["geocaching", "rooms", "rule"])
def test_the_arrays_allow_whatever_the_world_does(task):
    job, rng = Job("reference", task), np.random.default_rng(0)
    model = job.briefing.model
    assert all(type(x) is np.ndarray for x in (*model.A, *model.B, *model.C, *model.D, *model.pA))
    assert len(model.actions) == job.env.action_space.n
    for counts, array in zip(model.pA, model.A, strict=True):
        assert counts / counts.sum(axis=0) == pytest.approx(array)
    engine = Engine(Model.from_arrays(model))
    for seed in range(30):
        observation, _ = job.env.reset(seed=seed)
        engine.start([observation["cell"], 0] if task == "geocaching" else None)
        for action in rng.integers(len(model.actions), size=3):
            observation, *_ = job.env.step(action)
            engine.observe(action, [observation[key] for key in model.modalities])
            assert engine.log_evidence > -np.inf
            if observation.get("feedback"):
                break


@pytest.mark.parametrize(
    ("task", "hidden"), [("rule", {"rule": "RCL"}), ("rooms", {"reward_cells": "thesis"})]
)
def test_the_arrays_say_nothing_of_the_hidden_problem(task, hidden):
    drawn, fixed = offered(task), offered(aigym.get_task(task).with_settings(**hidden))
    for name in ("A", "B", "C", "D", "pA"):
        assert all(map(np.array_equal, getattr(drawn, name), getattr(fixed, name)))


def test_a_hint_allows_finds_only_in_its_window():
    model = offered("geocaching")
    counts, utilities = model.hinted(44)
    window = model.settings.window(44).tolist()
    assert np.flatnonzero(counts[1]).tolist() == np.flatnonzero(utilities == 0).tolist() == window


def test_a_task_without_arrays_is_refused():
    with pytest.raises(aigym.UsageError, match="offers no A, B, C and D"):
        Model.from_arrays(offered("abcd"))
