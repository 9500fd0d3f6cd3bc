"""`aigym reproduce schemas`."""

import dataclasses
from pathlib import Path

from aigym_agents.papers.report import Report, Size
from aigym_agents.papers.schemas import behaviour, codes, lesions, mixtures, models, significance
from aigym_agents.papers.schemas.experiments import Experiment, Scale, simulate_abcb, simulate_abcd

SOURCE = (
    "Van de Maele, Verbelen, George and Pezzulo, *Schema-based active inference supports rapid "
    "generalization of experience and frontal cortical coding of abstract structure*."
)


def reproduce(folder: Path, size: Size = "full", seed: int = 0) -> Report:
    report = Report("Schema-based active inference", SOURCE, folder, size, seed)
    scale = Scale(report.sized(4, 40), report.sized(600, 10_000), seed)
    on_abcd, on_abcb = Experiment.of("abcd", scale), Experiment.of("abcb", scale)
    abcd, abcb = simulate_abcd(on_abcd), simulate_abcb(on_abcb)
    models.add_colourings(report)
    models.add_to(report, abcd, abcb)
    behaviour.add_to(report, abcd, abcb)
    mixtures.add_to(report, on_abcd, abcd)
    # A loop of the small maze is a quarter as long, so these blocks hold as many trials.
    small = dataclasses.replace(scale, block_steps=scale.block_steps // 4)
    behaviour.add_small_maze(
        report,
        simulate_abcd(Experiment.of("abcd", small, "small")),
        simulate_abcb(Experiment.of("abcb", small, "small")),
    )
    significance.add_to(report, abcd, abcb)
    lesions.add_to(report)
    if report.illustrated:
        codes.add_to(report)
        behaviour.add_ablations(report, on_abcd, on_abcb)
    return report
