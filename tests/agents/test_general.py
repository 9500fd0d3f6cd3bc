"""The general agent, on small worlds that its grammar was not written for."""

import copy
import functools
import itertools
import json
import math
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from scipy import integrate, special, stats

import aigym
from aigym.errors import AgentError, UsageError
from aigym.harness.entrants import resolve
from aigym.harness.job import Job
from aigym.suites import CORE, TRANSFER
from aigym_agents.clones.walk import BREAK
from aigym_agents.general import GeneralAgent, Saved, beliefs, rewards, unrolling
from aigym_agents.general.experience import Experience, Log, Vocabulary, reward_levels
from aigym_agents.general.explaining import name_of
from aigym_agents.general.grammar import grammar_of
from aigym_agents.general.places import is_aliased
from aigym_agents.general.search import MAX_STATES
from aigym_agents.general.senses import Senses
from aigym_agents.general.tracking import Tracker
from aigym_agents.general.training import last_sound
from aigym_agents.general.transitions import learn_exceptions, learn_transitions
from aigym_agents.general.variables import ACTION, Event, Latch, Signal


class Story(gym.Env):
    """Plays a generator, which yields (observation, reward), and is sent each action."""

    def __init__(self, story, space, actions):
        self.story, self.observation_space = story, space
        self.action_space = spaces.Discrete(actions)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.telling = self.story(self.np_random)
        self.seen = next(self.telling)[0]
        return self.seen, {}

    def step(self, action):
        try:
            self.seen, reward = self.telling.send(action)
        except StopIteration as end:
            return self.seen, end.value, True, False, {}
        return self.seen, reward, False, False, {}


def task_of(story, space, actions):
    name = f"{story.__name__}-{len(gym.registry)}-v0"
    gym.register(name, functools.partial(Story, story, space, actions), max_episode_steps=40)
    return aigym.get_task(f"gym:{name}")


def trained(task, steps=3000, **settings):
    job = Job(functools.partial(GeneralAgent, steps=steps, **settings), task)
    assert job.counted_steps == steps
    return job.agent, np.mean([episode.rewards.sum() for episode in job.episodes(range(40))])


def corridor_task(names="ab"):
    def corridor(rng):
        """A cue at the start says which way to turn at the end. The second key is noise."""
        cue = int(rng.integers(2))
        for sign in (cue, 2, 2, 3):
            action = yield dict(zip(names, (sign, int(rng.integers(3))), strict=True)), 0.0
        return 250.0 if action == cue else -1000.0

    space = spaces.Dict(dict(zip(names, (spaces.Discrete(4), spaces.Discrete(3)), strict=True)))
    return task_of(corridor, space, 2)


def levers(rng):
    """Each of three lights has a lever that pays, and it is another in each episode."""
    good, reward = rng.integers(3, size=3), 0.0
    while True:
        light = rng.integers(3)
        reward = float((yield light, reward) == good[light])


def ring(rng):
    """Only one of seven places looks different, and the one that pays is three steps past it."""
    place = int(rng.integers(7))
    while True:
        place = (place + 2 * (yield int(place == 0), float(place == 3)) - 1) % 7


def one_shot(rng):
    shown = rng.integers(2, size=3).astype(np.int8)
    return rng.normal(5.0 * ((yield shown, 0.0) == shown[1]))


def test_it_remembers_a_cue_whatever_the_keys_are_called():
    for names in ("ab", "zy"):
        agent, mean = trained(corridor_task(names), 1000, places=False)
        assert mean == 250
        assert f"{names[1]}]" not in agent.describe()
    assert trained(corridor_task(), 1000, latches=False, places=False)[1] < 0


def test_it_learns_within_an_episode():
    task = task_of(levers, spaces.Discrete(3), 3)
    assert trained(task, 1000, latches=False)[1] > 36  # of 37 at most
    assert trained(task, 1000, latches=False, counts=False)[1] < 25


def test_it_maps_an_aliased_world():
    task = task_of(ring, spaces.Discrete(2), 2)
    agent, mean = trained(task, latches=False)
    assert "a map of 7 places" in agent.describe()
    assert mean > 14  # of 20 at most, as it must step off the place to step on it
    assert "map" not in trained(task, 400, places=False)[0].describe()


def test_variables_that_move_together_are_an_exception_to_their_tables():
    rng, keys = np.random.default_rng(4), (Signal("key", 0), Signal("key", 1))
    experience = random_experience(rng, 5000)
    log = experience.log
    log.keys[1:, 1] = np.where(log.actions[:-1] == 2, log.keys[1:, 0], log.keys[1:, 1])
    tables = learn_transitions(experience, grammar_of(experience, False), keys)[0]
    step, ahead, _ = learn_exceptions(experience, tables, dict.fromkeys(keys, np.arange(3))).T
    assert set(step // 2 % 3) == {2}
    assert set(ahead) == {0, 4, 8}


def test_it_takes_one_step_episodes_with_continuous_rewards():
    assert trained(task_of(one_shot, spaces.MultiBinary(3), 2), 1000)[1] > 4.5


def test_novelty_finds_a_reward_that_random_play_does_not():
    def lock(rng):
        depth = 0
        while depth < 12:
            depth = depth + 1 if (yield depth, 0.0) == depth % 3 else 0
        return 1.0

    task = task_of(lock, spaces.Discrete(12), 3)
    assert trained(task, 6000)[1] == 1


def random_experience(rng, rows=300):
    actions = np.where(rng.random(rows) < 0.05, BREAK, rng.integers(3, size=rows))
    actions[-1] = BREAK
    paid = (rng.random(rows) < 0.4) * (actions != BREAK) * 1.0
    log = Log(rng.integers(3, size=(rows, 2)), actions, paid, np.zeros(rows, bool))
    return Experience(log, Vocabulary(["x", "y"], [3, 3], 3, np.array([0.0, 1.0]), {}, {}))


def test_variables_are_the_same_in_training_and_in_play():
    experience = random_experience(np.random.default_rng(0))
    grammar, log = grammar_of(experience, True), experience.log
    variables, rows = [*grammar.signals, *grammar.latches], []
    assert {(latch.back, bool(latch.until)) for latch in grammar.latches} >= {(4, 0), (0, 1)}
    for row, keys in enumerate(log.keys.tolist()):
        if log.actions[row - 1] == BREAK:
            tracker = Tracker(experience.vocabulary, variables)
        rows.append(tracker.step(log.actions[row - 1], keys, int(log.rewards[row - 1])))
    assert np.array_equal(np.transpose(rows), [experience.column(each) for each in variables])


def test_evidence_is_beta_binomial(monkeypatch):
    """With a prior that stays at a half, each cell's counts in each era have a closed form."""
    experience = random_experience(np.random.default_rng(1))
    log, blend = experience.log, rewards.blend
    monkeypatch.setattr(rewards, "_count", rewards._count.py_func)
    monkeypatch.setattr(rewards, "blend", lambda n, of, _, weight: blend(n, of, 0.5, weight))
    cleared = Event(Signal("key", 1), 2)
    structure = rewards.Structure((ACTION, Signal("key", 0)), cleared_by=cleared)
    eras = ((np.roll(log.actions, 1) == BREAK) | (log.keys[:, 1] == 2)).cumsum()
    counts = np.zeros((eras[-1] + 1, 3, 3, 2))
    np.add.at(
        counts, (eras, log.actions, log.keys[:, 0], log.rewards.astype(int)), log.actions >= 0
    )
    logs = [
        (special.betaln(*(counts + half).T) - special.betaln(half, half)).sum()
        for half in np.minimum(rewards.CONCENTRATIONS / 2, 1e6)
    ]
    expected = special.logsumexp(logs, b=[0.7, 0.1, 0.1, 0.1])
    fit = rewards.RewardFit(experience, True)
    assert fit.log_evidence(structure) == pytest.approx(expected, abs=1e-3)
    assert fit._count(structure)[1][0] == pytest.approx(logs, abs=1e-3)


def test_novelty_is_the_mutual_information_of_an_outcome_and_its_chance():
    for a, b in ((1.0, 1.0), (2.0, 7.0)):
        doubt = integrate.quad(lambda p: stats.beta.pdf(p, a, b) * stats.entropy([p, 1 - p]), 0, 1)  # noqa: B023
        chances = np.array([a, b]) / (a + b)
        assert beliefs.novelty(chances, a + b) == pytest.approx(stats.entropy(chances) - doubt[0])


def test_values_agree_with_the_true_frozen_lake():
    agent = trained(aigym.get_task("gym:FrozenLake-v1"), 20_000, counts=False, latches=False)[0]
    moves, true = gym.make("FrozenLake-v1").unwrapped.P, np.zeros(16)
    for _, state in itertools.product(range(300), range(16)):
        outcomes = moves[state].values()
        true[state] = max(sum(p * (r + 0.99 * true[s]) for p, s, r, _ in own) for own in outcomes)
    process, offsets, _ = unrolling.unroll(agent.model, agent.settings)
    assert process.values[offsets[0][0]] / 3 == pytest.approx(true[0], abs=0.1)


def test_noise_is_not_taken_for_aliasing():
    rng = np.random.default_rng(2)
    actions = np.where(np.arange(5000) % 50 == 49, BREAK, rng.integers(2, size=5000))
    noise, hidden = rng.integers(2, size=5000), np.roll(actions == 1, 1).cumsum() % 3
    assert not is_aliased(noise, actions, [noise])
    assert is_aliased(hidden // 2, actions, [hidden // 2, noise])
    assert not is_aliased(hidden // 2, actions, [hidden])


def test_many_rewards_become_a_few_levels_that_keep_their_mean():
    paid = np.random.default_rng(3).lognormal(size=1000) - 2
    levels = reward_levels(paid)
    nearest = levels[np.abs(paid[:, None] - levels).argmin(axis=1)]
    assert len(levels) <= 8
    assert nearest.mean() == pytest.approx(paid.mean(), abs=0.02)


def test_a_key_is_described_by_its_own_values():
    senses = Senses(spaces.Dict(cue=spaces.Discrete(2), phase=spaces.Discrete(3, start=1)))
    vocabulary = Vocabulary(senses.names, senses.sizes, 2, np.zeros(1), {}, {}, senses.lows)
    _, code = senses.read({"cue": 0, "phase": 3})
    latch = Latch(Signal("key", 0), Event(Signal("key", 1), code))
    assert name_of(latch, vocabulary) == "cue at the last phase=3"


def test_a_rare_huge_penalty_leaves_levels_for_the_usual_rewards():
    rng = np.random.default_rng(4)
    usual = rng.integers(2, size=5000) + rng.normal(0, 0.1, 5000)
    levels = reward_levels(np.append(usual, [-100] * 5))
    assert levels[0] == -100
    assert np.abs(usual[:, None] - levels).min(axis=1).mean() < 0.05


def test_a_model_that_played_clearly_worse_is_not_kept():
    good, level, bad = [9, 10, 11], [8, 10, 11], [0, 1, 2]
    assert last_sound([bad, good, level]) == 2
    assert last_sound([good, bad, bad]) == 0
    assert last_sound([[], [], []]) == 2


def test_senses_read_nested_spaces_and_say_what_they_ignore():
    inner = spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiDiscrete([2, 5], start=[4, 0])])
    large, real = spaces.MultiBinary(1000), spaces.Box(0, 1)
    senses = Senses(spaces.Dict(b=inner, large=large, real=real, id=spaces.Discrete(10**9)))
    assert (senses.names, senses.sizes) == (["b[0]", "b[1][0]", "b[1][1]"], [3, 2, 5])
    assert senses.read({"b": (1, np.array([4, 3]))}) == [2, 0, 3]
    assert sorted(senses.ignored) == ["id", "large", "real"]


def test_a_world_with_too_many_states_gets_a_model_of_part_of_it():
    def dials(rng):
        while True:
            yield rng.integers(300, size=3), 0.0

    agent = trained(task_of(dials, spaces.MultiDiscrete([300] * 3), 2), 1000)[0]
    assert 250 < math.prod(map(len, agent.model.values.values())) <= MAX_STATES


def test_bad_observations_are_refused():
    with pytest.raises(UsageError, match="observation is continuous"):
        aigym.evaluate("aif-general", "gym:CartPole-v1")
    with pytest.raises(AgentError, match="observation took a value outside"):
        trained(task_of(ring, spaces.Discrete(1), 2))


def test_shipped_runs_serve_the_tasks_that_train_alike():
    for task in map(aigym.get_task, (*CORE.tasks, *TRANSFER.tasks)):
        factory = resolve("aif-general", task).factory
        assert (type(factory), factory.runs) == (Saved, 3)
    assert resolve("aif-general", aigym.get_task("rule,trials=12")).factory is GeneralAgent


def test_a_copy_plays_on_alone():
    job = Job("aif-general", "rule")
    agent, rng = job.fresh_agent(0)
    observation = job.env.reset(seed=0)[0]
    agent.reset(observation, rng)
    twin, before = copy.deepcopy(agent), agent.beliefs()
    twin.observe(3, observation, 1.0)
    assert not np.array_equal(twin.beliefs()["expected reward"], before["expected reward"])
    assert all(np.array_equal(array, before[name]) for name, array in agent.beliefs().items())


def test_training_saves_a_model_that_plays_as_it_did(cli):
    task = "gym:FrozenLake-v1,is_slippery=false"
    status, out, _ = cli("train", task, "aif-general", "--steps", 3000, "--episodes", 5)
    assert status == 0
    assert "The reward depends on" in out
    (record,) = Path("aigym-training").glob("*/run-0.json")
    assert record.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    fresh = Job(functools.partial(GeneralAgent, steps=3000), task).play(0)
    assert np.array_equal(Job(Saved(record.parent), task).play(0).actions, fresh.actions)
    assert fresh.rewards.sum() == 1

    assert "other settings" in cli("train", task, "aif-general", "--steps", 200)[2]
    assert "Did you mean 'novelty'" in cli("train", task, "aif-general", "--set", "novel=false")[2]
    with pytest.raises(AgentError, match="with other spaces"):
        Job(Saved(record.parent), "rule")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"actions": 9}))
    with pytest.raises(AgentError, match="damaged or edited"):
        Job(Saved(record.parent), task)
    record.write_text("{}")
    with pytest.raises(UsageError, match="not a model of aif-general"):
        Saved(record.parent)
