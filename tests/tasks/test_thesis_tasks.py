import functools
import itertools

import numpy as np
import pytest

import aigym
from aigym.envs.geocaching import settings as geocaching
from aigym.envs.rooms import settings as rooms
from aigym.envs.rule import settings as rule
from aigym.harness.job import Job
from aigym.tasks.rooms.planning import harvest_values, solve
from aigym.tasks.rule.metrics import longest_streak


def variant(name, **settings):
    return aigym.get_task(name).with_settings(**settings)


@pytest.mark.parametrize(
    ("task", "optimum"),
    [
        (variant("rule"), 29),
        (variant("rule", trials=4, blocks=2), 2 * (4 - 1 - 4 / 3)),
        (variant("rooms"), 205.41),
    ],
)
def test_the_reference_attains_the_proven_optimum(task, optimum):
    assert task.proven_optimum(task.world()) == pytest.approx(optimum, abs=0.005)
    returns = aigym.evaluate("reference", task, episodes=150, seed=1).returns
    assert abs(returns.mean() - optimum) < 3 * returns.std() / np.sqrt(returns.size)


@pytest.mark.parametrize(
    "task", [variant("rule", rule="LCR"), variant("rooms", **rooms.FORMS["thesis"])]
)
def test_a_fixed_problem_has_no_proven_optimum(task):
    assert task.proven_optimum(task.world()) is None


def test_the_rule_model_never_holds_the_rule():
    task = variant("rule", rule="RRL")
    assert task.model(task.world()) == task.model(aigym.get_task("rule").world())


@pytest.mark.parametrize("form", rule.FORMS.values())
def test_the_rule_yardsticks_play_every_form(form):
    task = variant("rule", **form)
    assert task.metrics(Job("oracle", task).play(0)) == {
        "accuracy": 1,
        "reveals_per_trial": 0,
        "discovered": 1,
    }
    assert task.metrics(Job("reference", task).play(0))["accuracy"] > 0.7


def test_discovery_takes_ten_in_a_row_within_one_block():
    assert longest_streak([1, 1, 0, 1, 1, 1, 0]) == 3
    assert longest_streak([0]) == 0
    for trials, discovered in ((9, 0), (10, 1)):
        task = variant("rule", trials=trials, blocks=2)
        assert task.metrics(Job("oracle", task).play(0))["discovered"] == discovered


def test_a_forfeit_counts_its_three_reveals():
    class Peeks:
        def __init__(self, briefing): ...
        def reset(self, observation, rng): ...
        def observe(self, action, observation, reward): ...
        def act(self):
            return 0

    metrics = aigym.get_task("rule").metrics(Job(Peeks, "rule").play(0))
    assert metrics == {"accuracy": 0, "reveals_per_trial": 3, "discovered": 0}


def test_harvests_match_enumeration():
    walks = [
        list(itertools.accumulate(route, lambda c, a: rooms.SUCCESSORS[c, a], initial=9))[1:]
        for route in itertools.product(range(4), repeat=4)
    ]
    best = [max(walk.count(cell) for walk in walks) for cell in range(16)]
    assert harvest_values()[4, :, 9].max(axis=1).tolist() == best


def test_the_room_search_matches_an_expectimax_over_single_moves():
    chance, successors = 0.4, rooms.SUCCESSORS.tolist()

    @functools.cache
    def value(candidates, cell, moves, visits):
        if not moves:
            if not visits:
                return 0
            met, missed = (value(candidates, 9, n, visits - 1) for n in (4, 0))
            return chance * met + (1 - chance) * missed
        options = []
        for ahead in successors[cell]:
            hit, rest = (ahead in candidates) / len(candidates), candidates - {ahead}
            found = hit and hit * (1 + value(frozenset({ahead}), ahead, moves - 1, visits))
            missed = (1 - hit) and (1 - hit) * value(rest, ahead, moves - 1, visits)
            options.append(found + missed)
        return max(options)

    assert solve(3, chance)[1] == pytest.approx(value(frozenset(range(16)) - {9}, 9, 0, 3))


def test_the_rooms_oracle_and_metrics_in_the_thesis_form():
    task = variant("rooms", **rooms.FORMS["thesis"], visits=1)
    job = Job("oracle", task)
    played = [task.metrics(job.play(0, {"room": room})) for room in range(16)]
    assert np.mean([metrics["reward_per_visit"] for metrics in played]) == 2.375
    assert all(metrics["visits_rewarded"] == 1 for metrics in played)


def test_the_sweep_wastes_few_steps():
    task = variant("geocaching", renew=False, steps=45)
    job, window = Job("reference", task), geocaching.GeocachingSettings().window(45)
    for start in (90, 5, 49, 45, 34):
        caches = np.setdiff1d(window, start)
        games = [job.play(0, {"start": start, "hint": 45, "cache": cache}) for cache in caches]
        steps = [task.metrics(game)["steps_per_cache"] for game in games]
        approach = max(task.world().settings.steps_to_window(45)[start] - 1, 0)
        fewest = approach + (len(caches) + 1) / 2
        assert fewest <= np.mean(steps) < fewest + 0.5


def test_the_geocaching_oracle_takes_a_shortest_path_and_stays():
    task = variant("geocaching", **geocaching.FORMS["navigation"])
    episode = Job("oracle", task).play(0, {"hint": 54})
    assert episode.rewards.tolist() == [0] * 7 + [1] * 3
    assert task.metrics(episode) == {"caches": 1, "steps_per_cache": 8, "cells_visited": 9}
