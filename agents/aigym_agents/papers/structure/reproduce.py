"""`aigym reproduce structure-learning`."""

from pathlib import Path

from aigym_agents.papers.report import Report, Size
from aigym_agents.papers.structure import geocaching, recovery, relabelling, rooms, rules

SOURCE = "Victorita Neacsu, *Structure Learning and learning structure with Active Inference*."


def reproduce(folder: Path, size: Size = "full", seed: int = 0) -> Report:
    report = Report("Structure learning", SOURCE, folder, size, seed)
    for part in (geocaching, rooms, rules):
        part.add_to(report)
    if report.illustrated:
        relabelling.add_to(report)
    recovery.add_to(report)
    return report
