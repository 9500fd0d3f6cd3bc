"""The kinds of variable from which a model is built. None names a task or a key."""

import dataclasses
from typing import Literal


@dataclasses.dataclass(frozen=True)
class Signal:
    """What is known at a step without looking back."""

    kind: Literal["key", "place", "last reward", "last action", "start", "action", "reward"]
    key: int = 0
    """Which key, or the key behind which a place lies."""


LAST_REWARD, LAST_ACTION, START = Signal("last reward"), Signal("last action"), Signal("start")
ACTION, REWARD = Signal("action"), Signal("reward")
"""Of the step that is about to be taken."""


@dataclasses.dataclass(frozen=True)
class Event:
    signal: Signal
    value: int


@dataclasses.dataclass(frozen=True)
class Latch:
    """The value that `source` had at an event, plus one. It is 0 while it is empty."""

    source: Signal
    when: Event | None
    """None stands for every step."""
    back: int = 0
    """How many events before the last."""
    until: Event | None = None
    """What empties it, besides a new episode."""


@dataclasses.dataclass(frozen=True)
class Filled:
    """Whether a latch holds anything. A prior may depend on that alone."""

    latch: Latch


@dataclasses.dataclass(frozen=True)
class Afterstate:
    """The usual next value of `target`, given `origin` and the action."""

    target: Signal
    origin: Signal


@dataclasses.dataclass(frozen=True)
class Difference:
    """An afterstate less a key of the same size, plus that size."""

    afterstate: Afterstate
    less: Signal


Variable = Signal | Latch | Filled | Afterstate | Difference
State = Signal | Latch
"""A variable that persists from step to step, and so needs transitions of its own."""


def states_of(*variables: Variable) -> tuple[State, ...]:
    """What must be known, with the action and its reward, to work these out.

    A latch that looks back is filled from the one that looks back less, and so needs it too.
    """
    found: list[State] = []
    for variable in variables:
        if isinstance(variable, Difference):
            found += [variable.afterstate.origin, variable.less]
        elif isinstance(variable, Afterstate):
            found.append(variable.origin)
        elif isinstance(variable, Filled):
            found.append(variable.latch)
        elif isinstance(variable, Latch) and variable.back:
            nearer = dataclasses.replace(variable, back=variable.back - 1)
            found += [*states_of(nearer if nearer.when or nearer.back else nearer.source), variable]
        elif variable not in (ACTION, REWARD):
            found.append(variable)
    return tuple(dict.fromkeys(found))


def depends_on_action(variable: Variable) -> bool:
    return variable == ACTION or isinstance(variable, Afterstate | Difference)
