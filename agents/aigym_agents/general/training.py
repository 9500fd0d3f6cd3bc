"""Training: rounds of play, each followed by a new model."""

import collections
import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from aigym.tasks.briefing import Briefing
from aigym_agents.clones.walk import BREAK
from aigym_agents.general.experience import Experience, Log, Vocabulary, reward_levels
from aigym_agents.general.grammar import learn_afterstates
from aigym_agents.general.model import Model, learn_model
from aigym_agents.general.places import Places, is_aliased, learn_places
from aigym_agents.general.player import Player
from aigym_agents.general.rewards import Structure
from aigym_agents.general.senses import Senses
from aigym_agents.general.settings import GeneralSettings

_WANDERING, _ROUNDS = 0.25, (0.4, 0.5, 0.6, 0.8, 1.0)
"""The share of the steps that is spent by the end of random play, and of each round."""
_SLIPS = 0.1
"""The share of later actions that are random. Novelty cannot ask about a variable it lacks."""
_LONGEST_EPISODE = 2_500
_MOST_MAPS = 2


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


def train(briefing: Briefing, settings: GeneralSettings) -> Iterator[tuple[Model, int, list[float]]]:
    """After each round: the model, the steps so far, and the returns of the round's episodes."""
    senses, rng = Senses(briefing.observation_space), np.random.default_rng(briefing.seed)
    actions, spent = int(briefing.action_space.n), round(_WANDERING * settings.steps)
    player: Player | _Routine = _Routine(actions)
    with briefing.make_env() as env:
        log, _ = _play(env, senses, player, spent, 1.0, rng)
        places = _find_places(log, briefing.seed) if settings.places else {}
        vocabulary = Vocabulary(senses.names, senses.sizes, actions, np.zeros(1), places, {})
        afterstates = learn_afterstates(Experience(log, vocabulary))
        reward = Structure()
        for share in _ROUNDS:
            steps = round(share * settings.steps) - spent
            latest, returns = _play(env, senses, player, steps, _SLIPS, rng)
            log, spent = Log(*map(np.concatenate, zip(log, latest, strict=True))), spent + steps
            levels = reward_levels(log.rewards[log.actions != BREAK])
            vocabulary = dataclasses.replace(vocabulary, levels=levels, afterstates={})
            experience = Experience(log, vocabulary)
            vocabulary.afterstates.update(learn_afterstates(experience, afterstates))
            model = learn_model(experience, settings, reward)
            yield model, spent, returns
            if spent < settings.steps:
                player, reward = Player(model, settings, training=True), model.reward


def _play(
    env: Any,
    senses: Senses,
    player: Player | _Routine,
    steps: int,
    slips: float,
    rng: np.random.Generator,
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
        rows.append((keys, action, reward, terminated))
        keys, length, total = senses.read(observation), length + 1, total + reward
        if terminated or truncated:
            returns.append(total)
        if terminated or truncated or length == _LONGEST_EPISODE or step == steps:
            rows.append((keys, BREAK, 0.0, False))
            length = 0
        else:
            player.observe(action, keys, reward)
    columns = zip(zip(*rows, strict=True), (np.int16, np.int64, float, bool), strict=True)
    return Log(*(np.array(column, kind) for column, kind in columns)), returns


def _find_places(log: Log, seed: int) -> dict[int, Places]:
    columns = list(log.keys.T)
    aliased = [key for key, own in enumerate(columns) if is_aliased(own, log.actions, columns)]
    maps = {key: learn_places(columns[key], log.actions, seed) for key in aliased[:_MOST_MAPS]}
    return {key: places for key, places in maps.items() if places}
