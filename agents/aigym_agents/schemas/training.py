"""What is learned offline: a map and a schema from one random walk, and priors by practice."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from aigym.errors import UsageError
from aigym.tasks.briefing import Briefing
from aigym_agents.clones import fit_clone_graph, learn_map
from aigym_agents.schemas.navigation import Map
from aigym_agents.schemas.schema import Schema

PRACTICE_STEPS = 500


@dataclasses.dataclass(frozen=True)
class Exploration:
    map: Map
    rewarded_places: list[int]


def explore(briefing: Briefing, steps: int) -> Exploration:
    """Walks at random through one training block."""
    env = briefing.make_env(block_steps=steps, blocks=1)
    actions = np.random.default_rng(briefing.seed).integers(briefing.action_space.n, size=steps)
    colours, rewarded = [env.reset()[0]["colour"]], []
    for step, action in enumerate(actions.tolist(), 1):
        observation, reward, *_ = env.step(action)
        colours.append(observation["colour"])
        if reward:
            rewarded.append(step)
    map, places = _mapped(np.array(colours, np.int64).tobytes(), actions.tobytes())
    return Exploration(map, places[rewarded].tolist())


@functools.lru_cache(maxsize=4)
def _mapped(colours: bytes, actions: bytes) -> tuple[Map, np.ndarray]:
    """The map and each step's place. Agents that took the same walk share the work."""
    walk = np.frombuffer(colours, np.int64), np.frombuffer(actions, np.int64)
    graph = learn_map(*walk)
    return Map(graph), graph.decode(*walk)


def practise(agent: Any, briefing: Briefing, episodes: int) -> Iterator[None]:
    """Has the agent play training episodes of one short block, and yields after each."""
    env = briefing.make_env(block_steps=PRACTICE_STEPS, blocks=1)
    rng = np.random.default_rng(briefing.seed)
    for _ in range(episodes):
        agent.reset(env.reset()[0], rng)
        for _ in range(PRACTICE_STEPS):
            action = agent.act()
            observation, reward, *_ = env.step(action)
            agent.observe(action, observation, float(reward))
        yield


def learn_schema(rewarded_places: list[int], clones: int) -> Schema:
    """Names the rewarded places in order of first reward, and learns the order of the names."""
    places = list(dict.fromkeys(rewarded_places))
    if len(rewarded_places) < 2 * max(len(places), 1):
        raise UsageError(
            f"The training walk met {len(rewarded_places)} rewards at {len(places)} places, "
            "too few to show their order. Raise walk_steps."
        )
    symbols = [places.index(place) for place in rewarded_places]
    graph = fit_clone_graph(symbols, clones=clones, restarts=10 if clones > 1 else 1)
    return Schema.of(graph, start=np.eye(len(graph))[graph.decode(symbols)[0]])
