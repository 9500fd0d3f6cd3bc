"""Variants that different processes compiled must behave together as they do alone."""

import json
import os
import subprocess
import sys

PAIRS = [
    (("HazardGridEasy", {}), ("HazardGridHard", {})),
    (("RuleLearning", {}), ("RuleLearning", {"blocks": 3})),
    (("ABCD", {}), ("ABCD", {"blocks": 20, "wells": 36})),
    (("RoomForaging", {}), ("RoomForagingOpen", {})),
    (("Geocaching", {}), ("GeocachingOpen", {})),
]
PLAY = """
import hashlib, json, sys
import gymnasium, numpy

for name, settings in json.loads(sys.argv[1]):
    env = gymnasium.make(f"aigym:aigym/{name}-v0", **settings)
    seen = [env.reset(seed=0)]
    for action in numpy.random.default_rng(0).integers(4, size=30).tolist():
        seen.append(env.step(action))
    print(hashlib.sha256(repr(seen).encode()).hexdigest())
"""


def test_variants_compiled_apart_play_together_in_either_order(tmp_path):
    def play(variants):
        command = [sys.executable, "-c", PLAY, json.dumps(variants)]
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output(command, env=variables, timeout=240).split()

    ones, others = zip(*PAIRS, strict=True)
    first, second = play(ones), play(others)
    assert len({*first, *second}) == 2 * len(PAIRS)
    assert play(ones + others) == first + second
    assert play(others + ones) == second + first
