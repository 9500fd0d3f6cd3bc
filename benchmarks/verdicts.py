"""How often each verdict holds on other seeds: `python -m benchmarks.verdicts PAPER [SEEDS]`."""

import collections
import sys
import tempfile
from pathlib import Path

from aigym.errors import load
from aigym.roster import PAPERS


def tally(paper: str, seeds: int) -> dict[str, collections.Counter[str]]:
    """For each claim that gets a verdict, how many seeds gave each one."""
    verdicts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(1, seeds + 1):
            for claim in load(PAPERS[paper])(Path(folder), "check", seed).claims:
                if claim.verdict not in ("ours", "no test"):
                    verdicts[claim.subject][claim.verdict] += 1
    return verdicts


if __name__ == "__main__":
    for subject, counts in tally(sys.argv[1], int([*sys.argv, "20"][2])).items():
        print(subject, ", ".join(f"{verdict} {n}" for verdict, n in counts.most_common()), sep=": ")
