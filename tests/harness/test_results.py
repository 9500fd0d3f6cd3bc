"""`evaluate`, its result, and the result's file."""

import argparse
import csv
import dataclasses
import enum
import errno
import functools
import io
import json
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aigym
from aigym.harness import storage
from aigym.harness.storage.plain import plain_settings
from aigym.harness.storage.table import write_csv
from aigym.tasks.yardsticks import RandomAgent

SHORT = aigym.get_task("abcd").with_settings(block_steps=60)


class Described(RandomAgent):
    runs = 2

    def __init__(self, briefing, **attributes):
        super().__init__(briefing)
        vars(self).update(attributes)


class Blind(RandomAgent):
    def attach(self, env):
        pass


def evaluate(**attributes):
    return aigym.evaluate(functools.partial(Described, **attributes), SHORT, episodes=3, seed=1)


@pytest.fixture(scope="module")
def result():
    return aigym.evaluate("reference", SHORT, episodes=6, seed=1)


def test_the_scale_runs_from_random_to_the_oracle():
    scores = [aigym.evaluate(a, SHORT, episodes=6, seed=1).score for a in ("random", "oracle")]
    assert scores == [0, 1]


def test_a_result_prints_its_score_and_not_its_arrays(result):
    assert f"score {result.score:.3f}" in repr(result)
    assert "over 6 episodes" in repr(result)
    assert len(repr(result)) < 120
    assert "early_rate: " in str(result)


def test_yardsticks_are_played_once_for_a_task_and_its_seeds():
    builds = []

    def oracle(briefing):
        builds.append(briefing.horizon)
        return SHORT.oracle(briefing)

    oracle.informed = True
    task = dataclasses.replace(SHORT, oracle=oracle)
    for each in (task, dataclasses.replace(task), task.with_settings(block_steps=30)):
        aigym.evaluate("reference", each, episodes=2)
    assert builds == [60, 30]


def test_an_oracle_no_better_than_random_leaves_no_score():
    task = dataclasses.replace(SHORT, oracle=Blind)
    result = aigym.evaluate("reference", task, episodes=3)
    assert not result.scored
    assert "no score" in str(result)
    with pytest.raises(aigym.UsageError, match="no better than random"):
        _ = result.interval


def test_cutting_a_result_equals_playing_fewer_episodes(result):
    shorter = aigym.evaluate("reference", SHORT, episodes=3, seed=1)
    assert list(result.first(3).episodes()) == list(shorter.episodes())


def test_the_curve_of_a_short_episode_has_no_holes():
    result = aigym.evaluate("oracle", "rule", episodes=2)
    assert result.lengths.max() < len(result.curve)
    assert result.curve == pytest.approx([1] * len(result.curve))


def test_learning_curves_are_kept_for_each_run():
    curve = np.array([[200, 2.0], [100, np.nan], [50, 1.0]])
    result = evaluate(learning_curve=curve, training_steps=200)
    assert result.learning_curves == [[(50, 1.0), (200, 2.0)]] * 2
    assert (result.training_steps, result.training_declared) == (200, True)
    assert len(evaluate(learning_curve=list(enumerate([0] * 5000))).learning_curves[0]) <= 1000
    with pytest.raises(aigym.AgentError, match="learning_curve"):
        evaluate(learning_curve=[1, 2, 3])


def test_settings_may_hold_anything(tmp_path):
    loop = {}
    loop["self"] = loop
    settings = {
        "numbers": [np.float32(0.5), float("nan"), float("inf"), 2**100, 1j],
        "objects": argparse.Namespace(path=Path("w"), call=lambda: 0, lock=threading.Lock),
        "mode": enum.IntEnum("Mode", "FAST").FAST,
        "weights": np.ones((300, 300)),
        (1, 2): {"b", "a", b"\xff", "\udc80"},
        "loop": loop,
    }
    result = evaluate(settings=settings)
    storage.save(result, tmp_path / "result.json")
    assert storage.load(tmp_path / "result.json") == result
    assert result.agent_settings["numbers"][:3] == [0.5, "nan", "inf"]
    assert len(json.dumps(result.agent_settings)) < 600
    assert " at 0x" not in json.dumps(result.agent_settings)
    settings["weights"][150, 150] = 2
    assert plain_settings(settings) != result.agent_settings


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("orcale", "Did you mean 'oracle'"),
        ("polyphonic", "does not fit abcd"),
        ("my_agent.py", "must read module:name"),
        ("no_such_module:Agent", "No module 'no_such_module'"),
        ("json:JSONDecodr", "Did you mean 'JSONDecoder'"),
        ("math:pi", "neither a class nor a function"),
        (3, "is given as a name"),
    ],
)
def test_bad_agents_are_refused(agent, message, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(aigym.UsageError, match=message):
        aigym.evaluate(agent, "abcd")


def test_a_name_cannot_hold_terminal_escapes():
    with pytest.raises(aigym.UsageError, match="printable"):
        aigym.evaluate("random", "abcd", name="\x1b[2J")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_reformatted_file_is_the_same_result(result, tmp_path, encoding):
    path = tmp_path / "result.json"
    storage.save(result, path)
    text = json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True)
    path.write_text(text.replace(".0,", ","), encoding, newline="\r\n")
    assert storage.load(path) == result


def edit(**changes):
    return lambda text: json.dumps(json.loads(text) | changes)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: "[1]", "not an aigym result"),
        (lambda text: text + " " * 200_000, "over the limit"),
        (lambda text: text.replace('"curve": [', '"curve": [1e999,'), "curve"),
        (edit(returns=[[9] * 6]), "edited"),
        (edit(agent="mine"), "edited"),
        (edit(returns=[[float("nan")] * 6]), "holds NaN"),
        (edit(returns=[[None] * 6]), "missing or huge"),
        (edit(returns=[[1e300] * 6]), "missing or huge"),
        (edit(returns=[[1, 2], [3]]), "full table"),
        (edit(returns=[[1, 2]]), "one value for each"),
        (edit(seeds=[1] * 6), "consecutive"),
        (edit(agent="a\nb"), "control character"),
        (edit(agent_settings={"key": "\udc80"}), "surrogate"),
        (edit(format=3), "formats 1 to 2"),
    ],
)
def test_a_spoilt_file_is_refused_by_name(result, tmp_path, monkeypatch, spoil, reason):
    monkeypatch.setattr(storage, "MAX_BYTES", 150_000)
    storage.save(result, tmp_path / "good.json")
    (tmp_path / "bad.json").write_text(spoil((tmp_path / "good.json").read_text()))
    results, [refusal] = storage.load_all(tmp_path)
    assert list(results.values()) == [result]
    assert "bad.json" in refusal
    assert reason in refusal


def test_saving_never_loses_a_file(result, tmp_path, monkeypatch):
    path = tmp_path / "result.json"
    storage.save(result, path)
    with pytest.raises(aigym.UsageError, match="holds something else"):
        storage.save(result.first(2), path)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*result\.json"):
        storage.save(result.first(2), path, overwrite=True)
    assert list(tmp_path.iterdir()) == [path]
    assert storage.load(path) == result


@given(st.lists(st.text("aA-._/\\:|é ", min_size=1, max_size=200), max_size=4))
def test_file_names_are_safe_and_distinct(drawn):
    names = {*drawn, "../x", "x", "X", "a|b", "a-b", "<script>", "..", "é"}
    slugs = {storage.slug(name) for name in names}
    assert len({slug.casefold() for slug in slugs}) == len(names)
    for slug in slugs:
        assert set(slug) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-.")
        assert slug[0] not in ".-"


def test_the_tidy_table_has_a_row_for_each_episode(result):
    other = evaluate().model_copy(update={"agent": '=1+1,"x"'})
    file = io.StringIO()
    write_csv([result, other], file)
    rows = list(csv.DictReader(io.StringIO(file.getvalue())))
    assert [float(row["return"]) for row in rows] == [*result.returns.flat, *other.returns.flat]
    assert [int(row["seed"]) for row in rows] == result.seeds + other.seeds * 2
    assert np.mean([float(row["late_rate"]) for row in rows[:6]]) == result.metrics["late_rate"]
    assert (rows[-1]["agent"], rows[-1]["run"], rows[-1]["zero_shot"]) == ('\'=1+1,"x"', "1", "")
