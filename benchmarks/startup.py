"""Start-up, each time in a new process, by the wall clock."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import gymnasium

from aigym.registry import TASKS
from benchmarks.timing import Comparison

IMPORT = (
    "import time, gymnasium; t = time.perf_counter(); import aigym; print(time.perf_counter() - t)"
)
FIRST_STEP = "import gymnasium; env = gymnasium.make('aigym:{}'); env.reset(); env.step(0)"
FIRST_TEAM_STEP = (
    "import aigym, pettingzoo; env = pettingzoo.make('parallel', '{}'); env.reset(); "
    "env.step(dict.fromkeys(env.agents, 0))"
)


def seconds_to_run(*command: str | Path, **variables: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, env=os.environ | variables, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def comparisons() -> Iterator[Comparison]:
    added = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(5)]
    yield Comparison("import aigym, after gymnasium", statistics.median(added), target_seconds=0.05)
    helps = [seconds_to_run(Path(sys.executable).with_name("aigym"), "--help") for _ in range(5)]
    yield Comparison("aigym --help", statistics.median(helps), target_seconds=0.5)
    for task, entry in TASKS.items():
        if not entry.env_id:
            continue
        program = FIRST_STEP if entry.env_id in gymnasium.registry else FIRST_TEAM_STEP
        command = sys.executable, "-c", program.format(entry.env_id)
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (seconds_to_run(*command, NUMBA_CACHE_DIR=cache) for _ in range(2))
        yield Comparison(f"{task}: to the first step, cold cache", cold, target_seconds=5)
        yield Comparison(f"{task}: to the first step, warm cache", warm)
