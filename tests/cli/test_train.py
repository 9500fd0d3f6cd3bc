import json
import sys
from pathlib import Path

import pytest

from aigym.errors import EXTRAS

QUICK = ("train", "rule", "q-learning", "--episodes", 5, "--steps")
RECORD = Path("aigym-training/rule-q-learning/run-0.json")


def test_training_saves_plots_and_scores(cli):
    status, out, err = cli(*QUICK, "1e4", "--set", "learning-rate = 0.5", "--set", "fields=what")
    assert status == 0
    record = json.loads(RECORD.read_text())
    assert (
        record["settings"].items()
        >= {"steps": 10_000, "learning_rate": 0.5, "fields": "what"}.items()
    )
    assert f"{record['steps']:,} steps" in err
    assert RECORD.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    assert "On 5 fresh episodes" in out


def test_a_finished_run_is_never_overwritten(cli):
    cli(*QUICK, "1,000")
    saved = RECORD.read_bytes()
    assert "Found" in cli(*QUICK, "1000")[1]
    status, _, err = cli(*QUICK, "2000")
    assert status == 2
    assert "steps = 1000, not 2000" in err
    assert RECORD.read_bytes() == saved


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rulr ppo", "Did you mean 'rule'"),
        ("rule pp0", "Did you mean 'ppo'"),
        ("rule shai-k", "Unknown RL baseline"),
        ("rule ppo --set inputs=hazard", "made for another task"),
        ("rule ppo --steps 0", "steps must be from 1"),
        ("rule ppo --steps lots", "whole number"),
        ("rule ppo --run -1", "run must be from 0"),
        ("rule ppo --episodes 1", "episodes must be from 2"),
        ("rule ppo --set lane=4", "Did you mean 'lanes'"),
        ("rule ppo --set lanes", "NAME=VALUE"),
        ("rule ppo --set discount=nan", "discount must be"),
        ("rule ppo --device gpu", "'gpu' cannot be used"),
        ("rule rl2 --device cuda:99", "'cuda:99' cannot be used"),
        ("rule rl2 --set hazard_map=true", "for the hazard grid alone"),
        (
            "abcd-repeat rl2 --steps 1e9 --set lanes=4096 --set minibatches=1 --set width=2",
            "too large",
        ),
        ("rule rl2 --set lanes=7", "multiple of minibatches"),
        ("rule rl2 --set clock=feedbak", "Did you mean 'feedback'"),
        ("abcd-repeat rl2-large --set width=1024", "too large"),
        ("hazard dqn --set history=64 --set replay=2e6", "too large"),
        ("hazard ppo --set history=64 --set lanes=8192", "too large"),
        ("rule q-learning --device cuda", "CPU alone"),
        ("rule q-learning --set fields=wat", "Did you mean 'what'"),
        ("rule q-learning --set history=60", "2^63 states"),
    ],
)
def test_bad_input_gives_one_line_and_writes_nothing(cli, arguments, cause):
    status, _, err = cli("train", *arguments.split())
    assert (status, err.count("\n")) == (2, 1)
    assert cause in err
    assert not list(Path().iterdir())


def test_without_the_extra_it_names_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, EXTRAS["rl"][0], None)
    status, _, err = cli("train", "rule", "rl2")
    assert (status, err.count("\n")) == (2, 1)
    assert 'pip install "active-inference-gym[rl]"' in err
