"""What the harness adds to a step, and what each agent's step costs inside it."""

import functools
from collections.abc import Iterator

import numpy as np

from aigym.harness.job import Job
from aigym.harness.run import play_run
from aigym.roster import AGENTS
from aigym.suites import CORE, OPEN
from benchmarks.timing import Comparison, seconds_per_call

SEEDS = range(10)


def bare_loop(job: Job, rng: np.random.Generator) -> None:
    """The loop that a user would write without the harness."""
    env, agent = job.env, job.agent
    for seed in SEEDS:
        agent.reset(env.reset(seed=seed)[0], rng)
        terminated = truncated = False
        while not (terminated or truncated):
            action = agent.act()
            observation, reward, terminated, truncated, _ = env.step(action)
            agent.observe(action, observation, reward)


def overhead(task: str) -> Comparison:
    job = Job("random", task)
    steps = play_run(job, SEEDS).steps
    bare = functools.partial(bare_loop, Job("random", task), np.random.default_rng(0))
    with_harness, without = seconds_per_call(functools.partial(play_run, job, SEEDS), bare)
    subject = f"{task}: the harness adds, a step, metrics included"
    return Comparison(subject, (with_harness - without) / steps, target_seconds=5e-6)


def agent_step(agent: str, task: str) -> Comparison:
    job = Job(agent, task)
    seeds = range(job.at_once)  # as `evaluate` plays them
    (seconds,) = seconds_per_call(lambda: list(job.episodes(seeds)))
    steps = sum(len(episode.rewards) for episode in job.episodes(seeds))
    return Comparison(f"{agent} on {task}: step", seconds).per(steps)


def comparisons() -> Iterator[Comparison]:
    yield from map(overhead, CORE.tasks)
    for task in (*CORE.tasks, *OPEN.tasks):
        yield agent_step("reference", task)
    for agent, entry in AGENTS.items():
        yield agent_step(agent, entry.tasks[0])
