"""Training: rounds of play, each followed by a new model."""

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

_ROUNDS = (0.25, 0.35, 0.45, 0.6, 0.8, 1.0)
"""The share of the steps that is spent by the end of each. The first is played at random."""
_SLIPS = 0.1
"""The share of random actions after that. Novelty cannot ask about a variable that it lacks."""
_LONGEST_EPISODE = 2_500
_MOST_MAPS = 2


def train(briefing: Briefing, settings: GeneralSettings) -> Iterator[tuple[Model, int, list[float]]]:
    """After each round: the model, the steps so far, and the returns of the round's episodes."""
    senses, rng = Senses(briefing.observation_space), np.random.default_rng(briefing.seed)
    actions = int(briefing.action_space.n)
    vocabulary = Vocabulary(senses.names, senses.sizes, actions, np.zeros(1), {}, {})
    logs: list[Log] = []
    player, reward, spent = None, Structure(), 0
    with briefing.make_env() as env:
        for share in _ROUNDS:
            steps = round(share * settings.steps) - spent
            latest, returns = _play(env, senses, player, steps, rng)
            logs.append(latest)
            spent += steps
            log = Log(*map(np.concatenate, zip(*logs, strict=True)))
            levels = reward_levels(log.rewards[log.actions != BREAK])
            mapping = player is None and settings.places
            places = _find_places(log, briefing.seed) if mapping else vocabulary.places
            afterstates = dict(vocabulary.afterstates)
            vocabulary = dataclasses.replace(
                vocabulary, levels=levels, places=places, afterstates=afterstates
            )
            experience = Experience(log, vocabulary)
            afterstates.update(learn_afterstates(experience, afterstates if player else None))
            model = learn_model(experience, settings, reward)
            yield model, spent, returns
            if spent < settings.steps:
                player, reward = Player(model, settings, training=True), model.reward


def _play(
    env: Any, senses: Senses, player: Player | None, steps: int, rng: np.random.Generator
) -> tuple[Log, list[float]]:
    """Plays exactly `steps`. Returns them, and the return of each episode that reached its end."""
    slips = np.where(rng.random(steps) < (_SLIPS if player else 1), rng.integers(env.action_space.n, size=steps), -1)
    rows: list[tuple[list[int], int, float, bool]] = []
    returns, length, total = [], 0, 0.0
    for step, slip in enumerate(slips.tolist(), 1):
        if length == 0:
            keys, total = senses.read(env.reset()[0]), 0.0
            if player:
                player.reset(keys, rng)
        action = player.act() if player and slip < 0 else slip
        observation, reward, terminated, truncated, _ = env.step(action)
        rows.append((keys, action, reward, terminated))
        keys, length, total = senses.read(observation), length + 1, total + reward
        if terminated or truncated:
            returns.append(total)
        if terminated or truncated or length == _LONGEST_EPISODE or step == steps:
            rows.append((keys, BREAK, 0.0, False))
            length = 0
        elif player:
            player.observe(action, keys, reward)
    columns = zip(zip(*rows, strict=True), (np.int16, np.int64, float, bool), strict=True)
    return Log(*(np.array(column, kind) for column, kind in columns)), returns


def _find_places(log: Log, seed: int) -> dict[int, Places]:
    columns = list(log.keys.T)
    aliased = [key for key, own in enumerate(columns) if is_aliased(own, log.actions, columns)]
    maps = {key: learn_places(columns[key], log.actions, seed) for key in aliased[:_MOST_MAPS]}
    return {key: places for key, places in maps.items() if places}
