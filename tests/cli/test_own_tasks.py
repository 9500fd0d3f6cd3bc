"""Every command, on tasks that are not ours, from a folder outside the project."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest

from aigym.harness import storage
from aigym.registry import TASKS
from aigym.testing import check_task

PAGE = (Path(__file__).parents[2] / "docs/adding-a-task.md").read_text("utf-8")
BANDIT = re.search(r"```python\n(# bandit.py\n.*?)```", PAGE, re.DOTALL)[1]
HABIT = """
import numpy as np
from aigym.tasks.yardsticks import RandomAgent

class Habit(RandomAgent):
    def action_values(self):
        return -np.arange(self.actions)
"""


@pytest.fixture(autouse=True)
def forgetful(tmp_path):
    before = [(registry, set(registry)) for registry in (TASKS, gym.registry)]
    (tmp_path / "habit.py").write_text(HABIT)
    yield
    sys.modules.pop("bandit", None)
    for registry, names in before:
        for name in set(registry) - names:
            del registry[name]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The bandit as a package that offers an entry point, away from the working folder."""
    site = tmp_path / "site-packages"
    (about := site / "bandit-1.0.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: bandit\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[aigym.tasks]\nbandit = bandit:BANDIT\n")
    (site / "bandit.py").write_text(BANDIT)
    monkeypatch.syspath_prepend(site)


def every_command(cli, monkeypatch, task, label):
    def run(*arguments):
        status, out, errors = cli(*arguments)
        assert status == 0, errors
        return out

    out = run("bench", "-t", task, "-a", "habit:Habit", "--episodes", 3, "--jobs", 1)
    assert label in out
    assert {r.label for r in storage.load_all("aigym-results")[0].values()} == {label}
    assert label in run("train", task, "q-learning", "--steps", 500, "--episodes", 2)
    assert "Animation" in run("watch", task, "random", "--frames", 2)
    assert "Dataset" in run("record", task, "random", "--episodes", 2, "--out", "relative")
    monkeypatch.setattr(sys, "stdin", io.StringIO("0120wdsa"))
    assert "steps" in run("play", task, "--out", "game.csv", "--seed", 1)
    assert "habit:Habit" in run("fit", "game.csv", "--task", task, "--agent", "habit:Habit")


@pytest.mark.parametrize(
    ("task", "label"),
    [
        ("bandit:BANDIT,pulls=9", "bandit,pulls=9"),
        ("abcd,test.sequence=ABCDE", "abcd,test.sequence=ABCDE"),
        ("gym:FrozenLake-v1", "gym:FrozenLake-v1"),
    ],
)
def test_every_command_takes_it(cli, monkeypatch, task, label):
    Path("bandit.py").write_text(BANDIT)
    every_command(cli, monkeypatch, task, label)


def test_every_command_takes_an_installed_task(cli, installed, monkeypatch):
    every_command(cli, monkeypatch, "bandit", "bandit")
    assert "Find the arm" in cli("list")[1]


def test_a_game_never_chooses_what_is_imported(cli, monkeypatch):
    Path("planted.py").write_text("")
    header = "format,subject,task,settings,seed,step,action,reward\n"
    for task, settings in [
        ("planted:TASK", "{}"),
        ("gym:planted:Thing-v0", "{}"),
        ("gym:aigym/ABCD-v0", '"{""world"": ""planted:World""}"'),
    ]:
        Path("game.csv").write_text(f"{header}1,s,{task},{settings},1,0,,\n")
        status, _, errors = cli("fit", "game.csv")
        assert (status, "name it with --task" in errors) == (2, True)
    assert "planted" not in sys.modules


def test_check_task_names_what_an_author_got_wrong(cli):
    Path("bandit.py").write_text(BANDIT)
    assert check_task("bandit:BANDIT") is None
    forgetful = BANDIT.replace("good_arm = below(", "good_arm = state.good_arm // 2 + below(")
    Path("forgetful.py").write_text(
        forgetful.replace('"bandit"', '"forgetful"').replace("Bandit-", "F-")
    )
    with pytest.raises(AssertionError, match="a seed decides the episode whatever came before"):
        check_task("forgetful:BANDIT")


SCRIPT = """
import functools, threading, time
from aigym.tasks.yardsticks import RandomAgent
from aigym_leaderboard.bench import bench

class Fixed(RandomAgent):
    def __init__(self, briefing, action=0):
        self.action = action
        threading.Thread(target=time.sleep, args=(1000,)).start()

    def act(self):
        return self.action

outcome = bench(BANDIT, functools.partial(Fixed, action=3), episodes=9, jobs=1)
print(outcome.grid.failures, outcome.grid.results[-1].episode_metrics["good_pulls"].tolist())
Fixed.__init__ = lambda self, briefing, action: setattr(self, "action", action)
import aigym
alone = aigym.evaluate(functools.partial(Fixed, action=3), BANDIT, episodes=9)
print([], alone.episode_metrics["good_pulls"].tolist())
"""


def test_a_script_with_no_guard_may_define_its_task_and_its_agent(tmp_path):
    (tmp_path / "script.py").write_text(BANDIT + SCRIPT)
    command = [sys.executable, "script.py"]
    benched, alone = subprocess.check_output(command, cwd=tmp_path, timeout=120).splitlines()
    assert benched == alone
    assert b"1.0" in alone


def test_a_narrow_encoding_still_gets_a_table_and_a_stray_thread_no_hang(tmp_path):
    lingering = "import threading, time\nthreading.Thread(target=time.sleep, args=(1000,)).start()"
    (tmp_path / "habit.py").write_text(HABIT + lingering)
    arguments = ["bench", "-t", "rule", "-a", "habit:Habit", "--episodes", "3", "--jobs", "1"]
    command = [sys.executable, "-c", "from aigym.cli.main import main; main()", *arguments]
    variables = os.environ | {"PYTHONIOENCODING": "cp932"}
    out = subprocess.check_output(command, cwd=tmp_path, env=variables, timeout=120).decode("cp932")
    assert re.search(r"\d-\d+\| habit:Habit .*±.* us", out)
