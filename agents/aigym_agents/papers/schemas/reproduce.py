"""`aigym reproduce schemas`."""

from pathlib import Path

from aigym_agents.papers.report import Report
from aigym_agents.papers.schemas import behaviour, codes, mixtures, models, significance
from aigym_agents.papers.schemas.experiments import Experiment, Size, simulate_abcb, simulate_abcd

SOURCE = (
    "Van de Maele, Verbelen, George and Pezzulo, *Schema-based active inference supports rapid "
    "generalization of experience and frontal cortical coding of abstract structure*."
)
FULL = Size(blocks=40, block_steps=10_000, colourings=20)
QUICK = Size(blocks=4, block_steps=600, colourings=1)


def reproduce(folder: Path, quick: bool = False) -> Report:
    report, size = Report("Schema-based active inference", SOURCE, folder), QUICK if quick else FULL
    on_abcd, on_abcb = Experiment.of("abcd", size), Experiment.of("abcb", size)
    abcd, abcb = simulate_abcd(on_abcd), simulate_abcb(on_abcb)
    models.add_colourings(report, size.colourings)
    models.add_to(report, abcd, abcb)
    behaviour.add_to(report, abcd, abcb)
    mixtures.add_to(report, on_abcd, abcd)
    codes.add_to(report)
    behaviour.add_small_maze(
        report,
        simulate_abcd(Experiment.of("abcd", size, "small")),
        simulate_abcb(Experiment.of("abcb", size, "small")),
    )
    significance.add_to(report, abcd, abcb)
    behaviour.add_ablations(report, on_abcd, on_abcb)
    return report
