"""Every task, agent and paper by name. Entries are `module:name` strings, loaded on demand."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import gymnasium

from aigym.games import register_game


@dataclasses.dataclass(frozen=True)
class TaskEntry:
    env_id: str
    world: str | None
    """The `World` behind a Gymnasium id. None for a PettingZoo game."""
    task: str
    defaults: Mapping[str, Any]
    core: bool


@dataclasses.dataclass(frozen=True)
class AgentEntry:
    summary: str
    factories: Mapping[str, str]
    """The factory for each task that the agent fits."""
    extra: str | None = None


TASKS: dict[str, TaskEntry] = {}


def register_task(
    name: str, env_id: str, world: str | None, task: str, *, core: bool = False, **defaults: Any
) -> None:
    """Registers a task and its environment. `defaults` are settings that the id implies."""
    TASKS[name] = TaskEntry(env_id, world, task, defaults, core)
    if world is not None:
        gymnasium.register(
            env_id,
            entry_point="aigym.envs.core.single:CompiledEnv",
            vector_entry_point="aigym.envs.core.vector:CompiledVectorEnv",
            kwargs={"world": world, **defaults},
            # The drivers do these wrappers' checks, at a fraction of their cost.
            order_enforce=False,
            disable_env_checker=True,
        )


# fmt: off
_MAZE = "aigym.envs.maze.world:Maze", "aigym.tasks.maze.task:MAZE"
_HAZARD_TASK = "aigym.tasks.hazard.task:HAZARD"

register_task("abcd", "aigym/ABCD-v0", *_MAZE, core=True)
register_task("abcb", "aigym/ABCB-v0", *_MAZE, core=True, sequence="ABCB")
register_task("abcd-repeat", "aigym/ABCDRepeat-v0", _MAZE[0], "aigym.tasks.maze.task:REPEAT", blocks=40, task_pool=10)
register_task("geocaching", "aigym/Geocaching-v0", "aigym.envs.geocaching.world:Geocaching", "aigym.tasks.geocaching:GEOCACHING", core=True)
register_task("rooms", "aigym/RoomForaging-v0", "aigym.envs.rooms.world:Rooms", "aigym.tasks.rooms:ROOMS", core=True)
register_task("rule", "aigym/RuleLearning-v0", "aigym.envs.rule.world:RuleLearning", "aigym.tasks.rule:RULE", core=True)
register_task("hazard", "aigym/HazardGrid-v0", "aigym.envs.hazard.world:HazardGrid", _HAZARD_TASK, core=True)
register_task("hazard-easy", "aigym/HazardGridEasy-v0", "aigym.envs.hazard.world:HazardGrid", _HAZARD_TASK, level="easy")
register_task("hazard-hard", "aigym/HazardGridHard-v0", "aigym.envs.hazard.world:HazardGrid", _HAZARD_TASK, level="hard")
register_task("maze-open", "aigym/MazeOpen-v0", *_MAZE, draw_colours=True, draw_loop=True, blocks=8, block_steps=125)
register_task("rooms-open", "aigym/RoomForagingOpen-v0", "aigym.envs.rooms.world:Rooms", "aigym.tasks.rooms:ROOMS", draw_concepts=True, visits=40)
register_task("rule-open", "aigym/RuleLearningOpen-v0", "aigym.envs.rule.world:RuleLearning", "aigym.tasks.rule:RULE", draw_cue=True, independent_images=True, change=1 / 32, noise=0.1, trials=96)
register_task("geocaching-open", "aigym/GeocachingOpen-v0", "aigym.envs.geocaching.world:Geocaching", "aigym.tasks.geocaching:GEOCACHING", offsets=3, steps=300)
register_task("hazard-open", "aigym/HazardGridOpen-v0", "aigym.envs.hazard.world:HazardGrid", _HAZARD_TASK, draw_sensor=True, inversion=0.5)
register_task("hazard-team", "aigym/HazardTeam-v0", None, "aigym.tasks.hazard.task:TEAM")
register_game("aigym/HazardTeam-v0", "aigym.envs.hazard.team:HazardTeam", "aigym.envs.hazard.team:turn_based")
# fmt: on

CORE_SUITE = tuple(name for name, entry in TASKS.items() if entry.core)
YARDSTICKS = {
    "random": "Uniform actions: a score of 0",
    "reference": "The best known informed agent that does not see the hidden problem",
    "oracle": "Sees the hidden problem: a score of 1",
}


def _schemas(summary: str, name: str, *tasks: str) -> AgentEntry:
    return AgentEntry(summary, dict.fromkeys(tasks, f"aigym_agents.schemas.variants:{name}"))


def _structure(summary: str, name: str, *tasks: str) -> AgentEntry:
    return AgentEntry(summary, {task: f"aigym_agents.structure.{task}:{name}" for task in tasks})


def _polyphonic(summary: str, name: str) -> AgentEntry:
    tasks = ("hazard", "hazard-easy", "hazard-hard", "hazard-team")
    return AgentEntry(summary, dict.fromkeys(tasks, f"aigym_agents.polyphonic.agent:{name}"))


def _trained(summary: str, name: str, extra: str | None = "rl") -> AgentEntry:
    tasks = (*CORE_SUITE, "hazard-team")
    return AgentEntry(summary, {t: f"aigym_baselines.shipped:{name}/{t}" for t in tasks}, extra)


# fmt: off
AGENTS = {
    "shai-k": _schemas("S-HAI with a schema learned offline", "SHAI_K", "abcd", "abcb", "abcd-repeat"),
    "shai-l": _schemas("S-HAI with a schema learned online", "SHAI_L", "abcd", "abcb", "abcd-repeat"),
    "shai-2c-k": _schemas("shai-k with two clones a symbol", "SHAI_2C_K", "abcd", "abcb", "abcd-repeat"),
    "shai-2c-l": _schemas("shai-l with two clones a symbol", "SHAI_2C_L", "abcd", "abcb", "abcd-repeat"),
    "shai-k-mogl": _schemas("shai-k with a mixture of groundings", "SHAI_K_MOGL", "abcd-repeat"),
    "shai-l-mogl": _schemas("shai-l with a mixture of groundings", "SHAI_L_MOGL", "abcd-repeat"),
    "shai-plus": _schemas("S-HAI with a learned prior over groundings, searching by elimination", "SHAI_PLUS", "abcd", "abcb", "abcd-repeat"),
    "random-goals": _schemas("S-HAI's map, with goals picked at random", "RANDOM_GOALS", "abcd", "abcb", "abcd-repeat"),
    "aif": _structure("Active inference without learning", "AIF", "geocaching", "rooms", "rule"),
    "aif-pl": _structure("Active inference with parameter learning", "AIF_PL", "geocaching", "rooms", "rule"),
    "aif-pl-no-novelty": _structure("aif-pl without the drive to learn", "AIF_PL_NO_NOVELTY", "rooms"),
    "aif-bmr": _structure("aif-pl with Bayesian model reduction", "AIF_BMR", "rooms", "rule"),
    "aif-bma": _structure("aif-pl with Bayesian model averaging", "AIF_BMA", "rooms", "rule"),
    "polyphonic": _polyphonic("Five voices, mixed by an inferred mode", "POLYPHONIC"),
    "polyphonic-plus": _polyphonic("polyphonic with hazard-weighted routes", "POLYPHONIC_PLUS"),
    "q-learning": _trained("Tabular Q-learning on recent observations", "q-learning", extra=None),
    "dqn": _trained("Stable-Baselines3 DQN on stacked observations", "dqn"),
    "ppo": _trained("Stable-Baselines3 PPO on stacked observations", "ppo"),
    "recurrent-ppo": _trained("sb3-contrib RecurrentPPO", "recurrent-ppo"),
    "rl2": _trained("PPO with a GRU, trained on whole episodes", "rl2"),
    "rl2-large": _trained("rl2, twice as wide and trained 10 to 30 times as long", "rl2-large"),
}
# fmt: on

PAPERS = {
    "schemas": "aigym_agents.papers.schemas.reproduce:reproduce",
    "structure-learning": "aigym_agents.papers.structure.reproduce:reproduce",
    "polyphonic": "aigym_agents.papers.polyphonic.reproduce:reproduce",
}
