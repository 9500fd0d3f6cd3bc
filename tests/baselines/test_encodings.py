import numpy as np
import pytest

import aigym
from aigym.registry import TASKS
from aigym_baselines.encodings import encoding_for

SOLO = [name for name, entry in TASKS.items() if entry.world]


def wander(task, lanes=6, steps=70):
    env = aigym.get_task(task).make_vector(lanes)
    env.reset(seed=0)
    moves = np.random.default_rng(0).integers(env.single_action_space.n, size=(steps, lanes))
    return encoding_for(env.single_observation_space), [env.step(move)[0] for move in moves]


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
        assert encoding.codes_of_one(lane).tolist() == codes[2].tolist()


def test_the_hint_is_seen_from_the_agents_cell():
    encoding = encoding_for(aigym.get_task("geocaching").world().observation_space())
    rest = {"rewarded": 0, "last_action": 0}
    for cell, hint, (row, column) in [(44, 44, (3, 3)), (44, 36, (2, 5)), (90, 27, (0, 6))]:
        assert encoding.codes_of_one({"cell": cell, "hint": hint, **rest})[0] == 7 * row + column


@pytest.mark.parametrize("task", ["hazard", "hazard-easy"])
def test_hazard_features_match_slices_of_the_map(task):
    encoding, batches = wander(task)
    for step, batch in enumerate(batches):
        lane = step % 6
        fields, walls = fields_of(encoding, batch, lane), batch["walls"][lane]
        row, column = here = np.array(divmod(batch["cell"][lane], len(walls)))
        square = np.pad(walls, 2, constant_values=1)[row : row + 5, column : column + 5]
        assert fields["walls"] == square.ravel().tolist()
        middle = len(batch["cues"][lane]) // 2
        assert fields["beside"] == [
            2
            if square[2 + down, 2 + across]
            else batch["cues"][lane][middle + down, middle + across]
            for down, across in [(-1, 0), (0, 1), (1, 0), (0, -1)]
        ]
        charger = min(np.argwhere(batch["chargers"][lane]) - here, key=lambda to: abs(to).sum())
        goal = divmod(batch["goal"][lane], len(walls)) - here
        for name, offset in (("charger", charger), ("goal", goal)):
            assert fields[f"{name}_offset"] == (offset.clip(-5, 5) + 5).tolist()
            assert fields[f"{name}_side"] == [(np.sign(offset) + 1) @ (3, 1)]
