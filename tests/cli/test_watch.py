from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import aigym
from aigym.harness.watch import watch
from aigym.harness.watch.panels import snapshot
from aigym.registry import TASKS
from aigym.tasks.yardsticks import RandomAgent


def frames(path):
    with Image.open(path) as gif:
        return [np.array(gif.seek(n) or gif.convert("RGB")) for n in range(gif.n_frames)]


@pytest.mark.parametrize("task", TASKS)
def test_every_task_can_be_watched(cli, task):
    status, out, _ = cli("watch", task, "random", "--frames", 4)
    assert status == 0
    assert "stops at step 3" in out
    assert len(frames(f"aigym-animations/{task}-random-0.gif")) > 1


def test_it_shows_the_episode_that_evaluate_scores(tmp_path):
    path = tmp_path / "new" / "run.gif"
    episode = watch("polyphonic", "hazard", path, episode=1, seed=5, frames=3, every=7)
    scored = aigym.evaluate("polyphonic", "hazard", episodes=2, seed=5)
    assert episode.rewards.sum() == scored.returns[0, 1]
    first, _, last = frames(path)
    assert (first[:, :400] != last[:, :400]).any()
    assert (first[:, 420:] != last[:, 420:]).any()


@pytest.mark.filterwarnings("error")
def test_any_arrays_can_be_drawn(tmp_path):
    class Odd(RandomAgent):
        belief_labels = {"short": ["one"]}  # noqa: RUF012
        calls = 0

        def beliefs(self):
            self.calls += 1
            return {
                "scalar": -self.calls,
                "short": [np.nan, np.inf, 1e30, 1e300],
                "empty": np.zeros((0, 3)),
                "growing": np.ones(6 * self.calls),
                "cube": np.ones((2, 3, 4), bool),
                "huge": np.ones((1000, 700)),
                "line\nbreak " * 50: [0],
                f"passing {self.calls}": [0.5],
            }

    watch(Odd, "hazard", tmp_path / "odd.gif", frames=8)
    assert len(frames(tmp_path / "odd.gif")) == 8
    watch(Odd, "hazard", tmp_path / "odd.svg", frames=8)
    assert ">growing<" in (tmp_path / "odd.svg").read_text("utf-8")


@pytest.mark.parametrize(("task", "words"), [("rule", "LCR"), ("rooms", "cell that pays")])
def test_a_figure_names_hypotheses_and_axes(cli, task, words):
    status, out, _ = cli("watch", task, "aif-bmr", "--frames", 2, "--out", "last.svg")
    assert (status, "Figure: last.svg" in out) == (0, True)
    assert f">{words}<" in Path("last.svg").read_text("utf-8")


def test_a_snapshot_is_a_copy_that_keeps_peaks_and_masks():
    live, wide = np.zeros(3, np.float32), np.zeros((2, 1000))
    wide[1, 777] = 1
    kept = snapshot({"live": live, "wide": wide, "masked": np.ma.masked_equal([1, 2], 2)})
    live += 1
    assert kept["live"].sum() == 0
    assert kept["wide"].shape == (2, 125)
    assert kept["wide"].sum() == 1
    assert np.isnan(kept["masked"]).tolist() == [False, True]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hazrd", "random"], "Did you mean 'hazard'"),
        (["abcd", "polyphonic"], "does not fit"),
        (["hazard", "random", "--out", "notes.txt"], "ends in .gif"),
        (["hazard", "random", "--frames", 10**6], "frames must be from 1 to 1,000"),
        (["hazard", "random", "--episode", -1], "episode must be"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(cli, arguments, cause):
    status, _, err = cli("watch", *arguments)
    assert (status, err.count("\n")) == (2, 1)
    assert cause in err
    assert not list(Path().iterdir())
