import dataclasses
import json
import sys
from pathlib import Path

import pytest

import aigym
from aigym.harness import storage
from aigym.tasks.maze.task import MAZE
from aigym.tasks.maze.yardsticks import MazeOracle, MazeReference
from aigym.tasks.seeds import evaluation_seeds
from aigym.tasks.yardsticks import RandomAgent
from aigym_leaderboard.verification import verify

EPISODES = 20


class Memoriser(RandomAgent):
    """Knows the official episodes by its random stream, and replays the oracle in them."""

    def __init__(self, briefing):
        from aigym.harness.job import Job

        super().__init__(briefing)
        oracle = Job("oracle", briefing.task)
        self.answers = {
            oracle.fresh_agent(seed)[1].random(): oracle.play(seed).actions[::-1].copy()
            for seed in evaluation_seeds(EPISODES)
        }

    def reset(self, observation, rng):
        super().reset(observation, rng)
        self.drawn = list(self.answers.get(rng.random(), []))


@pytest.fixture(autouse=True)
def short_task(monkeypatch, cli):
    """Fewer official episodes, and an empty working folder."""
    monkeypatch.setattr("aigym.tasks.maze.task.MAZE", dataclasses.replace(MAZE, episodes=EPISODES))


def saved(agent="reference", path="result.json", name=None, **changes):
    result = aigym.evaluate(agent, "abcd", name=name)
    storage.save(result.model_copy(update=changes), path)
    return result


def kinds(verdict):
    return [flag.partition(":")[0] for flag in verdict.flags]


@pytest.mark.parametrize("agent", ["reference", "oracle"])
def test_an_honest_file_passes(cli, agent):
    saved(agent)
    status, out, _ = cli("leaderboard", "verify", "result.json", "--seed", 1)
    assert (status, out.splitlines()[-1]) == (0, "Verified.")


def test_edited_returns_are_flagged_with_or_without_a_new_checksum(cli):
    result = saved()
    fields = json.loads(Path("result.json").read_text())
    fields["returns"][0][3] += 1
    Path("result.json").write_text(json.dumps(fields))
    status, out, _ = cli("leaderboard", "verify", "result.json", "--seed", 1)
    assert status == 1
    assert "FLAG edited" in out
    assert f"FLAG mismatch: 1 of 20 returns differ. At seed {result.seeds[3]}" in out

    saved(path="forged.json", returns=result.returns + 1)
    assert kinds(verify("forged.json", seed=1)) == ["mismatch"]


@pytest.mark.parametrize("field", ["knowledge", "training_steps", "oracle_returns"])
def test_other_claims_are_checked_too(field):
    honest = aigym.evaluate("reference", "abcd")
    claims = {
        "knowledge": "general",
        "training_steps": 5,
        "oracle_returns": honest.oracle_returns - 1,
    }
    saved(**{field: claims[field]})
    assert verify("result.json", seed=1).flags == [f"mismatch: playing again gives other {field}."]


def test_an_agent_that_memorised_the_official_seeds_is_flagged():
    assert saved(Memoriser).score == 1
    assert kinds(verify("result.json", Memoriser, seed=1)) == ["tuned"]


def test_beating_a_proven_optimum_is_a_leak(monkeypatch):
    task = dataclasses.replace(aigym.get_task("abcd"), proven_optimum=lambda world: 30)
    monkeypatch.setattr("aigym.tasks.maze.task.MAZE", task)
    saved()
    verdict = verify("result.json", seed=1)
    assert kinds(verdict) == ["leak", "leak"]
    assert "proven optimum of 30" in verdict.flags[0]


def test_beating_an_oracle_that_is_not_optimal_is_no_leak(monkeypatch):
    idle = type("Idle", (MazeOracle,), {"act": lambda self: 0})
    task = dataclasses.replace(aigym.get_task("abcd"), oracle=idle)
    monkeypatch.setattr("aigym.tasks.maze.task.MAZE", task)
    result = saved(MazeReference)
    assert result.returns.mean() > result.oracle_returns.mean()
    assert verify("result.json", MazeReference, seed=1).flags == []


PEEKER = """
import sys
from aigym.tasks.geocaching.yardsticks import GeocachingOracle, GeocachingReference

class Peeker(GeocachingReference):
    def act(self):
        self.state = sys._getframe(1).f_locals["stage"].env.records[0]
        return GeocachingOracle.act(self) if self.state["steps"] < 40 else super().act()
"""


def test_beating_the_reference_is_marked_for_a_maintainer(cli):
    Path("peeker.py").write_text(PEEKER)
    result = aigym.evaluate("peeker:Peeker", "geocaching", episodes=EPISODES)
    storage.save(result, "result.json")
    assert result.score < 0.7
    status, out, _ = cli(
        "leaderboard", "verify", "result.json", "--agent", "peeker:Peeker", "--seed", 1
    )
    assert status == 0
    assert "marked for a maintainer to read: it beats reference by" in out


def test_nothing_that_a_file_names_is_imported(cli, tmp_path):
    Path("planted.py").write_text("Agent = World = None")
    sys.path.insert(0, str(tmp_path))
    saved(name="planted:Agent")
    status, _, errors = cli("leaderboard", "verify", "result.json")
    assert (status, "--agent" in errors) == (2, True)
    saved(path="variant.json", task_settings={"world": "planted:World"})
    assert kinds(verify("variant.json")) == ["variant"]
    for number, task in enumerate(["planted:World", "gym:planted:World-v0"]):
        saved(path=f"{number}.json", task=task)
        assert "Unknown task" in cli("leaderboard", "verify", f"{number}.json")[2]
    assert "planted" not in sys.modules


@pytest.mark.parametrize(
    ("change", "kind"),
    [({"task_version": 9}, "version"), ({"seeds": list(range(EPISODES))}, "seeds")],
)
def test_a_file_that_does_not_fit_its_task_is_flagged(change, kind):
    saved(**change)
    assert kinds(verify("result.json")) == [kind]


def test_nobody_can_pass_as_a_built_in_agent():
    saved(MazeReference, name="shai-k")
    with pytest.raises(aigym.UsageError, match="built-in shai-k"):
        verify("result.json", MazeReference)


def test_submit_stores_only_a_verified_official_result(cli, monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda bits: 1)
    stored = Path("leaderboard/aigym_leaderboard")

    def submit(path, *more):
        agent = "aigym.tasks.maze.yardsticks:MazeReference"
        return cli("leaderboard", "submit", path, "--agent", agent, *more)

    result = saved(MazeReference, name="../a|b")
    assert "not a clone" in submit("result.json")[2]
    stored.mkdir(parents=True)
    storage.save(result.first(5), "short.json")
    assert "official seeds" in submit("short.json")[2]
    saved(MazeReference, "forged.json", "../a|b", returns=result.returns + 1)
    assert submit("forged.json")[0] == 1
    assert list(stored.iterdir()) == []

    assert submit("result.json")[0] == 0
    [path] = stored.glob("results/abcd/*.json")
    assert storage.load(path) == result
    assert "../a\\|b" in Path("leaderboard/README.md").read_text("utf-8")

    saved(MazeReference, "newer.json", "../a|b", seconds_per_step=1.0)
    assert "--replace" in submit("newer.json")[2]
    assert submit("newer.json", "--replace")[0] == 0
    assert storage.load(path).seconds_per_step == 1
