"""Fitting, from a table on disk to the comparison of groups. It has no peer in Python.

Without a form, each of three agents has its precision, lapses and any learning rate fitted.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from aigym.tasks.lookup import get_task
from aigym_agents.fitting import fit, simulate
from benchmarks.timing import Comparison


def comparisons() -> Iterator[Comparison]:
    three_blocks = get_task("rule").with_settings(blocks=3, reveals=5)
    fit(simulate("aif-bmr", 1))  # compiles
    for subject, simulated, form, target in (
        ("fit 4 subjects of 32 rule trials", {"subjects": 4}, None, None),
        ("fit 60 subjects of 96 rule trials", {"subjects": 60, "task": three_blocks}, None, 60),
        ("fit 60 subjects of experiment 1", {"subjects": 60}, "experiment-1", 20),
        ("fit 300 subjects of experiment 2", {"subjects": 300}, "experiment-2", None),
    ):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "steps.csv")
            simulate("aif-bmr", form=form, precision=2, lapse=0.05, out=path, **simulated)
            started = time.process_time()
            fit(path, form=form, jobs=1).save(Path(folder, "results"))
            seconds = time.process_time() - started
        yield Comparison(f"{subject}, with figures", seconds, target_seconds=target)
