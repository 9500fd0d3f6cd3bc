"""An id's episodes may never change. New dynamics need a new version, and a new hash here."""

import hashlib
import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

from aigym.registry import TASKS

HASHES = {
    "aigym/ABCD-v0": "7d802c90c001b7fa",
    "aigym/ABCB-v0": "1b7d94fa6e4462af",
    "aigym/ABCDRepeat-v0": "4a89bbadb7ba0807",
    "aigym/Geocaching-v0": "76bb1a3ab193bcdd",
    "aigym/RoomForaging-v0": "7f6a152aab0e8c2c",
    "aigym/RuleLearning-v0": "883cd258064b85bd",
    "aigym/HazardGrid-v0": "78bb2468d75309a8",
    "aigym/HazardGridEasy-v0": "93ace62b2a5e3b9e",
    "aigym/HazardGridHard-v0": "bb1d2ea04fde5ead",
    "aigym/HazardTeam-v0": "2c60a49d179ed142",
    "aigym/MazeOpen-v0": "d92e4c15d02fd280",
    "aigym/RoomForagingOpen-v0": "de367bc039b71238",
    "aigym/RuleLearningOpen-v0": "afed857425998dab",
    "aigym/GeocachingOpen-v0": "5216518075e0070f",
    "aigym/HazardGridOpen-v0": "a322d97c3105a589",
}


def trajectory_hash(env_id, steps=1500):
    """Of all that random actions meet, from one seed, across the ends of episodes."""
    team = env_id not in gym.registry
    env = pettingzoo.make("parallel", env_id) if team else gym.make(env_id)
    rng, found = np.random.default_rng(0), hashlib.sha256()

    def note(value):
        if isinstance(value, dict | tuple):
            for part in value if isinstance(value, tuple) else map(value.get, sorted(value)):
                note(part)
        else:
            found.update(np.asarray(value, "<f8").tobytes())

    note(env.reset(seed=2027))
    for draws in rng.bit_generator.random_raw((steps, 3)).tolist():  # stable across NumPy versions
        actions = [draw % env.world.actions for draw in draws]
        outcome = env.step(
            dict(zip(env.possible_agents, actions, strict=True)) if team else actions[0]
        )
        note(outcome)
        if not env.agents if team else any(outcome[2:4]):
            note(env.reset())
    return found.hexdigest()[:16]


@pytest.mark.parametrize("env_id", [entry.env_id for entry in TASKS.values() if entry.env_id])
def test_a_fixed_trajectory_is_unchanged(env_id):
    assert trajectory_hash(env_id) == HASHES[env_id]


def test_plain_python_gives_the_same_episodes():
    """For debuggers and coverage."""
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    found = subprocess.check_output([sys.executable, __file__], env=variables, text=True)
    assert dict(map(str.split, found.splitlines())) == HASHES


if __name__ == "__main__":
    for entry in TASKS.values():
        if entry.env_id:
            print(entry.env_id, trajectory_hash(entry.env_id))
