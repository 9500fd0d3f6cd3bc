"""`aigym list`, `bench`, `record`, and the leaderboard's `export` and `refresh`."""

import csv
import errno
import io
import os
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import aigym
from aigym import UsageError
from aigym.harness import storage
from aigym.harness.sweep.work import perform
from aigym.registry import TASKS
from aigym.roster import AGENTS
from aigym.tasks.seeds import TRAINING
from aigym_leaderboard import stored
from aigym_leaderboard.bench import bench


@pytest.fixture
def in_process(monkeypatch):
    """Spares the start of a worker. tests/harness/test_sweep.py uses real ones."""

    def on_this_machine(works, *_):
        for work in works:
            yield work, perform(work)

    monkeypatch.setattr("aigym.harness.sweep.workers.on_this_machine", on_this_machine)


@pytest.fixture
def stored_ppo(monkeypatch, tmp_path):
    monkeypatch.setattr(stored, "RESULTS", tmp_path / "stored")
    result = aigym.evaluate("reference", "abcd", episodes=5, name="ppo")
    storage.save(result, stored.RESULTS / "abcd/ppo.json")


def test_list_shows_every_task_and_agent(cli):
    status, out, _ = cli("list")
    assert status == 0
    assert {*TASKS, *AGENTS, "oracle"} <= {line.split()[0] for line in out.splitlines() if line}


def test_bench_ranks_a_users_agent_among_the_stored_ones(cli, stored_ppo):
    Path("bench_agents.py").write_text(
        "from aigym.tasks.yardsticks import RandomAgent as Mine\nBroken = lambda briefing: 1 / 0"
    )
    agents = "-a", "bench_agents:Mine", "-a", "bench_agents:Broken"
    status, out, errors = cli("bench", "-t", "abcd", *agents, "--episodes", 3, "--jobs", 1)
    [failure] = errors.splitlines()
    assert (status, "Broken failed on abcd" in failure) == (1, True)
    ranks = {line.split()[1]: line.split()[0] for line in out.splitlines() if " ± " in line}
    assert ranks["ppo"] == ranks["reference"]
    assert ranks["bench_agents:Mine"] == ranks["random"] == "4–5"
    assert "ppo (stored)" in out
    assert len(storage.load_all("aigym-results")[0]) == 4
    assert "bench_agents:Mine" in Path("aigym-results/site/tasks/abcd.html").read_text("utf-8")

    status, out, _ = cli("leaderboard", "export", "aigym-results")
    assert (status, len(list(csv.DictReader(io.StringIO(out))))) == (0, 4 * 3)
    assert cli("leaderboard", "export", "aigym-results", "--out", "table.csv")[0] == 0
    assert Path("table.csv").read_text() == out
    assert cli("leaderboard", "export", "aigym-results", "--out", "table.csv")[0] == 2


@pytest.mark.parametrize("other", [("--episodes", 6), ("--episodes", 3, "--seed", 1)])
def test_stored_results_on_other_episodes_are_left_out(cli, stored_ppo, in_process, other):
    status, out, errors = cli("bench", "-t", "abcd", "-a", "random", *other)
    assert (status, "ppo" in out, "left out" in errors) == (0, False, True)


def test_a_full_disk_ends_in_one_line_and_the_run_resumes(cli, in_process, stored_ppo, monkeypatch):
    command = "bench", "-t", "abcd", "-a", "reference", "--episodes", 2
    room = iter(range(4))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        status, _, errors = cli(*command)
    [line] = errors.splitlines()
    assert (status, "No space left" in line) == (1, True)
    assert not list(Path().rglob("*.part"))
    assert "(2 saved runs reused)" in cli(*command)[1]
    out = cli(*command, "--rerun")[1]
    assert "reused" not in out
    assert not Path("aigym-results/replaced").exists()  # only their timings differ


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bench -t abdc", "Did you mean 'abc"),
        ("bench -a shai_k", "Did you mean 'shai-k'"),
        ("bench -t rule -a shai-k", "shai-k does not fit rule"),
        ("bench -a missing:Agent", "No module 'missing'"),
        ("bench --episodes 1", "episodes must be from 2"),
        ("bench -a random --episodes 200000", "at most 100,000 episodes"),
        ("bench --suite opne", "Did you mean 'open'"),
        ("bench --knowledge some", "Unknown knowledge"),
        ("bench --timeout 0", "timeout must be from"),
        ("bench --jobs 0", "jobs must be from 1"),
        ("bench --seed -1", "seed"),
        ("leaderboard build nowhere", "no file or folder nowhere"),
        ("leaderboard build .", "no results in"),
        ("leaderboard verify nothing.json", "nothing.json"),
        ("record hazard-team random", "team game"),
        ("record abcd random --id ../x-v0", "id must read like"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(cli, arguments, message):
    status, _, errors = cli(*arguments.split())
    [line] = errors.splitlines()
    assert (status, message in line) == (2, True), line
    assert list(Path().iterdir()) == []


def test_record_writes_a_dataset_that_replays(cli, monkeypatch, tmp_path):
    minari = pytest.importorskip("minari")
    pytest.importorskip("minari.cli")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    assert cli("record", "rule", "reference", "--episodes", 2)[0] == 0
    assert "exists" in cli("record", "rule", "reference")[2]
    assert list(minari.list_local_datasets()) == ["aigym/rule/reference-v0"]
    dataset = minari.load_dataset("aigym/rule/reference-v0")
    assert list(minari.namespace.list_local_namespaces()) == ["aigym", "aigym/rule"]
    assert minari.get_normalized_score(dataset, np.array([32.0])) == 1
    for tool in (["list", "local"], ["show", "aigym/rule/reference-v0"]):
        assert "reference-v0" in CliRunner().invoke(minari.cli.app, tool).output
    assert dataset.recover_environment(trials=128).spec.max_episode_steps == 512
    env = dataset.recover_environment()
    assert dataset.total_episodes == 2
    for episode, metadata in zip(
        dataset, dataset.storage.get_episode_metadata([0, 1]), strict=True
    ):
        assert int(metadata["seed"]) in TRAINING
        first, _ = env.reset(seed=int(metadata["seed"]))
        seen, *outcomes, _ = zip(*map(env.step, episode.actions), strict=True)
        np.testing.assert_equal(
            episode.observations, {key: np.array([o[key] for o in (first, *seen)]) for key in first}
        )
        np.testing.assert_equal(
            [episode.rewards, episode.terminations, episode.truncations], outcomes
        )


def test_refresh_stores_results_a_readme_and_an_animation(cli, in_process, monkeypatch):
    monkeypatch.setattr("aigym_leaderboard.maintenance.ANIMATION_FRAMES", 2)
    Path("leaderboard/aigym_leaderboard").mkdir(parents=True)
    assert cli("leaderboard", "refresh", "-t", "geocaching", "-a", "aif-pl")[0] == 0
    checkout = stored.Checkout(".")
    names = sorted(path.name for path in checkout.results.glob("geocaching/*"))
    assert names == ["aif-pl.json", "oracle.json", "random.json"]
    assert "| aif-pl |" in checkout.readme.read_text("utf-8")
    assert (checkout.animations / "geocaching/aif-pl.gif").exists()


def test_a_variant_ranks_the_shipped_weights_and_the_agents_of_its_world(in_process, tmp_path):
    task = "rule,test.noise=0.1,trials=4"
    outcome = bench(task, out=tmp_path, episodes=2)
    [board] = outcome.leaderboard.boards
    assert set(board.results) >= {"reference", "aif-bmr", "ppo", "rl2-large"}
    assert (outcome.grid.failures, board.results["ppo"].trained_on) == ([], "rule")
    narrow = bench("rule,reveals=2,trials=4", out=tmp_path, episodes=2)
    assert narrow.grid.failures == []
    assert "ppo was trained on rule, with other observations." in " ".join(narrow.notes)


def test_a_suite_ranks_a_users_agent_overall(cli, in_process):
    Path("suite_agent.py").write_text("from aigym.tasks.yardsticks import RandomAgent as Mine")
    cut = "--knowledge", "general"
    status, out, _ = cli(
        "bench", "--suite", "open", "-a", "suite_agent:Mine", "--episodes", 3, *cut
    )
    overall = out[out.index("The open suite") :]
    assert status == 0
    assert {"suite_agent:Mine", "rl2", "reference"} <= set(overall.split())
    assert "blind" not in out


def test_the_site_holds_all_of_the_folders_results(cli, in_process):
    for task in ("rule", "geocaching"):
        assert cli("bench", "-t", task, "-a", "aif", "--episodes", 3)[0] == 0
    pages = sorted(Path("aigym-results/site/tasks").glob("*.html"))
    assert [page.stem for page in pages] == ["geocaching", "rule"]
    assert all("rl2-large" in page.read_text("utf-8") for page in pages)


def test_a_name_never_stands_for_another_agent(tmp_path, in_process):
    def played(agents):
        return bench("rule", agents, tmp_path, episodes=3).leaderboard.boards[0].results

    first, second = (played({"baseline": agent})["baseline"] for agent in ("aif", "aif-bmr"))
    assert first.returns.mean() < second.returns.mean()
    with pytest.raises(UsageError, match="ppo is the name of one of our rows"):
        played({"ppo": "aif"})
