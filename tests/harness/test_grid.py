"""Runs that survive and scale. Every worker here is a real process."""

import dataclasses
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import aigym
from aigym.harness import inputs, storage
from aigym.harness.grid import run_grid
from aigym.registry import TASKS

AGENTS = """
import os, pathlib, sys, time
from aigym.tasks.yardsticks import RandomAgent

class Steady(RandomAgent):
    runs = 2

class Fragile(RandomAgent):
    def reset(self, observation, rng):
        super().reset(observation, rng)
        if os.path.exists("die"):
            os.remove("die")
            os._exit(1)
        while os.path.exists("hold"):
            pathlib.Path("held").touch()
            time.sleep(0.02)

class Raises(RandomAgent):
    def observe(self, action, observation, reward):
        raise KeyError("lost")

class Illegal(RandomAgent):
    def act(self):
        return 99

class Exits(RandomAgent):
    def act(self):
        sys.exit(3)

class Crashes(RandomAgent):
    def act(self):
        os._exit(1)
"""
SOUND = ["grid_agents:Steady", "grid_agents:Fragile"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("grid_agents.py").write_text(AGENTS)


def grid(agents=SOUND, **options):
    return run_grid(["abcd"], agents, "out", **{"episodes": 4, "jobs": 1} | options)


def assert_matches_evaluate(report):
    assert report.failures == []
    saved, refusals = storage.load_all("out/abcd")
    assert refusals == []
    assert {result.agent for result in saved.values()} == {"random", "oracle", *SOUND}
    for result in saved.values():
        direct = aigym.evaluate(result.agent, "abcd", episodes=4)
        assert list(result.episodes()) == list(direct.episodes())


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_two_jobs_give_the_same_returns():
    assert_matches_evaluate(grid(jobs=2))


def test_workers_play_a_task_that_the_user_registered(monkeypatch):
    Path("own_task.py").write_text("from aigym.tasks.maze.task import MAZE")
    entry = dataclasses.replace(
        TASKS["abcd"], env_id="own/Maze-v0", task="own_task:MAZE", defaults={"block_steps": 70}
    )
    monkeypatch.setitem(TASKS, "own", entry)
    report = run_grid(["own"], [], "out", episodes=2, jobs=1)
    assert [result.lengths.tolist() for result in report.results] == [[[70, 70]]] * 2


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_resumes_to_the_same_returns(stop):
    Path("hold").touch()
    # A test run in the background would hand down an ignored SIGINT.
    script = "import signal as s; s.signal(s.SIGINT, s.default_int_handler)\n"
    script += "from aigym.cli.main import main; main()"
    arguments = f"bench -t abcd -a {SOUND[0]} -a {SOUND[1]} --episodes 4 --jobs 1 --out out"
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments.split()],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as bench:
        try:
            wait_for(lambda: Path("held").exists() and any(Path("out/abcd").glob("*steady*")))
            workers = psutil.Process(bench.pid).children()
            if stop == "SIGINT":
                os.killpg(bench.pid, signal.SIGINT)  # as a terminal does
                [line] = bench.communicate(timeout=60)[1].splitlines()
                assert (bench.returncode, "resumes" in line) == (130, True)
        finally:
            bench.kill()
    wait_for(lambda: all(map(has_ended, workers)))
    Path("hold").unlink()
    report = grid()
    assert (report.reused_runs, report.replaced) == (4, [])
    for path in Path("out/abcd").glob("reference*"):
        path.unlink()
    assert_matches_evaluate(report)


def test_a_cluster_that_loses_a_worker_gives_the_same_returns():
    distributed = pytest.importorskip("distributed")
    Path("die").touch()
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory="dask",
    ) as cluster:
        before = {nanny.pid for nanny in cluster.workers.values()}
        assert_matches_evaluate(grid(scheduler=cluster.scheduler_address))
        assert len(before - {nanny.pid for nanny in cluster.workers.values()}) == 1

        # Its workers outlive the command, so they still hold the code that they imported.
        Path("grid_agents.py").write_text(AGENTS + "# edited\n")
        assert "Restart the workers" in grid(scheduler=cluster.scheduler_address).failures[0]


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("aigym.harness.workers.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(aigym.UsageError, match="No Dask scheduler answers"):
            grid(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_failures_are_reported_and_the_rest_are_kept():
    faulty = [f"grid_agents:{name}" for name in ("Raises", "Illegal", "Exits", "Crashes")]
    report = grid([*faulty, SOUND[0]])
    raises, illegal, exits, crashes = report.failures
    assert "Raises failed on abcd at seed 1000000000000, step 0: KeyError" in raises
    assert "(grid_agents.py, line 20)" in raises
    assert "step 0" in illegal
    assert "99" in illegal
    assert "SystemExit(3)" in exits
    assert "Crashes failed on abcd: its process died" in crashes
    assert {result.agent for result in report.results} == {"random", "oracle", SOUND[0]}


CHANGING = """
import os, pathlib
from aigym.tasks.yardsticks import RandomAgent

class Trained(RandomAgent):
    def __init__(self, briefing):
        super().__init__(briefing)
        env = briefing.make_env()
        env.reset()
        env.step(0)
        self.settings = [pathlib.Path("weights.txt").read_text(), os.environ.get("AIGYM_RATE")]
        self.native = f"run-{briefing.run}.safetensors"

    def act(self):
        import late_helper
        return late_helper.ACTION

class Sly(RandomAgent):
    def act(self):
        return len(os.listdir("actions"))
"""


def test_a_saved_run_is_reused_only_while_its_inputs_stand(monkeypatch):
    Path("changing.py").write_text(CHANGING)
    Path("late_helper.py").write_text("ACTION = 1")
    Path("weights.txt").write_text("1")
    Path("run-0.safetensors").write_text("1")
    agents = ["changing:Trained", "reference"]
    first = grid(agents)

    def would_rerun():
        """Stops short of starting workers."""
        asked = []
        with monkeypatch.context() as patch:
            stub = lambda works, jobs: (None for work in works if asked.append(work.agent))  # noqa: E731
            patch.setattr("aigym.harness.workers.on_this_machine", stub)
            grid(agents)
        return set(asked)

    assert would_rerun() == set()
    with monkeypatch.context() as patch:
        patch.setenv("AIGYM_RATE", "2")
        assert would_rerun() == {"changing:Trained"}
    with monkeypatch.context() as patch:
        patch.setattr(inputs, "package_digest", lambda package: "edited")
        assert would_rerun() == {"random", "oracle", *agents}
    for name in ("changing.py", "late_helper.py", "weights.txt", "run-0.safetensors"):
        with monkeypatch.context() as patch:
            stamp = inputs._stamp
            patch.setattr(
                inputs, "_stamp", lambda p, n=name, s=stamp: s(p) + "+" * str(p).endswith(n)
            )
            assert would_rerun() == {"changing:Trained"}, name

    Path("weights.txt").write_text("2")
    second = grid(agents)
    assert second.reused_runs == 3
    assert second.results[-1].agent_settings == {"settings": ["2", None]}
    [kept] = second.replaced
    assert storage.load(kept) in first.results


def test_a_change_that_leaves_no_trace_in_files_shows_in_the_probe():
    Path("sly.py").write_text(CHANGING)
    Path("actions").mkdir()
    grid(["sly:Sly"])
    Path("actions/one").touch()
    assert grid(["sly:Sly"]).reused_runs == 2


def test_a_package_digest_covers_code_and_weights(tmp_path):
    Path("shipped/weights").mkdir(parents=True)
    digests = set()
    for name in ("__init__.py", "lazy.py", "weights/rule.safetensors") * 2:
        with Path("shipped", name).open("a") as file:
            file.write("#")
        digests.add(inputs.package_digest("shipped"))
    assert len(digests) == 6
