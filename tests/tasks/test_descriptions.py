import pytest

import aigym
from aigym.registry import BUILT_IN


def test_no_two_tasks_share_a_summary():
    assert len({aigym.get_task(name).summary for name in BUILT_IN}) == len(BUILT_IN)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_glossary_names_every_metric(name):
    task = aigym.get_task(name)
    assert set(task.glossary) == set(task.metrics(aigym.Job("random", task).play(0)))


def test_no_part_of_a_curve_lies_above_the_oracle_where_trials_differ_in_length():
    results = [aigym.evaluate(agent, "rule", episodes=10) for agent in ("oracle", "aif-pl")]
    oracle, learner = (max(r.curve) * r.lengths.mean() / len(r.curve) for r in results)
    assert learner <= oracle + 1e-6
