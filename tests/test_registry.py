"""Sweeps every registered task and agent."""

import math

import pytest

import aigym
from aigym.harness.job import Job
from aigym.registry import TASKS
from aigym.roster import AGENTS
from aigym.tasks.yardsticks import RandomAgent
from aigym.testing import check_agent
from aigym.testing.conformance import TASK_CHECKS

SHORT = {"abcd-repeat": {"blocks": 3}}
PAIRS = [
    (agent, task)
    for agent, entry in AGENTS.items()
    for task in {
        entry.factories[TASKS[task].world]: task for task in reversed(entry.tasks)
    }.values()
]


def short(task):
    return aigym.get_task(task).with_settings(**SHORT.get(task, {}))


@pytest.mark.parametrize("task", TASKS)
def test_yardsticks_come_in_order(task):
    result = aigym.evaluate("reference", short(task), episodes=12, seed=0)
    assert result.random_returns.mean() < result.returns.mean() < result.oracle_returns.mean()
    assert result.metrics
    assert all(map(math.isfinite, result.metrics.values()))


@pytest.mark.parametrize("task", TASKS)
def test_no_agent_but_the_oracle_is_attached(task):
    class Spy(RandomAgent):
        def attach(self, env):
            pytest.fail("the environment leaked")

    assert len(Job(Spy, short(task)).play(0).rewards)


@pytest.mark.parametrize(("agent", "task"), PAIRS + [("reference", task) for task in TASKS])
def test_built_in_agents_keep_to_the_protocol(agent, task):
    assert check_agent(agent, short(task)) is None  # a breach raises


@pytest.mark.parametrize("task", TASKS)
def test_each_task_keeps_its_promises(task):
    assert [check(short(task)) for check in TASK_CHECKS] == [None] * len(TASK_CHECKS)
