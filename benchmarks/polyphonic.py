"""The polyphonic planner against enumeration, its cost by world size, and the team's step."""

import functools
import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from aigym.harness.job import Job
from aigym.jit import compiled
from aigym.tasks.lookup import get_task
from aigym_agents.polyphonic.agent import POLYPHONIC
from aigym_agents.polyphonic.planning import (
    ACTIONS,
    arrival_cost,
    move_cost,
    predicted_battery,
    voice_posteriors,
)
from benchmarks.environments import BATCH, MINIGRID, stepper
from benchmarks.timing import Call, Comparison, compare, seconds_per_call

STEPS = 150
SIZES = (12, 24, 48)


@compiled
def enumerated(
    cells: np.ndarray,
    shared: np.ndarray,
    voices: np.ndarray,
    cell: int,
    battery: int,
    previous: int,
) -> np.ndarray:
    """The paper's method at its best: compiled, in constant memory, sharing policies' prefixes."""
    rules, horizon = shared[0], shared[0].horizon
    posteriors = np.zeros((len(voices), ACTIONS))
    places, batteries = np.full(horizon + 1, cell), np.full(horizon + 1, battery)
    costs = np.zeros(horizon + 1)
    for number, voice in enumerate(voices):
        policy, depth, least = np.full(horizon, -1), 0, np.inf
        while depth >= 0:
            policy[depth] += 1
            if policy[depth] == ACTIONS:
                policy[depth] = -1
                depth -= 1
                continue
            ahead = cells[places[depth]].successors[policy[depth]]
            left = predicted_battery(rules, cells[ahead], batteries[depth])
            cost = costs[depth] + arrival_cost(voice, rules, cells[ahead], left)
            cost += move_cost(voice, cells, places[depth], ahead, -1 if depth else previous)
            if depth + 1 < horizon:
                depth += 1
                places[depth], batteries[depth], costs[depth] = ahead, left, cost
                continue
            if cost < least:
                posteriors[number] *= math.exp(rules.precision * (cost - least))
                least = cost
            posteriors[number, policy[0]] += math.exp(rules.precision * (least - cost))
        posteriors[number] /= posteriors[number].sum()
    return posteriors


def planning(horizon: int, target: float | None) -> Comparison:
    """From beside a charger on a low battery, where the recursion has the most states."""
    job = Job(functools.partial(POLYPHONIC, horizon=horizon), "hazard")
    agent, rng = job.fresh_agent(0)
    agent.reset(job.env.reset(seed=0)[0], rng)
    beside = int(np.flatnonzero(agent.cells["charger_steps"] == 1)[0])
    problem = (agent.cells, agent.rules, agent.voices, beside, 20, beside)
    ours, theirs = (functools.partial(plan, *problem) for plan in (voice_posteriors, enumerated))
    subject = f"plan, horizon {horizon}"
    if horizon < 10:
        return compare(subject, ours, "enumeration", theirs, target)
    started = time.process_time()  # too slow to repeat; a shorter horizon has compiled it
    exact = theirs()
    seconds = time.process_time() - started
    np.testing.assert_allclose(ours(), exact, atol=1e-7)
    return Comparison(subject, *seconds_per_call(ours), "enumeration", seconds, target)


def by_size(agent: str) -> Iterator[Comparison]:
    """Whole steps, with the environment's. The target is the first size's cost, scaled by area."""
    per_cell = None
    for size in SIZES:
        job = Job(agent, get_task("hazard").with_settings(size=size, steps=STEPS))

        def play(job: Job = job) -> int:
            return sum(len(job.play(seed).rewards) for seed in range(3))

        seconds = seconds_per_call(play)[0] / play()
        target = per_cell and per_cell * size**2
        yield Comparison(f"{agent}: step, {size}×{size}", seconds, target_seconds=target)
        per_cell = per_cell or seconds / size**2


def team_stepper(**settings: Any) -> Call:
    """BATCH players' steps a call, with random actions and resets."""
    env = get_task("hazard-team").make(**settings)
    env.reset(seed=0)
    rows = np.random.default_rng(0).integers(ACTIONS, size=(BATCH, env.max_num_agents)).tolist()
    joint = [dict(zip(env.possible_agents, row, strict=True)) for row in rows]

    def run() -> None:
        left = BATCH
        while left > 0:
            left -= len(env.agents)
            env.step(joint[left])
            if not env.agents:
                env.reset()

    return run


def comparisons() -> Iterator[Comparison]:
    for horizon, target in ((4, None), (8, 2), (12, 1000)):
        yield planning(horizon, target)
    for agent in ("polyphonic", "polyphonic-plus"):
        yield from by_size(agent)
    for settings in ({}, {"players": 16, "size": 24, "solid": True}):
        label = "".join(f", {name}={value}" for name, value in settings.items())
        ours, theirs = team_stepper(**settings), stepper(MINIGRID)
        yield compare(f"hazard-team{label}: a player's step", ours, MINIGRID, theirs).per(BATCH)
