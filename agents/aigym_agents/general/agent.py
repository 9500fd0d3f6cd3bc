"""The agent as the harness sees it: trained on the spot, or read from a folder."""

import copy
from pathlib import Path
from typing import Any

import numpy as np

from aigym.errors import UsageError
from aigym.harness.storage import run_record, saved_runs
from aigym.tasks.briefing import Briefing
from aigym.tasks.lookup import registered
from aigym.tasks.task import Task
from aigym_agents.general import explaining, storage
from aigym_agents.general.model import Model
from aigym_agents.general.player import Player
from aigym_agents.general.senses import Senses
from aigym_agents.general.settings import GeneralSettings
from aigym_agents.general.training import Report, train

SHIPPED = Path(__file__).parent / "models"


class GeneralAgent:
    """Trains when it is built, from the spaces, the observations and the rewards alone.

    Args:
        briefing: its observations must have some discrete part.
        report: is told the training steps so far, after each round.
        **settings: fields of `GeneralSettings`.
    """

    runs = 3

    def __init__(self, briefing: Briefing, report: Report | None = None, **settings: Any) -> None:
        self.settings = GeneralSettings.of(settings)
        model, self.learning_curve = train(briefing, self.settings, report)
        self._adopt(model, briefing)

    def _adopt(self, model: Model, briefing: Briefing) -> None:
        self.model, self.senses = model, Senses(briefing.observation_space)
        self._player = Player(model, self.settings)
        self.belief_labels = dict.fromkeys(("lead in -G", "expected reward"), briefing.action_names)

    @classmethod
    def for_task(cls, task: Task) -> Any:
        """The shipped runs that were trained just as `task` trains, or else this class."""
        Senses(task.training_world().observation_space())  # refuses what it cannot read
        for folder in sorted(SHIPPED.glob("*")):
            ours, theirs = task.training_world(), registered(folder.name).training_world()
            if type(ours) is type(theirs) and ours.settings == theirs.settings:
                return Saved(folder)
        return cls

    def __deepcopy__(self, memo: dict[int, Any]) -> "GeneralAgent":
        twin = copy.copy(self)
        twin._player = copy.deepcopy(self._player, memo)
        return twin

    def reset(self, observation: Any, rng: np.random.Generator) -> None:
        self._player.reset(self.senses.read(observation), rng)

    def act(self) -> int:
        return self._player.act()

    def observe(self, action: int, observation: Any, reward: float) -> None:
        self._player.observe(action, self.senses.read(observation), reward)

    def beliefs(self) -> dict[str, np.ndarray]:
        """By action, and then the reward expected of each cell of the present context."""
        worth, (by_action, by_cell) = self._player.worth(), self._player.expected_rewards()
        beliefs = {"lead in -G": worth - worth.min(), "expected reward": by_action}
        beliefs["reward by cell"] = by_cell
        for key, places in self.model.vocabulary.places.items():
            fitting = np.isin(np.arange(len(places.symbols)), self._player.tracker.beliefs[key])
            beliefs[f"place behind {self.senses.names[key]}"] = fitting / max(fitting.sum(), 1)
        return beliefs

    def describe(self) -> str:
        """The learned model, in a few plain lines."""
        ignored = ", ".join(f"[{name}]" for name in self.senses.ignored)
        note = f"\nIgnored, as continuous or too large: {ignored}." if ignored else ""
        return explaining.describe(self.model) + note

    def draw(self, path: str | Path) -> None:
        """Saves the learned model's graph as a picture."""
        explaining.draw(self.model, Path(path))


class _Loaded(GeneralAgent):
    def __init__(self, briefing: Briefing, path: Path) -> None:
        record, model = storage.load(path)
        self.settings, self.learning_curve = record.settings, record.curve
        self.trained_on, self.training_steps = record.trained_on, record.settings.steps
        senses, vocabulary = Senses(briefing.observation_space), model.vocabulary
        spaces = senses.names, senses.sizes, briefing.action_space.n
        if spaces != (vocabulary.names, vocabulary.sizes, vocabulary.actions):
            raise UsageError(f"{path} was trained on {self.trained_on}, with other spaces.")
        self._adopt(model, briefing)


class Saved:
    """The factory for a folder that `aigym train` wrote: its runs from 0 on, or just `run`."""

    __name__ = "aif-general"

    def __init__(self, folder: str | Path, run: int | None = None) -> None:
        folder = Path(folder).expanduser().resolve()
        self._paths = [run_record(folder, number) for number in saved_runs(folder, run)]
        storage.load_record(self._paths[0])
        self.runs = len(self._paths)

    def __call__(self, briefing: Briefing) -> GeneralAgent:
        return _Loaded(briefing, self._paths[briefing.run])
