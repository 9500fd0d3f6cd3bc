import gymnasium as gym
import numpy as np
import pytest

import aigym
from aigym.envs.core.grid import distances_from, successor_table
from aigym.registry import TASKS
from aigym.tasks.hazard.filter import HazardFilter
from aigym_baselines.catalogue import tuned_settings
from aigym_baselines.encodings import batch_of_one, raw
from aigym_baselines.tailored import RISK_EDGES, encoding_for

SOLO = [name for name, entry in TASKS.items() if entry.env_id in gym.registry]


def wander(task, lanes=6, steps=70):
    env = aigym.get_task(task).make_vector(lanes)
    env.reset(seed=0)
    moves = np.random.default_rng(0).integers(env.single_action_space.n, size=(steps, lanes))
    encoding = encoding_for(tuned_settings("ppo", task, {}), env.single_observation_space)
    return encoding, [env.step(move)[0] for move in moves]


def fields_of(encoding, batch, lane):
    codes = encoding.codes(batch)[lane]
    return {name: codes[encoding.columns([name])].tolist() for name in encoding.fields}


@pytest.mark.parametrize("task", SOLO)
def test_codes_stay_in_range_and_agree_between_one_lane_and_many(task):
    encoding, batches = wander(task)
    for batch in batches:
        codes = encoding.codes(batch)
        assert ((codes >= 0) & (codes < encoding.levels)).all()
        assert (encoding.one_hot(codes).sum(1) == codes.shape[1]).all()
        lane = {key: values[2] for key, values in batch.items()}
        assert encoding.codes(batch_of_one(lane)).tolist() == [codes[2].tolist()]


def test_the_hint_is_seen_from_the_agents_cell():
    encoding = wander("geocaching")[0]
    rest = {"rewarded": 0, "last_action": 0}
    for cell, hint, (row, column) in [(44, 44, (3, 3)), (44, 36, (2, 5)), (90, 27, (0, 6))]:
        assert encoding.codes_of_one({"cell": cell, "hint": hint, **rest})[0] == 7 * row + column


@pytest.mark.parametrize("task", ["hazard", "hazard-easy"])
def test_hazard_features_match_a_search_from_every_target(task):
    encoding, batches = wander(task)
    for step, batch in enumerate(batches):
        lane = step % 6
        fields, cell = fields_of(encoding, batch, lane), batch["cell"][lane]
        successors = successor_table(batch["walls"][lane] == 0, 4)
        targets = {
            "goal": [batch["goal"][lane]],
            "charger": np.flatnonzero(batch["chargers"][lane]),
        }
        for name, cells in targets.items():
            far = np.min([distances_from(successors, target) for target in cells], axis=0)
            assert fields[f"{name}_distance"] == [min(far[cell], 20)]
            assert fields[f"to_{name}"] == [
                0 if ahead == cell else 1 + (far[ahead] < far[cell]) for ahead in successors[cell]
            ]
        cues, middle = batch["cues"][lane], len(batch["cues"][lane]) // 2
        beside = cues[middle + np.array([-1, 0, 1, 0]), middle + np.array([0, 1, 0, -1])]
        assert fields["cues_beside"] == beside.tolist()
        spare = np.clip(batch["battery"][lane] - far[cell], 0, 20)
        expected = 3 * spare - fields["goal_distance"][0]
        assert encoding.potential(encoding.codes(batch))[lane] == expected


@pytest.mark.parametrize("task", ["hazard", "hazard-easy"])
def test_the_map_is_the_informed_agents_and_routes_avoid_its_likely_hazards(task):
    world = (task := aigym.get_task(task)).world()
    encoding = encoding_for(
        tuned_settings("rl2", task, {}), world.observation_space(), level := task.model(world)
    )
    env, rng, hits = task.make_vector(12), np.random.default_rng(0), 0
    batch, notes, filters = env.reset(seed=0)[0], None, {}
    for _ in range(50):  # no battery runs out so soon
        codes, notes = encoding.read(batch, notes)
        for lane in range(12):
            seen = {key: values[lane] for key, values in batch.items()}
            if lane in filters:
                hits += len(filters[lane].update(seen))
            else:
                filters[lane] = HazardFilter(level, seen)
            chances, cell = filters[lane].chances, seen["cell"]
            assert (notes.chances[lane] == chances).all()
            risks = (chances[filters[lane].successors[cell, :4], None] > RISK_EDGES).sum(1)
            assert (codes[lane, encoding.columns(["risks"])] == risks).all()
            safe = (seen["walls"] == 0) & (chances <= 0.5).reshape(seen["walls"].shape)
            far = distances_from(successor_table(safe, 4), seen["goal"])[cell]
            assert codes[lane, encoding.first["goal_distance"]] == (far if 0 <= far < 20 else 20)
        batch = env.step(rng.integers(4, size=12))[0]
    assert hits > 5


def test_raw_inputs_read_any_mix_of_spaces():
    bounds = np.float32([0, -np.inf]), np.float32([100, np.inf])
    parts = gym.spaces.Discrete(3, start=-1), gym.spaces.MultiDiscrete([2, 5], start=[1, 1])
    space = gym.spaces.Dict(
        box=gym.spaces.Box(*bounds), bits=gym.spaces.MultiBinary(2), pair=gym.spaces.Tuple(parts)
    )
    seen = {"box": np.float32([60, -9]), "bits": np.int8([0, 1]), "pair": (-1, np.array([2, 5]))}
    encoding = raw(space, bins=4)
    codes = encoding.codes_of_one(seen)
    found = {name: codes[encoding.columns([name])].tolist() for name in encoding.fields}
    assert found == {"bits": [0, 1], "pair.0": [0], "pair.1": [1, 4], "box": [2, 0]}
    with pytest.raises(aigym.UsageError, match="outside the environment's own space"):
        encoding.one_hot(codes + 5)
    with pytest.raises(aigym.UsageError, match="one-hot inputs, and the limit"):
        raw(gym.spaces.Box(0, 255, (210, 160, 3), np.uint8), bins=8)
