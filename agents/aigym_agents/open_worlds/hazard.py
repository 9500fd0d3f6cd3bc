"""`aif-open` on the hazard grid."""

import dataclasses
import itertools
from typing import Any

import numpy as np
from scipy import special

from aigym.envs.core.world import Observation, pack
from aigym.envs.hazard.dynamics import HIT_REWARD, STRANDED_REWARD
from aigym.envs.hazard.sensors import Sensor
from aigym.envs.hazard.settings import Level
from aigym.errors import UsageError
from aigym.settings import setting
from aigym.tasks.briefing import Briefing
from aigym.tasks.hazard.model import OpenLevel
from aigym.tasks.hazard.posterior import SensorFilter
from aigym_agents.engine.planning import choose
from aigym_agents.open_worlds.hazard_planning import action_costs, saliences
from aigym_agents.open_worlds.settings import OpenSettings

RATES = np.linspace(0.05, 0.95, 7)
SENSORS = np.array(list(itertools.product(RATES, repeat=2)))
"""(sensors, 2): a cue's chance on a hazard and on a safe cell. Equal ones are "none of these"."""
MAX_STATES = 2**21
_WALL = 1e6


@dataclasses.dataclass(frozen=True)
class HazardAgentSettings(OpenSettings):
    step_cost: float = setting(1.0, "The cost of a step, in nats", limits=(0, 1000))
    reward_steps: float = setting(15.0, "The steps that a reward is worth", limits=(0, 1000))
    thrift: float = setting(0.2, "The steps that a unit of battery is worth", limits=(0, 1))
    foresight: float = setting(0.5, "The share of a small risk left once cues come", limits=(0, 1))
    sweeps: int = setting(3, "A plan may recharge one time fewer than this", limits=(1, 100))


class HazardAgent:
    """Infers hazards and sensor together, and takes the action of least expected free energy."""

    informed = True

    def __init__(self, briefing: Briefing, **settings: Any) -> None:
        self.settings = chosen = HazardAgentSettings.of(settings)
        level, self.horizon = briefing.model, briefing.horizon
        if (states := level.size**2 * level.battery) > MAX_STATES:
            raise UsageError(
                f"aif-open needs cells × battery to be at most {MAX_STATES:,}, not {states:,}."
            )
        self.sensors = SENSORS if chosen.structure else np.array([[level.p_detect, level.p_false]])
        self.ambiguities = special.entr(self.sensors) + special.entr(1 - self.sensors)
        self.level = OpenLevel(
            **{field.name: getattr(level, field.name) for field in dataclasses.fields(Level)},
            sensors=tuple(itertools.starmap(Sensor, self.sensors.tolist())),
            sensor_chances=(1 / len(self.sensors),) * len(self.sensors),
        )

    def _bordered(self, cell: Any) -> Any:
        """Its index once the grid has a border."""
        size = self.level.size
        return cell + size + 3 + 2 * (cell // size)

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng, self.observation, self.steps_left = rng, observation, self.horizon
        level, chosen = self.level, self.settings
        self.filter = SensorFilter(level, observation)
        self.walls = np.float32(_WALL) * np.pad(self.filter.walls, 1, constant_values=True).ravel()
        self.chargers = self._bordered(self.filter.chargers)
        self.rules = pack(
            {name: getattr(level, name) for name in ("size", "battery", "charge")}
            | {"start": self._bordered(int(observation["cell"])), "foresight": chosen.foresight}
            | {"hit_cost": -HIT_REWARD * chosen.reward_steps, "sweeps": chosen.sweeps}
        )

    def expected_free_energy(self) -> np.ndarray:
        """(actions,): the expected cost to the goal, less the next step's salience, in nats."""
        chosen, beliefs = self.settings, self.filter
        cell, goal, battery = (int(self.observation[key]) for key in ("cell", "goal", "battery"))
        # Stranding loses the rest of the episode too, and charge that outlasts it is worth nothing.
        stranding = self.steps_left - STRANDED_REWARD * chosen.reward_steps
        thrift = chosen.thrift * (self.steps_left > battery)
        world = self.rules, beliefs.chances, self.walls, self.chargers
        now = self._bordered(cell), self._bordered(goal), battery
        energies = chosen.step_cost * action_costs(*world, *now, stranding, thrift)
        if chosen.epistemic:
            ahead = beliefs.successors[cell]
            belief = beliefs.given_sensor, beliefs.sensors, self.sensors, self.ambiguities
            energies -= saliences(beliefs.walls, self.level.radius, ahead, *belief)
        return energies

    def action_values(self) -> np.ndarray:
        return -self.expected_free_energy()

    def act(self) -> int:
        return choose(self.action_values(), self.settings.action_precision, self.rng.random())

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        self.filter.update(observation)
        self.observation = observation
        self.steps_left = max(self.steps_left - 1, 0)

    def beliefs(self) -> dict[str, np.ndarray]:
        """`sensor` has a row for each cue rate on a hazard, and a column for each elsewhere."""
        side = round(len(self.sensors) ** 0.5)
        return {
            "hazard": self.filter.as_grid(self.filter.chances),
            "sensor": self.filter.sensors.reshape(side, side),
        }


AIF_OPEN = HazardAgent
