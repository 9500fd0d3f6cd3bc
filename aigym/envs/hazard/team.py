"""`HazardTeam-v0`: several players on one hazard grid, as a PettingZoo game."""

import dataclasses
import functools
import secrets
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import parallel_to_aec

from aigym.envs.core.forms import Flattener, space_in, text_writer
from aigym.envs.core.kernels import CONTINUE, SKIP
from aigym.envs.core.lanes import FRAMES_PER_SECOND, RENDER_MODES, SEED_MASK, Lanes, checked_seed
from aigym.envs.core.single import checked_action
from aigym.envs.core.stream import STREAM
from aigym.envs.core.world import TERMINATED, TRUNCATED, UNSTARTED
from aigym.envs.hazard import view
from aigym.envs.hazard.dynamics import NOWHERE
from aigym.envs.hazard.maps import WALL, read_map
from aigym.envs.hazard.settings import HazardSettings
from aigym.envs.hazard.team_dynamics import seat, step_team
from aigym.envs.hazard.world import HazardGrid
from aigym.errors import UsageError, unknown
from aigym.settings import setting

_STATE_FIELDS = ("cell", "start", "goal", "battery")


@dataclasses.dataclass(frozen=True)
class TeamSettings(HazardSettings):
    players: int = setting(3, "Players on the grid", limits=(2, 256))
    share_cues: bool = setting(True, "Whether each player is shown the others' cues and hits")
    solid: bool = setting(False, "Whether players block each other, outside start cells")


class HazardTeam(Lanes, ParallelEnv):
    """Each player is one record of the solo game. The first meets the solo world of the seed."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "name": "aigym/HazardTeam-v0",
        "render_modes": RENDER_MODES,
        "render_fps": FRAMES_PER_SECOND,
    }
    Settings = TeamSettings
    world: HazardGrid

    def __init__(
        self,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        observation: str = "dict",
        display: Any = None,
        **settings: Any,
    ) -> None:
        """`max_cycles` is PettingZoo's name for `steps`."""
        if max_cycles is not None:
            settings["steps"] = max_cycles
        self.settings = TeamSettings.of(settings)
        self.world = HazardGrid(self.settings)
        players = self.settings.players
        self.possible_agents = [f"player_{number}" for number in range(players)]
        self.agents: list[str] = []
        self._numbers = {name: number for number, name in enumerate(self.possible_agents)}
        self._table = np.zeros(1, STREAM)
        reported = self._reported().items()
        fields = [(key, space.dtype, space.shape) for key, space in reported]
        self._reports = np.zeros(players, np.dtype(fields, align=True))
        self._shown = list(self._reported()) if self.settings.share_cues else ["other_cells"]
        Lanes.__init__(self, self.world, players, render_mode, observation, display)
        self._seed_np_random(secrets.randbits(63))
        self.observation_spaces = {
            name: space_in(observation, self._player_space()) for name in self.possible_agents
        }
        self.action_spaces = {
            name: spaces.Discrete(self.world.actions) for name in self.possible_agents
        }
        level = self.world.level
        highs = [WALL] * level.size**2 + ([level.size**2 - 1] * 3 + [level.battery]) * players
        self.state_space = spaces.Box(0, np.array(highs), dtype=np.int64)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {
            "_table": self._table.copy(),
            "_reports": self._reports.copy(),
        }

    def _reported(self) -> dict[str, spaces.Box]:
        patch = self.world.dtype["cues"].shape
        others, last = self.settings.players - 1, self.world.level.size**2 - 1
        return {
            "other_cells": spaces.Box(NOWHERE, last, (others,), np.int64),
            "other_hits": spaces.Box(NOWHERE, last, (others,), np.int64),
            "other_cues": spaces.Box(0, 1, (others, *patch), np.int8),
        }

    def _player_space(self) -> spaces.Dict:
        reported = self._reported()
        shown = {key: reported[key] for key in self._shown}
        return spaces.Dict(self.world.observation_space().spaces | shown)

    @property
    def np_random(self) -> np.random.Generator:
        """For wrappers. The game's own draws are in its records."""
        return self._np_random

    @property
    def np_random_seed(self) -> Any:
        return self._np_random_seed

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        """The one option is `map`. Others only warn, as PettingZoo's own tests pass some."""
        options = dict(options or {})
        text = options.pop("map", None)
        for name in options:
            warnings.warn(str(unknown("reset option", name, ["map"])), stacklevel=2)
        seeds = np.full(len(self.records), SKIP)
        if seed is not None:
            seed = checked_seed(seed)
            seeds[0] = seed & SEED_MASK
        elif self.records["status"][0] == UNSTARTED:
            seeds[0] = self.np_random_seed & SEED_MASK
        else:
            seeds[0] = CONTINUE
        self._reset_lanes(seeds, None if text is None else {"map": text})
        if seed is not None:
            self._seed_np_random(seed)
        fixed = self.settings.fixed if text is None else read_map(text)
        starts = np.array(fixed.starts if fixed else (), np.int64)
        seat(self.records, self._rules, self._table, self._reports, starts)
        self.agents = list(self.possible_agents)
        return self._observations(), {name: {} for name in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        """Needs an action from each of `agents`. One from a player that has left is ignored."""
        if not self.agents:
            raise ResetNeeded("No episode is running. Call reset() before step().")
        paid = np.empty(len(self.records))
        chosen, solid = self._checked(actions), self.settings.solid
        step_team(self.records, self._rules, self._table, self._reports, chosen, solid, paid)
        observations = self._observations()
        statuses, payments = self.records["status"].tolist(), paid.tolist()
        rewards, terminated, truncated, infos = {}, {}, {}, dict[str, Any]()
        for name in self.agents:
            number = self._numbers[name]
            rewards[name], infos[name] = payments[number], {}
            terminated[name] = statuses[number] == TERMINATED
            truncated[name] = statuses[number] == TRUNCATED
        if any(statuses):
            self.agents = [name for name in self.agents if not statuses[self._numbers[name]]]
        return observations, rewards, terminated, truncated, infos

    def _checked(self, actions: Mapping[str, Any]) -> np.ndarray:
        if not isinstance(actions, Mapping):
            raise UsageError(f"Actions must be a dict by player's name, not {actions!r}.")
        chosen = np.zeros(len(self.records), np.int64)
        for name in actions:
            if name not in self._numbers:
                raise unknown("player", name, self.possible_agents)
        for name in self.agents:
            if name not in actions:
                raise UsageError(f"{name} is still playing, but was given no action.")
            chosen[self._numbers[name]] = checked_action(actions[name], self.world)
        return chosen

    def _observer(self) -> Callable[[list[int]], Any]:
        """It reads only the players that it is given, as many may have left."""
        self._boxes += [(key, self._reports[key]) for key in self._shown]
        if self.form == "flat":
            rows = Flattener(self._player_space(), self.records, self._reports).rows
            return lambda players: rows()[players]
        dicts = functools.partial(self._dicts, slice(None))
        if self.form == "dict":
            return dicts
        write = text_writer(self.world, self._display)
        return lambda players: map(write, dicts(players))

    def _observations(self) -> dict[str, Any]:
        seen = self._observe([self._numbers[name] for name in self.agents])
        if self._window is not None:
            self.render()
        return dict(zip(self.agents, seen))  # noqa: B905

    def state(self) -> np.ndarray:
        """Every tile, hazards included, then each player's cell, start, goal and battery."""
        self._require_started()
        players = np.stack([self.records[field] for field in _STATE_FIELDS], axis=1)
        return np.concatenate([self.records["tiles"][0], players.ravel()])

    def render(self) -> Any:
        if self.render_mode is None:
            warnings.warn("render() needs a render_mode, given to make.", stacklevel=2)
            return None
        self._require_started()
        players = self.records.view(np.recarray)
        if self.render_mode == "ansi":
            return view.text(self.world, *players)
        picture = view.picture(self.world, *players)
        return picture if self._window is None else self._window.show(picture)

    def _require_started(self) -> None:
        if self.records["status"][0] == UNSTARTED:
            raise ResetNeeded("Call reset() first.")

    def close(self) -> None:
        self._close_window()


def turn_based(**settings: Any) -> AECEnv:
    """The AEC form: players choose in turn, and the world moves once all have chosen."""
    return parallel_to_aec(HazardTeam(**settings))
