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
    """What an agent is told when it is built. All but `horizon` describes its training."""

    task: str
    """Its name."""
    observation_space: Any
    """In the agent's form. By default a `Dict` in our worlds, or a Gymnasium task's own."""
    action_space: gymnasium.spaces.Discrete
    action_names: tuple[str, ...]
    instructions: str
    """What a person is told before they play."""
    horizon: int
    """The most steps that a scored episode can take."""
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
        tailored: its features, shaping or model's form were made for the task.
        observation: its form, "dict", "flat" or "text", in the briefing, in training and in play.
        batched: it plays many episodes at once, or at most this number. `reset` then takes
            observations with a leading axis of lanes, and a generator a lane. `act` returns
            (lanes,) actions, and `observe` takes them with the observations and (lanes,) rewards.
            The actions of lanes that have ended are ignored.
        repeatable: set it to False if a seed cannot replay its actions.
        runs: how many training runs it has.
        teammates: in a team game it is also shown the other players' cells, cues and hits.

    Optional on the agent:
        settings: a dataclass or dict, saved with its results.
        training_steps, learning_curve: what stored weights took (0 if it never trained), and
            (steps, mean return) pairs.
        trained_on: the task on which those weights were trained.
        beliefs(), belief_labels: named arrays for plots, and names for their entries.
        belief_axes: for a belief that is a matrix, what its rows and its columns stand for.
        episode_metrics(): named numbers about the episode just ended, saved with the task's.
        run_ended(): is called on the agent as it was built, after all of its episodes.
        lanes_ended(mask): in a batch, is told which lanes have ended, as (lanes,) booleans.
        action_values(): log preferences before precision is applied, for fitting.
        intentions(): for fitting, the outcomes of a private draw. See docs/fitting.md.
    """

    def reset(self, observation: Observation, rng: np.random.Generator) -> None: ...

    def act(self) -> int: ...

    def observe(self, action: int, observation: Observation, reward: float) -> None: ...


def has_method(agent: object, name: str) -> bool:
    """An agent may well keep data of its own under a name such as `beliefs`."""
    return callable(getattr(agent, name, None))
