"""Where to read more: the manual's page, and the paper, behind each built-in task and agent."""

from typing import NamedTuple

from aigym.registry import BUILT_IN, TASKS
from aigym.roster import AGENTS, YARDSTICKS


class Source(NamedTuple):
    page: str = ""
    """In the manual, without a suffix."""
    authors: str = ""
    title: str = ""


_SCHEMAS = (
    "Van de Maele, Verbelen, George and Pezzulo",
    "Schema-based active inference supports rapid generalization of experience and frontal "
    "cortical coding of abstract structure",
)
_STRUCTURE = "Neacsu", "Structure Learning and learning structure with Active Inference"
_POLYPHONIC = "Shaw", "Hierarchical Polyphonic Active Inference in a Gridworld"
_RL2 = "Duan et al.", "RL²: fast reinforcement learning via slow reinforcement learning"
_PPO = "Schulman et al.", "Proximal policy optimization algorithms"

_BY_FACTORY = {
    "aigym_agents.schemas": Source("agents/schemas", *_SCHEMAS),
    "aigym_agents.structure": Source("agents/structure-learning", *_STRUCTURE),
    "aigym_agents.general": Source("agents/general"),
    "aigym_agents.open_worlds": Source("agents/open"),
    "aigym_agents.polyphonic": Source("agents/polyphonic", *_POLYPHONIC),
    "aigym_baselines.shipped:rl2": Source("agents/rl", *_RL2),
    "aigym_baselines.shipped:ppo": Source("agents/rl", *_PPO),
    "aigym_baselines.shipped:recurrent-ppo": Source("agents/rl", *_PPO),
    "aigym_baselines": Source("agents/rl"),
    "aigym.tasks": Source("leaderboard"),
}
_BY_WORLD = {
    "maze": _SCHEMAS,
    "geocaching": _STRUCTURE,
    "rooms": _STRUCTURE,
    "rule": _STRUCTURE,
    "hazard": _POLYPHONIC,
}


def agent_source(name: str) -> Source:
    if name not in AGENTS:
        return Source("benchmarking") if name in YARDSTICKS else Source()
    factory = next(iter(AGENTS[name].factories.values()))
    return next(
        (each for start, each in _BY_FACTORY.items() if factory.startswith(start)), Source()
    )


def task_source(name: str) -> Source:
    world = str(TASKS[name].world).split(".")[2] if name in BUILT_IN else ""
    if world not in _BY_WORLD:
        return Source()
    kind = name.partition("-")[2]
    page = world + {"open": "-open", "transfer": "-open", "team": "-team"}.get(kind, "")
    return Source(f"environments/{page}", *_BY_WORLD[world])
