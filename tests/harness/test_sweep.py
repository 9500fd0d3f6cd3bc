"""Runs that survive and scale. Every worker here is a real process."""

import dataclasses
import functools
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
from aigym.harness import storage
from aigym.harness.sweep import sweep
from aigym.harness.sweep.work import package_digest
from aigym.tasks.yardsticks import RandomAgent

AGENTS = """
import os, pathlib, sys, time
from aigym.tasks.yardsticks import RandomAgent

class Steady(RandomAgent):
    runs = 2

class Fragile(RandomAgent):
    def reset(self, observation, rng):
        super().reset(observation, rng)
        if os.path.exists("die"):  # and take the cluster's worker along
            os.remove("die")
            os.kill(os.getppid(), 9)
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

class Hangs(RandomAgent):
    def act(self):
        time.sleep(1000)
"""
SOUND = ["grid_agents:Steady", "grid_agents:Fragile"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("grid_agents.py").write_text(AGENTS)


def grid(agents=SOUND, tasks=("abcd",), **options):
    line_ups = [(aigym.get_task(task), [(None, agent) for agent in agents]) for task in tasks]
    return sweep(line_ups, "out", **{"episodes": 4, "jobs": 1} | options)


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


def test_variants_share_no_file_and_equal_spellings_share_a_run():
    tasks = ["abcd,block_steps=70", "abcd,test.block_steps=70", "abcd,wells=9,block-steps=70"]
    report = grid([], tasks)
    assert [result.lengths.tolist() for result in report.results] == [[[70] * 4]] * 4
    assert (len(storage.load_all("out")[0]), report.replaced) == (4, [])


def test_two_agents_cannot_share_a_name():
    twins = [functools.partial(RandomAgent), functools.partial(RandomAgent)]
    with pytest.raises(aigym.UsageError, match="Two agents are named"):
        grid(twins)


def test_a_hang_is_named_and_given_up():
    running = set()
    report = grid(
        ["grid_agents:Hangs"], timeout=12, progress=lambda done, total, names: running.update(names)
    )
    assert "grid_agents:Hangs on abcd" in running
    assert report.failures == [
        "grid_agents:Hangs failed on abcd: it did not end within 12 seconds."
    ]
    assert len(report.results) == 2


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
                assert (bench.returncode, "--resume" in line) == (130, True)
        finally:
            bench.kill()
    wait_for(lambda: all(map(has_ended, workers)))
    Path("hold").unlink()
    report = grid(resume=True)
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

        # Its workers outlive the command, and must not play the code that they met before.
        Path("grid_agents.py").write_text(AGENTS + "Steady.act = lambda self: 1 / 0\n")
        report = grid(SOUND[:1], ["gym:FrozenLake-v1"], scheduler=cluster.scheduler_address)
        assert "ZeroDivisionError" in report.failures[0]
        assert [result.agent for result in report.results] == ["random"]


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("aigym.harness.sweep.workers.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(aigym.UsageError, match="No Dask scheduler answers"):
            grid(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_failures_are_reported_and_the_rest_are_kept():
    faulty = [f"grid_agents:{name}" for name in ("Raises", "Illegal", "Exits", "Crashes")]
    report = grid([*faulty, SOUND[0]])
    raises, illegal, exits, crashes = report.failures
    assert "Raises failed on abcd at seed 1000000000000, step 0: KeyError" in raises
    assert "(grid_agents.py, line 21)" in raises
    assert "step 0" in illegal
    assert "99" in illegal
    assert "SystemExit(3)" in exits
    assert "Crashes failed on abcd: its process died" in crashes
    assert {result.agent for result in report.results} == {"random", "oracle", SOUND[0]}


NEWEST = """
import pathlib
from aigym.tasks.yardsticks import RandomAgent

class Newest(RandomAgent):
    def __init__(self, briefing):
        env = briefing.make_env()
        env.reset()
        env.step(0)
        self.settings = {"action": int(max(pathlib.Path("weights").iterdir()).name)}

    def act(self):
        return self.settings["action"]
"""


def test_a_users_agent_is_played_afresh_unless_it_is_resumed():
    Path("newest.py").write_text(NEWEST)
    Path("weights/1").mkdir(parents=True)
    agents = ["newest:Newest", "reference"]
    first = grid(agents)
    Path("weights/2").mkdir()
    assert grid(agents, resume=True).reused_runs == 4
    second = grid(agents)
    assert second.reused_runs == 3
    assert second.results[-1].agent_settings == {"action": 2}
    [kept] = second.replaced
    assert storage.load(kept) in first.results


def test_a_package_digest_covers_code_and_weights_and_nothing_that_a_checkout_adds():
    def digest():
        package_digest.cache_clear()
        return package_digest("shipped")

    Path("shipped/weights").mkdir(parents=True)
    digests = set()
    for name in ("__init__.py", "lazy.py", "weights/rule.safetensors") * 2:
        with Path("shipped", name).open("ab") as file:
            file.write(b"#\n")
        digests.add(last := digest())
    assert len(digests) == 6
    Path("shipped/lazy.py").write_bytes(b"#\r\n#\r\n")
    for litter in (".DS_Store", "._lazy.py", "weights/Thumbs.db", "lazy.py~"):
        Path("shipped", litter).touch()
    assert digest() == last


def test_a_changed_copy_of_our_task_is_never_reused_for_the_original():
    grid(["reference"], [dataclasses.replace(aigym.get_task("abcd"), reference=RandomAgent)])
    report = grid(["reference"])
    assert (report.reused_runs, report.results[-1].score > 0.5) == (0, True)
