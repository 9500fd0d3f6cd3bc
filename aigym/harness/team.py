"""Plays an episode of a team game, with one copy of a solo agent for each player."""

import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.tasks.task import Episode

if TYPE_CHECKING:
    from aigym.harness.job import Job, Watcher


def play_team(
    job: "Job", seed: int, options: dict[str, Any] | None, watch: "Watcher | None"
) -> Episode:
    """`states` and `actions` gain an axis of players, and `rewards` are means per player.

    A player that has left keeps its last record. `watch` is shown the first player.
    """
    env = job.env.unwrapped
    observations, _ = env.reset(seed=seed, options=options)
    seen = _sight(job)
    record = env.records.view(np.uint8).data
    states, rewards, agents = bytearray(record), [], {}
    try:
        for number, name in enumerate(env.possible_agents):
            agents[name], rng = job.fresh_agent(seed, number)
            if job.entrant.sees_hidden:
                own = types.SimpleNamespace(world=env.world, records=env.records[number:])
                agents[name].attach(own)
            agents[name].reset(seen(observations[name]), rng)
        while True:
            if watch:
                watch(env, agents[env.possible_agents[0]])
            if not env.agents:
                break
            actions = {name: agents[name].act() for name in env.agents}
            observations, paid, *_ = env.step(actions)
            for name, action in actions.items():
                agents[name].observe(action, seen(observations[name]), paid[name])
            states += record
            rewards.append(sum(paid.values()) / len(agents))
    except Exception as error:
        raise job.failure(f"at seed {seed}, step {len(rewards)}", error) from error
    records = np.frombuffer(states, env.records.dtype).reshape(-1, len(agents))
    return Episode(env.world, records, records["last_action"][1:], np.array(rewards))


def _sight(job: "Job") -> Callable[[Observation], Observation]:
    """An agent is shown only the solo keys, unless it sets `teammates = True`."""
    if job.sees_teammates:
        return lambda observation: observation
    keys = list(job.briefing.observation_space.spaces)
    return lambda observation: {key: observation[key] for key in keys}
