"""What a reproduction produces: claims beside measurements, figures and tables."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from rich.table import Table
from rich.text import Text

from aigym.figures import checked_format, legends_below, save_figure
from aigym.harness.storage.statistics import Estimate, half_width
from aigym.tasks.seeds import evaluation_seeds

Verdict = Literal["reproduced", "partly", "not reproduced", "inconclusive", "no test", "ours", "–"]
"""The first four are computed from the measurement. `no test` marks one that could not have come
out otherwise, or is a lone example, and `ours` an experiment that the paper does not report. A
quick run has too few samples for a verdict, and gives `–`."""

Size = Literal["quick", "check", "full"]
"""`check` runs only what the verdicts need, at full size, so that it can try many seeds."""
Sized = TypeVar("Sized")

SURE = 0.999
"""The confidence that a verdict needs. At 95%, one that is barely met fails on half the seeds."""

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
    size: Size = "full"
    seed: int = 0
    claims: list[Claim] = dataclasses.field(default_factory=list)
    sections: list[str] = dataclasses.field(default_factory=list)
    """Markdown, which follows the claims."""
    figures: dict[str, Figure] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)

    def sized(self, quick: Sized, full: Sized) -> Sized:
        """Whichever suits this run."""
        return quick if self.size == "quick" else full

    @property
    def illustrated(self) -> bool:
        """Whether to draw figures, and to run the experiments that have no verdict."""
        return self.size != "check"

    def seeds(self, count: int, stream: int = 0) -> range:
        """Fresh seeds, so that no experiment plays the official ones or those used for tuning."""
        return evaluation_seeds(count, seed=2024 + 10 * self.seed + stream)

    def claim(self, subject: str, published: str, measured: str, verdict: Verdict | bool) -> None:
        if not isinstance(verdict, str):
            verdict = "reproduced" if verdict else "not reproduced"
        if self.size == "quick" and verdict not in ("no test", "ours"):
            verdict = "–"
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
        key = f"Seed {self.seed}. ± marks a 95% interval."
        parts = [f"# {self.title}", self.source, key, claims, *self.sections]
        path = self.folder / "README.md"
        path.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
        return path


def mean_and_interval(samples: ArrayLike, digits: int = 2) -> str:
    values = np.asarray(samples, float)
    return f"{values.mean():.{digits}f} ± {half_width(values):.{digits}f}"


def _sure_interval(samples: ArrayLike) -> tuple[float, float]:
    values = np.asarray(samples, float)
    margin = Estimate(0, {"samples": values}).margin((1 + SURE) / 2)
    return values.mean() - margin, values.mean() + margin


def effect(differences: ArrayLike, least: float) -> Verdict:
    """For a claim that the mean of (samples,) is above zero.

    `least` is the smallest effect that would matter. The claim holds if the mean reaches that and
    is surely above zero, and is refuted if the mean is surely under it.
    """
    low, high = _sure_interval(differences)
    if high < least:
        return "not reproduced"
    return "reproduced" if low > 0 and np.mean(np.asarray(differences)) >= least else "inconclusive"


def within(samples: ArrayLike, lowest: float, highest: float = np.inf) -> Verdict:
    """For a claim that the mean of (samples,) lies in a range."""
    low, high = _sure_interval(samples)
    if low > highest or high < lowest:
        return "not reproduced"
    return "reproduced" if lowest <= low and high <= highest else "inconclusive"


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """For a claim that needs every one of its parts."""
    given = set(verdicts)
    if "not reproduced" in given:
        return "not reproduced"
    return "reproduced" if given == {"reproduced"} else "inconclusive"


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
