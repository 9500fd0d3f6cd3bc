"""Wrappers for libraries that our environments would otherwise not suit."""

from collections.abc import Mapping
from typing import Any

from pettingzoo.utils.wrappers import BaseParallelWrapper


class EveryoneStays(BaseParallelWrapper):
    """Keeps all of a team in the game until the last has ended, as vector environments need.

    A player that has left goes on seeing its last observation, and earns nothing. It gets its own
    ending flag at the end of the game. SuperSuit's `black_death_v3` is meant for this, but ends a
    game only when both flags are set at once.
    """

    @property
    def agents(self) -> list[str]:
        return list(self.env.possible_agents) if self.env.agents else []

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._seen, infos = self.env.reset(seed=seed, options=options)
        self._terminated = dict.fromkeys(self._seen, False)
        return dict(self._seen), infos

    def step(self, actions: Mapping[str, Any]) -> Any:
        seen, paid, terminated, _, _ = self.env.step(dict(actions))
        self._seen |= seen
        self._terminated |= terminated
        over = not self.env.agents
        return (
            dict(self._seen),
            {name: paid.get(name, 0.0) for name in self._seen},
            {name: over and ended for name, ended in self._terminated.items()},
            {name: over and not ended for name, ended in self._terminated.items()},
            {name: {} for name in self._seen},
        )
