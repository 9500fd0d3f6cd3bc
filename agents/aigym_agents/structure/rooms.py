"""The agents for room foraging (thesis, chapter 4)."""

import dataclasses
import functools
import types
from collections.abc import Iterable
from typing import Any

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.rooms.settings import (
    CELLS,
    MOVES_PER_VISIT,
    ROOMS,
    SIDE,
    START,
    THESIS_REWARD_CELLS,
)
from aigym.settings import setting
from aigym.tasks.briefing import Briefing
from aigym.tasks.rooms.arrays import (
    CELL,
    COLOUR,
    PRIOR_COUNT,
    REWARD,
    REWARD_UTILITY,
    ROOM,
    room_arrays,
)
from aigym_agents.engine import Dirichlet, Model, Reduction
from aigym_agents.structure.learning import StructureSettings

_CANDIDATES = [cell for cell in range(CELLS) if cell != START]


@dataclasses.dataclass(frozen=True)
class RoomsAgentSettings(StructureSettings):
    margin: float = setting(3.0, "Evidence over the runner-up", limits=(0, np.inf))
    reward: float = setting(REWARD_UTILITY, "The utility of a reward", limits=(-100, 100))
    thesis: bool = setting(
        False, "Use the thesis' model, which knows each room's reward but not its colour"
    )


def open_model(colours: int, utility: float) -> Model:
    """The colour names the room, and what pays in it is to be learnt."""
    return Model.from_arrays(room_arrays(colours, utility))


def thesis_model(utility: float) -> Model:
    """The room is hidden and its colour is to be learnt, but the prior says what pays in each."""
    reward = Dirichlet(PRIOR_COUNT * paying(THESIS_REWARD_CELLS))
    colour = Dirichlet(np.full((ROOMS, CELLS, ROOMS), PRIOR_COUNT))
    return Model.from_arrays(
        room_arrays(ROOMS, utility),
        A=[np.eye(CELLS), reward, colour],
        A_dependencies=[[CELL], [CELL, ROOM], [CELL, ROOM]],
    )


def paying(cells: Iterable[int]) -> np.ndarray:
    """(outcome, cell, each of `cells`): the likelihood of a reward if only that cell pays."""
    pays = np.eye(CELLS)[:, list(cells)]
    return np.array([1 - pays, pays])


def one_cell_pays(colour: int, colours: int) -> np.ndarray:
    """A hypothesis for each cell but the start, about the room of one colour."""
    hypotheses = np.zeros((CELLS - 1, 2, CELLS, colours))
    hypotheses[..., colour] = paying(_CANDIDATES).transpose(2, 0, 1)
    return hypotheses


def room_identities() -> np.ndarray:
    """(12, colour, cell, room): the thesis' hypotheses about which rooms are the same."""
    colour, uniform = dict(enumerate(np.eye(ROOMS), 1)), np.full(ROOMS, 1 / ROOMS)
    first, second = (colour[2] + colour[15]) / 2, (colour[3] + colour[16]) / 2
    departures = [  # rooms count from 1 here, as in the thesis
        {},
        {15: colour[2], 16: colour[3]},
        {2: colour[15], 3: colour[16]},
        {15: colour[2], 3: colour[16]},
        {2: colour[15], 16: colour[3]},
        {2: uniform, 16: colour[3]},
        {2: first, 15: first, 3: second, 16: second},
        {3: uniform, 16: colour[3]},
        {2: uniform, 3: uniform, 16: colour[3]},
        {16: uniform},
        {15: uniform, 16: uniform},
        {2: uniform, 3: uniform},
    ]
    maps = np.array([np.column_stack(list((colour | some).values())) for some in departures])
    return maps[:, :, None].repeat(CELLS, axis=2)


class RoomsAgent:
    """Plans to the end of the visit, and tests its hypotheses about the room as it leaves."""

    informed = True
    belief_axes = types.MappingProxyType({"room × reward": ("room", "cell that pays")})

    def __init__(self, briefing: Briefing, **settings: Any) -> None:
        self.settings = chosen = RoomsAgentSettings.of(settings)
        colours = briefing.model.settings.colours
        model = thesis_model(chosen.reward) if chosen.thesis else open_model(colours, chosen.reward)
        self.engine = engine = chosen.engine(model, depth=MOVES_PER_VISIT, horizon=MOVES_PER_VISIT)
        self.reductions = (
            [Reduction(engine, A={COLOUR: room_identities()})] * colours
            if chosen.thesis
            else [Reduction(engine, A={REWARD: one_cell_pays(c, colours)}) for c in range(colours)]
        )
        """The hypotheses that a visit to each colour bears on."""
        names = map(str, range(1, 13)) if chosen.thesis else (f"cell {c}" for c in _CANDIDATES)
        self.belief_labels = {"hypotheses": list(names)}
        if chosen.structure == "average":
            for reduction in self.reductions:
                reduction.average()

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self.adopted: list[str] = []
        """The hypotheses that model reduction has accepted."""
        self._enter(observation)

    def _enter(self, observation: Observation) -> None:
        self.colour = int(observation["colour"])
        self.engine.start((START, 0, self.colour))

    def action_values(self) -> np.ndarray:
        return self.engine.action_values()

    def act(self) -> int:
        return self.engine.act(self.rng)

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        engine = self.engine
        engine.observe(action, (int(observation["landed"]), int(reward > 0), self.colour))
        leaving = engine.time == MOVES_PER_VISIT
        if leaving or not self.settings.thesis:  # a hidden room is best judged in hindsight
            engine.learn()
        if leaving:
            self._revise(self.reductions[self.colour])
            of_move = engine.log_evidence
            self._enter(observation)
            engine.log_evidence = of_move  # the next visit's start would hide it

    def _revise(self, reduction: Reduction) -> None:
        if reduction.adopted is None:
            self.settings.revise(reduction)
            if (found := reduction.adopted) is not None:
                self.adopted.append(
                    str(found + 1)
                    if self.settings.thesis
                    else f"colour {self.colour}: cell {_CANDIDATES[found]}"
                )

    def beliefs(self) -> dict[str, np.ndarray]:
        pays, room = self.engine.probabilities("A", REWARD)[1], self.engine.posterior(ROOM)
        return {
            "reward in this room": (pays @ room).reshape(SIDE, SIDE),
            "room × reward": pays.T,
            "hypotheses": self.reductions[self.colour].weights(),
        }


AIF = functools.partial(RoomsAgent, learning_rate=0)
AIF_PL = functools.partial(RoomsAgent)
AIF_PL_NO_NOVELTY = functools.partial(RoomsAgent, novelty="off")
AIF_BMR = functools.partial(RoomsAgent, structure="reduce")
AIF_BMA = functools.partial(RoomsAgent, structure="average")
