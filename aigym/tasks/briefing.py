"""The agent protocol, and what an agent is told before it starts."""

import dataclasses
from collections.abc import Callable
from typing import Any, Protocol

import gymnasium
import numpy as np

from aigym.envs.core.world import Observation
from aigym.errors import UsageError


@dataclasses.dataclass(frozen=True, kw_only=True)
class Briefing:
    task: str
    observation_space: gymnasium.spaces.Dict
    action_space: gymnasium.spaces.Discrete
    horizon: int
    """The most steps that an episode can take."""
    run: int
    """Which training run this is, from 0."""
    seed: int
    """For the agent's own randomness while it trains. It differs between runs."""
    make_env: Callable[..., gymnasium.Env]
    """`make_env(**lengths)`. Its steps are counted, and it works only during `__init__`."""
    make_vector_env: Callable[..., gymnasium.vector.VectorEnv]
    """`make_vector_env(num_envs, autoreset_mode="NextStep", **lengths)`, likewise."""
    _model: Any = None

    @property
    def model(self) -> Any:
        """The task's public facts, never the hidden problem."""
        if self._model is None:
            raise UsageError("Only an agent whose class sets `informed = True` gets the model.")
        return self._model

    def __deepcopy__(self, memo: dict[int, Any]) -> "Briefing":
        return self


class Agent(Protocol):
    """Built once a run by `factory(briefing)`, then deep-copied for each episode.

    Optional on the factory:
        informed: it gets `briefing.model`.
        runs: how many training runs it has.
        teammates: in a team game it is also shown the other players' cells, cues and hits.

    Optional on the agent:
        settings: a dataclass or dict, saved with its results.
        training_steps, learning_curve: what stored weights took, and (steps, mean return) pairs.
        beliefs(), belief_labels: named arrays for plots, and names for their entries.
        action_values(): log preferences before precision is applied, for fitting.
    """

    def reset(self, observation: Observation, rng: np.random.Generator) -> None: ...

    def act(self) -> int: ...

    def observe(self, action: int, observation: Observation, reward: float) -> None: ...


def has_method(agent: object, name: str) -> bool:
    """An agent may well keep data of its own under a name such as `beliefs`."""
    return callable(getattr(agent, name, None))
