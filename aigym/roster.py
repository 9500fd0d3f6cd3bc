"""Every built-in agent and paper by name, as `module:name` strings that load on demand."""

import dataclasses
from collections.abc import Mapping

from aigym.registry import TASKS
from aigym.suites import CORE, OPEN, TRANSFER


@dataclasses.dataclass(frozen=True)
class AgentEntry:
    summary: str
    family: str
    """`inference` if expected free energy picks its actions, or `model-based`, `rl` or `control`."""
    factories: Mapping[str | type, str]
    """The factory for each world that the agent fits, whatever its settings."""
    tasks: tuple[str, ...]
    """Where it is ranked unasked, and has stored results."""
    trains: bool = False
    """Whether it must train on any other task or variant, where it then plays only if named."""


def _entry(summary: str, family: str, factory: str, *tasks: str) -> AgentEntry:
    """`{world}` in `factory` stands for the name of a world's package, such as `rooms`."""
    worlds = [str(TASKS[task].world) for task in tasks]
    factories = {world: factory.format(world=world.split(".")[2]) for world in worlds}
    return AgentEntry(summary, family, factories, tasks)  # type: ignore[arg-type]


def _schemas(summary: str, name: str, *tasks: str) -> AgentEntry:
    tasks = tasks or ("abcd", "abcb", "abcd-repeat", "maze-open", "maze-transfer")
    return _entry(summary, "model-based", f"aigym_agents.schemas.variants:{name}", *tasks)


def _structure(summary: str, name: str, *cores: str) -> AgentEntry:
    tasks = (core + kind for kind in ("", "-open", "-transfer") for core in cores)
    return _entry(summary, "inference", f"aigym_agents.structure.{{world}}:{name}", *tasks)


def _polyphonic(summary: str, family: str, name: str) -> AgentEntry:
    return _entry(summary, family, f"aigym_agents.polyphonic.agent:{name}", *_HAZARDS)


def _trained(name: str, summary: str, *tasks: object) -> tuple[str, AgentEntry]:
    return name, _entry(summary, "rl", f"aigym_baselines.shipped:{name}", *map(str, tasks))


def _anywhere(summary: str, factory: str) -> AgentEntry:
    """It fits every world, as all are objects."""
    tasks = (str(task) for suite in (CORE, OPEN, TRANSFER) for task in suite.tasks)
    entry = _entry(summary, "inference", factory, *tasks)
    factories = {**entry.factories, "builtins:object": factory}
    return dataclasses.replace(entry, factories=factories, trains=True)


_HAZARDS = tuple(task for task in TASKS if task.startswith("hazard"))
_BLOCKS = "abcd-repeat", "maze-open", "maze-transfer"
_ON_CORE = (*CORE.tasks, "hazard-team", *TRANSFER.tasks)
_GRIDS = "geocaching", "hazard", "hazard-team", "geocaching-transfer", "hazard-transfer"

MODELLED = ("inference", "model-based")
"""The families that plan with a model of the world."""

YARDSTICKS = {
    "random": "Uniform actions: a score of 0",
    "reference": "A strong informed agent that does not see the hidden problem: a share of 1",
    "oracle": "Sees the hidden problem: a score of 1",
}

# fmt: off
AGENTS = {
    "shai-k": _schemas("S-HAI with a schema learned offline", "SHAI_K"),
    "shai-l": _schemas("S-HAI with a schema learned online", "SHAI_L"),
    "shai-2c-k": _schemas("shai-k with two clones a symbol", "SHAI_2C_K"),
    "shai-2c-l": _schemas("shai-l with two clones a symbol", "SHAI_2C_L"),
    "shai-k-mogl": _schemas("shai-k with a mixture of groundings", "SHAI_K_MOGL", *_BLOCKS),
    "shai-l-mogl": _schemas("shai-l with a mixture of groundings", "SHAI_L_MOGL", *_BLOCKS),
    "shai-plus": _schemas("S-HAI with a learned prior over groundings, searching by elimination", "SHAI_PLUS"),
    "shai-mix": _entry("S-HAI with a mixture over schemas, and a map that survives recolouring", "model-based", "aigym_agents.schemas.mix:MixAgent", "abcd", "abcb", "abcd-repeat", "maze-open"),
    "random-goals": _schemas("S-HAI's map, with goals picked at random", "RANDOM_GOALS"),
    "aif": _structure("Active inference without learning", "AIF", "geocaching", "rooms", "rule"),
    "aif-pl": _structure("Active inference with parameter learning", "AIF_PL", "geocaching", "rooms", "rule"),
    "aif-pl-no-novelty": _structure("aif-pl without the drive to learn", "AIF_PL_NO_NOVELTY", "rooms"),
    "aif-bmr": _structure("aif-pl with Bayesian model reduction", "AIF_BMR", "rooms", "rule"),
    "aif-bma": _structure("aif-pl with Bayesian model averaging", "AIF_BMA", "rooms", "rule"),
    "aif-open": _entry("Active inference that expands and retracts its hypotheses", "inference", "aigym_agents.open_worlds.{world}:AIF_OPEN", *(world + kind for kind in ("", "-open") for world in ("geocaching", "rooms", "rule", "hazard"))),
    "polyphonic": _polyphonic("Five voices, mixed by an inferred mode", "inference", "POLYPHONIC"),
    "polyphonic-plus": _polyphonic("polyphonic with hazard-weighted routes", "model-based", "POLYPHONIC_PLUS"),
    "aif-general": _anywhere("Active inference that learns its own model, for any discrete task", "aigym_agents.general:GeneralAgent"),
    "blind": _entry("reference without the inference that an open world adds", "control", "aigym.tasks.{world}.yardsticks:BLIND", *map(str, OPEN.tasks)),
    "route-rule": _entry("A fixed rule over rl2's tailored hazard inputs, with no learning", "control", "aigym_baselines.control:RouteRule", *_HAZARDS),
    **dict([
        _trained("q-learning", "Tabular Q-learning on recent observations", *_ON_CORE),
        _trained("dqn", "Stable-Baselines3 DQN on stacked observations", *_ON_CORE),
        _trained("ppo", "Stable-Baselines3 PPO on stacked observations", *_ON_CORE, *OPEN.tasks),
        _trained("ppo-general", "ppo on raw observations, where ppo itself is tailored", *_GRIDS),
        _trained("ppo-100k", "ppo on raw observations, tuned for 100,000 steps", *_ON_CORE, *OPEN.tasks),
        _trained("recurrent-ppo", "sb3-contrib RecurrentPPO", *_ON_CORE),
        _trained("rl2", "PPO with a GRU, trained on whole episodes", *_ON_CORE, *OPEN.tasks),
        _trained("rl2-general", "rl2 with no aids, where rl2 itself has some", *_GRIDS, "rule", "rule-transfer"),
        _trained("rl2-100k", "rl2 on raw observations, tuned for 100,000 steps", *_ON_CORE, *OPEN.tasks),
        _trained("rl2-large", "rl2, twice as wide and trained 10 to 30 times as long", *_ON_CORE, *OPEN.tasks),
    ]),
}
# fmt: on

PAPERS = {
    "schemas": "aigym_agents.papers.schemas.reproduce:reproduce",
    "structure-learning": "aigym_agents.papers.structure.reproduce:reproduce",
    "polyphonic": "aigym_agents.papers.polyphonic.reproduce:reproduce",
}


FAMILIES = {
    "inference": "active inference",
    "model-based": "model-based",
    "rl": "reinforcement learning",
    "yardstick": "yardstick",
    "control": "control",
    "other": "other",
}
"""What each is called in prose."""


def family(agent: str) -> str:
    """`yardstick`, a built-in agent's family, or `other`."""
    if agent in YARDSTICKS:
        return "yardstick"
    return AGENTS[agent].family if agent in AGENTS else "other"
