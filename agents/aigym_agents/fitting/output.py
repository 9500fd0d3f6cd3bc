"""A fit or a recovery, as a folder of tables and figures."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from aigym.errors import UsageError
from aigym.figures import checked_format, plain_text, save_figure
from aigym.harness.storage.table import as_cell
from aigym_agents.fitting import figures
from aigym_agents.fitting.parameters import Z95
from aigym_agents.fitting.recovery import Recovery
from aigym_agents.fitting.result import Fit

FORMAT = 1

Rows = Iterator[Iterable[Any]]
"""The headings, and then the rows."""


def _subject_rows(fit: Fit) -> Rows:
    yield (
        *("subject", "discovered", "choices", "chance_log_evidence", "agent", "log_evidence"),
        *("best", "precision", "precision_low", "precision_high", "converged", "missed"),
    )
    for subject in fit.subjects:
        about = subject.name, subject.discovered, subject.choices, subject.chance
        for agent, found in subject.posteriors.items():
            fitted = found.log_evidence, agent in subject.best, found.precision, *found.interval
            yield *about, agent, *fitted, not found.trouble, subject.missed


def _parameter_rows(fit: Fit) -> Rows:
    yield (
        *("subject", "agent", "parameter", "estimate", "low", "high", "identified", "converged"),
        *("scale", "prior_low", "prior_high"),
    )
    for subject in fit.subjects:
        for agent, found in subject.posteriors.items():
            for each in fit.models[agent].parameters:
                fitted = *found.estimates[each.name], not found.trouble
                prior = each.scale, each.value(-Z95), each.value(Z95)
                yield subject.name, agent, each.name, *fitted, *prior


def _group_rows(fit: Fit) -> Rows:
    yield (
        *("group", "subjects", "agent", "log_evidence", "log_bayes_factor", "frequency"),
        *("exceedance", "protected_exceedance", "omnibus_risk", "chance_log_evidence"),
        "unconverged",
    )
    for name, group in fit.groups.items():
        found = group.selection
        pooled = group.log_evidence, group.log_bayes_factors
        columns = fit.agents, *pooled, found.frequencies, found.exceedance, found.protected
        for *row, unconverged in zip(*columns, group.unconverged, strict=True):
            yield name, group.size, *row, found.omnibus_risk, group.chance, unconverged


def _adoption_rows(fit: Fit) -> Rows:
    yield "subject", "agent", "block", "trial", "hypothesis"
    for subject in fit.subjects:
        for agent, adoptions in subject.adoptions.items():
            yield from ((subject.name, agent, *adoption) for adoption in adoptions)


def _curve_rows(fit: Fit) -> Rows:
    yield "source", "agent", "trial", "mean_reward", "half_width"
    observed, predicted = fit.learning_curves
    for agent, curve in ((None, observed), *predicted.items()):
        source = "simulated" if agent else "subjects"
        yield from ((source, agent, *row) for row in zip(*curve, strict=True))


def _regressor_rows(fit: Fit) -> Rows:
    rows = fit.regressors()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    yield columns
    yield from (map(row.get, columns) for row in rows)


def _confusion_rows(recovery: Recovery) -> Rows:
    yield "simulated_from", "agent", "share_best", "protected_exceedance", "unconverged"
    matrices = recovery.confusion, recovery.protected
    for (source, fit), *columns in zip(recovery.fits.items(), *matrices, strict=True):
        rows = zip(fit.agents, *columns, fit.groups["all"].unconverged, strict=True)
        yield from ((source, *row) for row in rows)


def _recovered_rows(recovery: Recovery) -> Rows:
    yield "agent", "parameter", "subject", "true", "estimate", "low", "high", "identified"
    for agent, parameter, values, estimates in recovery.parameters:
        for number, (true, estimate) in enumerate(zip(values, estimates, strict=True), 1):
            yield agent, parameter.name, number, true, *estimate


_FIT_TABLES = {
    "subjects": _subject_rows,
    "parameters": _parameter_rows,
    "groups": _group_rows,
    "adoptions": _adoption_rows,
    "predictive": _curve_rows,
}
_RECOVERY_TABLES = {"confusion": _confusion_rows, "recovered": _recovered_rows}
_TABLES = {*_FIT_TABLES, *_RECOVERY_TABLES, "regressors"}


def require_free(folder: Path, figure_format: str) -> None:
    suffix = checked_format(figure_format)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, but the results need a folder.")
    drawn = (f"{name}.{suffix}" for name in (*figures.OF_FIT, *figures.OF_RECOVERY))
    for name in (*(f"{table}.csv" for table in sorted(_TABLES)), *drawn):
        if (folder / name).exists():
            raise UsageError(f"{folder / name} exists, and a fit never overwrites. Choose another.")


def save_fit(fit: Fit, folder: Path, figure_format: str, regressors: bool) -> None:
    tables = _FIT_TABLES | ({"regressors": _regressor_rows} if regressors else {})
    _save(fit, folder, tables, figures.OF_FIT, figure_format)


def save_recovery(recovery: Recovery, folder: Path, figure_format: str) -> None:
    _save(recovery, folder, _RECOVERY_TABLES, figures.OF_RECOVERY, figure_format)


def _save(
    result: Any,
    folder: Path,
    tables: Mapping[str, Callable[[Any], Rows]],
    drawings: Mapping[str, Callable[[Any], Figure]],
    figure_format: str,
) -> None:
    require_free(folder, figure_format)
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        headings, *body = ([*map(_cell, row)] for row in rows(result))
        with (folder / f"{name}.csv").open("x", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([[*headings, "format"], *([*row, FORMAT] for row in body)])
    with plain_text():
        for name, draw in drawings.items():
            save_figure(draw(result), folder / f"{name}.{figure_format.lower()}")


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_cell(value)
    if isinstance(value, float):
        return "" if value != value else f"{value:.6f}" if abs(value) >= 0.01 else f"{value:.6g}"
    return int(value) if isinstance(value, bool) else value
