"""What a reproduction produces: claims beside measurements, figures and tables."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from rich.table import Table
from rich.text import Text

from aigym.figures import checked_format, legends_below, save_figure
from aigym.harness.storage.statistics import half_width

Verdict = Literal["reproduced", "partly", "not reproduced", "no test", "ours"]
"""The first three are computed from the measurement. `no test` marks one that could not have come
out otherwise, or is a lone example, and `ours` an experiment that the paper does not report."""

_HEADINGS = ("Claim", "Published", "Measured", "Verdict")


@dataclasses.dataclass(frozen=True)
class Claim:
    subject: str
    published: str
    measured: str
    verdict: Verdict


@dataclasses.dataclass
class Report:
    title: str
    source: str
    """The paper, by author and title."""
    folder: Path
    claims: list[Claim] = dataclasses.field(default_factory=list)
    sections: list[str] = dataclasses.field(default_factory=list)
    """Markdown, which follows the claims."""
    figures: dict[str, Figure] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)

    def claim(self, subject: str, published: str, measured: str, verdict: Verdict | bool) -> None:
        if not isinstance(verdict, str):
            verdict = "reproduced" if verdict else "not reproduced"
        self.claims.append(Claim(subject, published, measured, verdict))

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        self.figures[name] = figure
        legends_below(figure)
        save_figure(figure, self.folder / f"{name}.png")
        self.sections.append(f"![{name}]({name}.png)\n\n{caption}")

    def table(self, title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.sections.append(f"## {title}\n\n{_markdown_table(headings, rows)}")

    def write(self, figures: str = "png") -> Path:
        """The page shows each figure as PNG. `figures` adds a copy as `svg` or `pdf`."""
        for name, figure in self.figures.items() if checked_format(figures) != "png" else ():
            save_figure(figure, self.folder / f"{name}.{figures.lower()}")
        claims = _markdown_table(_HEADINGS, map(dataclasses.astuple, self.claims))
        parts = [f"# {self.title}", self.source, "± marks a 95% interval.", claims, *self.sections]
        path = self.folder / "README.md"
        path.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
        return path


def mean_and_interval(samples: ArrayLike, digits: int = 2) -> str:
    values = np.asarray(samples, float)
    return f"{values.mean():.{digits}f} ± {half_width(values):.{digits}f}"


def above_zero(differences: ArrayLike) -> bool:
    """Whether the whole interval of the mean is."""
    values = np.asarray(differences, float)
    return bool(values.mean() > half_width(values))


def verdict_of(agreements: ArrayLike) -> Verdict:
    """For a claim with several parts: whether all of them hold, most, or neither."""
    share = np.mean(np.asarray(agreements, bool))
    return "reproduced" if share == 1 else "partly" if share > 0.5 else "not reproduced"


def claims_table(report: Report) -> Table:
    table = Table(*_HEADINGS, title=report.title, show_lines=True)
    for claim in report.claims:
        table.add_row(*map(Text, dataclasses.astuple(claim)))
    return table


def _markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
