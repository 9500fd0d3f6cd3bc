"""What happened in an episode, and how its steps group into trials."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from aigym.tasks.blocks import Block
    from aigym.tasks.rows import Row
    from aigym.tasks.task import Task


@dataclasses.dataclass(frozen=True)
class Episode:
    """All that happened in an episode of T steps, hidden state included.

    In a team game, `first`, `states` and `actions` have a last axis of players, and `rewards` are
    means per player.

    Attributes:
        world: the `World` that was played.
        first: the whole record after the reset, with the fields that `states` leaves out.
        states: (T + 1,) records: after the reset, then after each step. A Gymnasium task has no
            records, so these are its observations, and `first` is the first of them.
        actions: (T,)
        rewards: (T,)
        terminated: False if a step limit ended it.
        agent_metrics: what the agent's own `episode_metrics()` said of it.
    """

    world: Any
    first: Any
    states: Any
    actions: np.ndarray
    rewards: np.ndarray
    terminated: bool
    agent_metrics: dict[str, float] = dataclasses.field(default_factory=dict)


class Metric(NamedTuple):
    """What one of a task's metrics means, and which way is `better`, if either is."""

    meaning: str
    better: Literal["higher", "lower", ""] = "higher"


class Trials:
    """How a game divides, for fitting. By default each step is a trial, in one block.

    `observations` are those that followed each of a game's actions.
    """

    noun = "trial"
    columns: tuple[str, ...] = ()
    """Those of the table that `read` takes, besides `subject`: a count first, an outcome last."""
    optional: tuple[str, ...] = ()
    tells_lapses = True
    """Whether a table of `legal` actions can tell a lapse from an imprecise choice."""

    def read(self, task: "Task", rows: "Sequence[Row]") -> "list[Block]":
        """One subject's blocks, from a table that a lab keeps, with no seed."""
        raise NotImplementedError

    def legal(self, world: Any, state: Any) -> np.ndarray:
        """(actions,) whether each can show in such a table, which may have no bumps."""
        return np.ones(world.actions, bool)

    def ends(self, observations: Sequence[Any]) -> list[int]:
        """The steps, from 0, that end a trial."""
        return list(range(len(observations)))

    def boundaries(self, episode: Episode) -> np.ndarray | slice:
        """Indexes `episode.states` at the start, and at each trial's end.

        Trials that are all of one length can leave this as it is.
        """
        return slice(None)

    def block_tasks(self, task: "Task") -> "list[Task]":
        """A task for each block of a game: a stretch that an agent starts with fresh beliefs."""
        return [task]

    def split(self, observations: Sequence[Any]) -> list[list[Any]]:
        """The observations of each block, as its own task would have given them."""
        return [list(observations)]

    def discovered(self, paid: Sequence[bool]) -> bool | None:
        """Whether a block's trials meet the task's criterion for learning. None if it has none."""
        return None
