"""Files that version 0.1.0 saved must open, whole, in every later version."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import aigym
from aigym.harness import storage
from aigym_agents.fitting import read_subjects
from aigym_baselines.shipped import Trained
from aigym_baselines.storage import RunFiles
from aigym_baselines.trainer import Trainer
from aigym_leaderboard.verification import verify

RELEASED = Path(__file__).parent / "released"
RETURNS = {
    "geocaching-q-learning": [2, 0, 1, 0, 3, 2, 0, 0, 0, 0, 0, 0],
    "rule-rl2": [8, 12, 11, 9, 11, 9, 11, 14, 14, 14, 14, 13],
}


def test_a_result_keeps_every_value_and_gains_the_new_ones(tmp_path):
    saved = json.loads((RELEASED / "result.json").read_text())
    result = storage.load(RELEASED / "result.json")
    assert (saved.pop("format"), len(saved.pop("checksum"))) == (1, 16)
    found = result.model_dump(mode="json") | {"informed": result.informed}
    assert {name: found[name] for name in saved} == saved
    assert (result.knowledge, result.training_known) == ("general", False)
    storage.save(result, tmp_path / "again.json")
    assert storage.load(tmp_path / "again.json") == result


def test_an_edited_result_is_still_refused(tmp_path):
    text = (RELEASED / "result.json").read_text()
    (tmp_path / "edited.json").write_text(text.replace('"informed": false', '"informed": true'))
    with pytest.raises(aigym.UsageError, match="edited"):
        storage.load(tmp_path / "edited.json")


@pytest.mark.parametrize(
    ("changes", "knowledge"),
    [
        ({"informed": True}, "informed"),
        ({"agent": "shai-k"}, "tailored"),
        ({"agent": "ppo"}, "general"),
        ({"agent": "ppo", "task": "hazard"}, "tailored"),
        ({"agent": "rl2", "agent_settings": {"clock": "feedback"}}, "tailored"),
    ],
)
def test_old_results_of_our_agents_are_labelled_strictly(tmp_path, changes, knowledge):
    saved = json.loads((RELEASED / "result.json").read_text())
    (tmp_path / "old.json").write_text(json.dumps(saved | changes))
    assert storage.read(tmp_path / "old.json")[0].knowledge == knowledge


@pytest.mark.parametrize("name", RETURNS)
def test_weights_earn_what_they_did(name):
    saved = json.loads((RELEASED / name / "run-0.json").read_text())
    record = json.loads(RunFiles(RELEASED / name, 0).load_record().model_dump_json())
    assert saved.pop("settings").items() <= record["settings"].items()
    assert {name: record[name] for name in saved} == saved | {"format": 2}
    result = aigym.evaluate(Trained(RELEASED / name), saved["task"], episodes=12, seed=1)
    assert result.returns.tolist() == [RETURNS[name]]
    assert result.knowledge == "tailored"


def test_a_training_checkpoint_resumes(tmp_path):
    shutil.copy(RELEASED / "run-0.checkpoint", tmp_path)
    changes = {"steps": 6000, "lanes": 8, "minibatches": 2, "width": 4, "embedding": 2}
    trainer = Trainer("geocaching", "rl2", tmp_path, changes=changes)
    assert trainer.steps == 2400
    saved = trainer.files.load_checkpoint()[1]
    np.testing.assert_equal(trainer.learner.state(), saved)
    assert trainer.train().steps == 6000


def test_a_step_table_replays():
    [subject] = read_subjects(RELEASED / "game.csv")
    [block] = subject.blocks
    assert (subject.name, block.task.name, len(block.steps)) == ("s01", "rule", 11)
    assert block.correct == [True, False, False, True]


def test_a_result_of_shipped_weights_still_verifies():
    assert verify(RELEASED / "q-learning.json", seed=1).flags == []
