import csv
import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aigym
from aigym.harness.storage.table import as_cell, from_cell
from aigym.play import play, terminal, window
from aigym.registry import TASKS
from aigym_agents.fitting import read_subjects

SOLO = [name for name, entry in TASKS.items() if entry.env_id in gym.registry]


@pytest.fixture
def typing(monkeypatch):
    return lambda keys: monkeypatch.setattr(sys, "stdin", io.StringIO(keys))


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("task", SOLO)
def test_every_task_can_be_played_and_read_back(cli, typing, task):
    typing("2t3h" if task.startswith("rule") else "w\x1b[Cs\x1bOD")
    status, out, _ = cli("play", task, "--seed", 4, "--out", "game.csv")
    assert (status, out.splitlines()[-1][:21]) == (0, "Stopped after 4 steps")
    (subject,) = read_subjects("game.csv")
    actions = [step.action for step in subject.blocks[0].steps]
    assert (subject.name, actions) == (
        "game",
        [1, 3, 2, 4] if task.startswith("rule") else [0, 1, 2, 3],
    )


@pytest.mark.parametrize("task", SOLO)
def test_every_action_has_a_key_and_the_scene_fits_the_window(task):
    env = aigym.get_task(task).make()
    display = aigym.get_task(task).display(env.unwrapped.world)
    assert set(display.keys.values()) == set(range(env.action_space.n))
    scene = display.scene(env.reset(seed=0)[0])
    picture = window.picture(scene, [scene.status, "step 0", "", display.keys_help])
    assert np.ptp(picture[-5:], axis=(0, 1)).max() == 0 < np.ptp(picture, axis=(0, 1)).max()


def test_the_screen_does_not_depend_on_the_hidden_problem(cli, typing):
    screens = set()
    for rule in ("LLL", "RCR"):
        typing("123q")
        screens.add(cli("play", "rule", "--seed", 0, "--set", f"rule={rule}")[1].split("Stop")[0])
    (screen,) = screens
    scenes = screen.split("Q: quit")[:4]
    assert [scene.count("?") for scene in scenes] == [3, 2, 2, 2]


def test_hazard_cues_lie_where_they_were_seen():
    env = aigym.get_task("hazard").make()
    seen = env.reset(seed=0)[0] | {"cell": 11, "goal": 100}
    seen["walls"][:] = seen["chargers"][:] = seen["cues"][:] = 0
    seen["cues"][2, 0] = 1
    tiles = aigym.get_task("hazard").display(env.unwrapped.world).scene(seen).tiles
    marks = {cell: tile.text for cell, tile in enumerate(tiles) if tile.text != "."}
    assert marks == {11: "@", 22: "!", 100: "G"}


def test_a_scripted_game_goes_through_fit(cli, typing):
    typing("2 1 T\n23h\n" * 48)
    status, out, _ = cli("play", "rule", "--form", "experiment-1", "--subject", "=1+1")
    assert (status, out.splitlines()[-1][:24]) == (0, "Finished after 288 steps")
    (path,) = Path("aigym-play").iterdir()
    assert {row["subject"] for row in rows_of(path)} == {"'=1+1"}
    assert [len(block.correct) for block in read_subjects(path)[0].blocks] == [32] * 3
    for options in ([], ["--form", "experiment-1"]):
        status, out, err = cli("fit", path, *options)
        assert (status, err, "=1+1" in out) == (0, "", True)
    assert "not played with --form experiment-2" in cli("fit", path, "--form", "experiment-2")[2]


def test_a_killed_game_keeps_every_finished_step(tmp_path):
    path = tmp_path / "game.csv"
    command = [
        sys.executable,
        "-c",
        f"from aigym.play import play; play('rule', out={str(path)!r})",
    ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as game:
        game.stdin.write("21t2\n")
        game.stdin.flush()
        assert any(line.startswith("step 4") for line in game.stdout)
        game.kill()
    assert len(read_subjects(path)[0].blocks[0].steps) == 4


def test_reaction_times_leave_out_the_instructions_and_ctrl_c_saves(tmp_path, monkeypatch, typing):
    now = [0.0]

    def keys(self):
        for wait, key in ((60, "x"), (0.25, "2"), (0.5, "?"), (1, "t")):
            now[0] += wait
            yield key
        os.kill(os.getpid(), signal.SIGINT)

    typing("")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(terminal.Terminal, "keys", keys)
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    outcome = play("rule", out=tmp_path / "game.csv")
    assert [row["reaction_time"] for row in rows_of(outcome.path)] == ["", "0.2500", "1.5000"]


def test_a_window_takes_keys_until_it_is_closed(tmp_path):
    pygame.display.init()
    pygame.display.set_mode((window.WIDTH, window.HEIGHT))
    for key in (pygame.K_RETURN, pygame.K_UP, pygame.K_KP3, pygame.K_h):
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    rows = rows_of(play("rule", out=tmp_path / "game.csv", window=True).path)
    assert [row["action"] for row in rows[1:]] == ["reveal centre", "reveal right", "answer house"]


def test_a_game_never_overwrites(cli, typing):
    for keys in ("2", "22"):
        typing(keys)
        cli("play", "rule", "--subject", "../a")
    paths = sorted(Path("aigym-play").iterdir())
    assert [(p.name, len(rows_of(p))) for p in paths] == [("rule-a-1.csv", 2), ("rule-a-2.csv", 3)]
    status, _, err = cli("play", "rule", "--out", paths[0])
    assert (status, "never overwrites" in err, len(rows_of(paths[0]))) == (2, True, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hazard-team"], "several players"),
        (["rul"], "Did you mean 'rule'"),
        (["rule", "--form", "experiment-3"], "Unknown form"),
        (["rule", "--set", "trials"], "NAME=VALUE"),
        (["rule", "--set", "world=os:system"], "Unknown setting"),
        (["rule", "--set", "trials=0"], "trials must be"),
        (["rule", "--seed", "-1"], "seed must be"),
        (["rule", "--subject", "\x1b[2J"], "printable"),
    ],
)
def test_a_mistake_gives_one_line_and_no_file(cli, arguments, message):
    status, _, err = cli("play", *arguments)
    assert (status, message in err, err.count("\n"), list(Path().iterdir())) == (2, True, 1, [])


@given(st.text("'=+-@a"))
def test_cells_are_never_formulas_and_read_back_the_same(text):
    assert not as_cell(text).startswith(tuple("=+-@"))
    assert from_cell(as_cell(text)) == text
