"""Follows a few variables through an episode, a step at a time."""

from collections.abc import Sequence

from aigym_agents.clones.walk import BREAK
from aigym_agents.general.experience import Vocabulary
from aigym_agents.general.places import Belief
from aigym_agents.general.variables import Event, Latch, Signal, State


class Tracker:
    """Gives the values that `Experience` would, from the episode so far."""

    def __init__(self, vocabulary: Vocabulary, variables: Sequence[State]) -> None:
        self._places = vocabulary.places
        self._variables: list[tuple[State, list[int]]] = [(each, []) for each in variables]
        self.beliefs: dict[int, Belief] = dict.fromkeys(self._places, ())

    def step(self, action: int, keys: list[int], level: int) -> list[int]:
        """Each variable's value. At an episode's first observation, `action` is BREAK."""
        self._keys = keys
        self._own = {"last reward": level, "last action": action + 1, "start": action == BREAK}
        for key, places in self._places.items():
            self.beliefs[key] = places.step(self.beliefs[key], action, keys[key])
        return [
            self._latch(variable, held) if isinstance(variable, Latch) else self._signal(variable)
            for variable, held in self._variables
        ]

    def happens(self, event: Event | None) -> bool:
        return event is not None and self._signal(event.signal) == event.value

    def _signal(self, signal: Signal) -> int:
        if signal.kind == "key":
            return self._keys[signal.key]
        if signal.kind == "place":
            return self._places[signal.key].value(self.beliefs[signal.key])
        return self._own[signal.kind]

    def _latch(self, latch: Latch, held: list[int]) -> int:
        if self.happens(latch.until):
            held.clear()
        if latch.when is None or self.happens(latch.when):
            held.append(self._signal(latch.source) + 1)
            del held[: -1 - latch.back]
        return held[0] if len(held) > latch.back else 0
