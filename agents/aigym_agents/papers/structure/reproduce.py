"""`aigym reproduce structure-learning`."""

from pathlib import Path

from aigym_agents.papers.report import Report
from aigym_agents.papers.structure import geocaching, recovery, relabelling, rooms, rules

SOURCE = "Victorita Neacsu, *Structure Learning and learning structure with Active Inference*."


def reproduce(folder: Path, quick: bool = False) -> Report:
    report = Report("Structure learning", SOURCE, folder)
    for part in (geocaching, rooms, rules, relabelling, recovery):
        part.add_to(report, quick)
    return report
