"""Training: rounds of play, each followed by a new model."""

import collections
import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from aigym.errors import UsageError
from aigym.settings import checked
from aigym.tasks.briefing import Briefing
from aigym_agents.clones.walk import BREAK
from aigym_agents.general.experience import Experience, Log, Vocabulary, reward_levels
from aigym_agents.general.grammar import learn_afterstates
from aigym_agents.general.model import Model, learn_model
from aigym_agents.general.places import Places, is_aliased, learn_places
from aigym_agents.general.player import Player
from aigym_agents.general.senses import Senses
from aigym_agents.general.settings import GeneralSettings

MAX_ACTIONS = 256
_ROUNDS = (0.25, 0.4, 0.5, 0.6, 0.75, 0.88, 1.0)
"""The share of the steps spent by the end of random play, of routines, and of each model's play."""
_SLIPS = 0.1
"""The share of later actions that are random. Novelty cannot ask about a variable it lacks."""
_LONGEST_EPISODE = 2_500
_MOST_MAPS = 2


Report = Callable[[int], None]


class Trained(NamedTuple):
    model: Model
    curve: list[tuple[int, float]]
    """Steps so far, and the mean return of the round that ended there, slips included."""


class _Routine:
    """Repeats a few actions, drawn for each episode.

    Random play seldom does the same thing twice, and so hides what is fixed within an episode.
    """

    def __init__(self, actions: int) -> None:
        self._actions = actions

    def reset(self, keys: list[int], rng: np.random.Generator) -> None:
        length = rng.integers(2, 5)
        routine = rng.choice(self._actions, length, replace=bool(length >= self._actions))
        self._routine = collections.deque(routine.tolist())

    def act(self) -> int:
        return self._routine[0]

    def observe(self, action: int, keys: list[int], reward: float) -> None:
        self._routine.rotate()


def train(briefing: Briefing, settings: GeneralSettings, report: Report | None = None) -> Trained:
    """Spends `settings.steps` in one training environment. `report` is told the steps so far."""
    report = report or (lambda steps: None)
    senses, rng = Senses(briefing.observation_space), np.random.default_rng(briefing.seed)
    actions = checked("The number of actions", briefing.action_space.n, int, (1, MAX_ACTIONS))
    ends = [round(share * settings.steps) for share in _ROUNDS]
    lengths = np.diff([0, *ends]).tolist()
    with briefing.make_env() as env:
        play = functools.partial(_play, env, senses, rng)
        log, returns = play(_Routine(actions), lengths[0], slips=1.0)
        places = _find_places(log, briefing.seed) if settings.places else {}
        vocabulary = Vocabulary(
            senses.names, senses.sizes, actions, np.zeros(1), places, {}, senses.lows
        )
        afterstates = learn_afterstates(Experience(log, vocabulary))
        latest = play(_Routine(actions), lengths[1], _SLIPS)[0]
        models: list[Model] = []
        rounds = [returns]
        for spent, steps in zip(ends[1:], lengths[2:], strict=False):
            report(spent)
            log = Log(*map(np.concatenate, zip(log, latest, strict=True)))
            levels = reward_levels(log.rewards[log.actions != BREAK])
            vocabulary = dataclasses.replace(vocabulary, levels=levels, afterstates={})
            experience = Experience(log, vocabulary)
            vocabulary.afterstates.update(learn_afterstates(experience, afterstates))
            models.append(learn_model(experience, settings, models[-1].reward if models else None))
            latest, returns = play(Player(models[-1], settings, training=True), steps, _SLIPS)
            rounds.append(returns)
    report(settings.steps)
    points = zip([ends[0], *ends[2:]], rounds, strict=True)
    curve = [(spent, float(np.mean(returns))) for spent, returns in points if returns]
    return Trained(models[last_sound(rounds[1:])], curve)


def last_sound(rounds: list[list[float]]) -> int:
    """The last round whose returns are not clearly below those of an earlier one.

    Evidence says how well a model predicts, and only play says whether its plans work.
    """
    kept = 0
    for number, returns in enumerate(rounds):
        best = rounds[kept]
        if len(best) > 1:
            own = returns if len(returns) > 1 else [min(best + returns)] * 2
            error = math.sqrt(sum(np.var(each, ddof=1) / len(each) for each in (best, own)))
            if np.mean(own) < np.mean(best) - 2 * error:
                continue
        kept = number
    return kept


def _play(
    env: Any,
    senses: Senses,
    rng: np.random.Generator,
    player: Player | _Routine,
    steps: int,
    slips: float,
) -> tuple[Log, list[float]]:
    """Plays exactly `steps`. Returns them, and the return of each episode that reached its end."""
    randoms = np.where(rng.random(steps) < slips, rng.integers(env.action_space.n, size=steps), -1)
    rows: list[tuple[list[int], int, float, bool]] = []
    returns, length, total = [], 0, 0.0
    for step, slip in enumerate(randoms.tolist(), 1):
        if length == 0:
            keys, total = senses.read(env.reset()[0]), 0.0
            player.reset(keys, rng)
        action = player.act() if slip < 0 else slip
        observation, reward, terminated, truncated, _ = env.step(action)
        rows.append((keys, action, float(reward), bool(terminated)))
        keys, length, total = senses.read(observation), length + 1, total + reward
        if terminated or truncated:
            returns.append(total)
        if terminated or truncated or length == _LONGEST_EPISODE or step == steps:
            rows.append((keys, BREAK, 0.0, False))
            length = 0
        else:
            player.observe(action, keys, reward)
    seen, *others = map(np.array, zip(*rows, strict=True))
    for key in np.flatnonzero(((seen < 0) | (seen >= senses.sizes)).any(axis=0)):
        raise UsageError(f"{senses.names[key]} took a value outside its observation space.")
    return Log(seen.astype(np.int16), *others), returns


def _find_places(log: Log, seed: int) -> dict[int, Places]:
    columns = list(log.keys.T)
    aliased = [key for key, own in enumerate(columns) if is_aliased(own, log.actions, columns)]
    maps = {key: learn_places(columns[key], log.actions, seed) for key in aliased[:_MOST_MAPS]}
    return {key: places for key, places in maps.items() if places}
