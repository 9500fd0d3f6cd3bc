"""A fit as tables, for the terminal and as CSV files."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from aigym.errors import UsageError
from aigym.harness.storage.table import as_cell
from aigym_agents.fitting.figures import FIGURES, save_figures
from aigym_agents.fitting.result import Fit, SubjectFit, leaders

FORMAT = 1
_ADOPTIONS_SHOWN = 3

Rows = Iterator[Sequence[Any]]


def _subject_rows(fit: Fit) -> Rows:
    yield (
        *("subject", "discovered", "choices", "chance_log_evidence", "agent", "log_evidence"),
        *("best", "precision", "precision_low", "precision_high"),
    )
    for subject in fit.subjects:
        about = subject.name, subject.discovered, subject.choices, subject.chance
        for agent, found in subject.posteriors.items():
            best = agent in subject.best
            yield *about, agent, found.log_evidence, best, found.precision, *found.interval


def _group_rows(fit: Fit) -> Rows:
    yield (
        *("group", "subjects", "agent", "log_evidence", "log_bayes_factor", "frequency"),
        *("exceedance", "protected_exceedance", "omnibus_risk"),
    )
    for name, group in fit.groups.items():
        found = group.selection
        pooled = group.log_evidence, group.log_bayes_factors
        columns = fit.agents, *pooled, found.frequencies, found.exceedance, found.protected
        for row in zip(*columns, strict=True):
            yield name, group.size, *row, found.omnibus_risk


def _adoption_rows(fit: Fit) -> Rows:
    yield "subject", "agent", "block", "trial", "hypothesis"
    for subject in fit.subjects:
        for agent, adoptions in subject.adoptions.items():
            yield from ((subject.name, agent, *adoption) for adoption in adoptions)


_TABLES = {
    "subjects.csv": _subject_rows,
    "groups.csv": _group_rows,
    "adoptions.csv": _adoption_rows,
}


def require_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, but the results need a folder.")
    for name in (*_TABLES, *FIGURES):
        if (folder / name).exists():
            raise UsageError(f"{folder / name} exists, and a fit never overwrites. Choose another.")


def save(fit: Fit, folder: Path) -> None:
    require_free(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in _TABLES.items():
        with (folder / name).open("x", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            for number, row in enumerate(rows(fit)):
                writer.writerow([*map(_cell, row), FORMAT if number else "format"])
    save_figures(fit, folder)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_cell(value)
    if isinstance(value, float):
        return f"{value:.6f}"
    return int(value) if isinstance(value, bool) else value


def summary(fit: Fit) -> Group:
    numbers = [Column(Text(name), justify="right", overflow="fold") for name in fit.agents]
    subjects = _table(
        "Log evidence", _words("subject"), Column("chance", justify="right"), *numbers
    )
    subjects.add_column("best", overflow="fold")
    subjects.add_column("adopted (block:trial)", overflow="fold")
    for subject in fit.subjects:
        evidence = (f"{value:.1f}" for value in (subject.chance, *subject.log_evidence))
        best = Text(" = ".join(subject.best))
        subjects.add_row(Text(subject.name), *evidence, best, Text(_adopted(subject)))
    headings = "log evidence", "log Bayes factor", "frequency", "protected exceedance"
    numbers = [Column(heading, justify="right") for heading in headings]
    groups = _table("Groups", _words("group"), _words("agent"), *numbers)
    for name, group in fit.groups.items():
        best_agents, found = leaders(fit.agents, group.log_evidence), group.selection
        for n, agent in enumerate(fit.agents):
            verdict = "best" if len(best_agents) == 1 else "tied best"
            groups.add_row(
                "" if n else f"{name} ({group.size})",
                Text(agent),
                f"{group.log_evidence[n]:.1f}",
                verdict if agent in best_agents else f"{group.log_bayes_factors[n]:.1f}",
                f"{found.frequencies[n]:.2f}",
                f"{found.protected[n]:.3f}",
            )
        groups.add_section()
    return Group(subjects, groups)


def _words(heading: str) -> Column:
    return Column(heading, overflow="fold")


def _table(title: str, *columns: Column) -> Table:
    return Table(*columns, title=title, box=box.SIMPLE_HEAD, collapse_padding=True)


def _adopted(subject: SubjectFit) -> str:
    adopters = {agent: found for agent, found in subject.adoptions.items() if found}
    lines = []
    for agent, found in adopters.items():
        shown = [f"{each.hypothesis} {each.block}:{each.trial}" for each in found]
        if len(shown) > _ADOPTIONS_SHOWN:
            shown[1:] = [f"{len(shown) - 1} more"]
        lines.append((f"{agent}: " if len(adopters) > 1 else "") + ", ".join(shown))
    return "\n".join(lines)
