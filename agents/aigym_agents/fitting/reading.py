"""From files and data frames to subjects."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from aigym.errors import UsageError, unknown
from aigym.harness.storage.table import from_cell
from aigym.play.files import subject_name
from aigym.play.steps import COLUMNS
from aigym.tasks.lookup import get_task
from aigym.tasks.rows import Header, Row
from aigym.tasks.task import Task
from aigym_agents.fitting.data import Subject, form_task
from aigym_agents.fitting.steps import read_steps
from aigym_agents.fitting.table import heading, read_rows

USUAL_TASKS = ("rule", "abcd,layout=small", "rooms", "geocaching")
"""A table with no seed is taken to be of the one whose columns it has."""
_GROUPINGS = ("subject", "session", "block")

Kinds = dict[Task | None, Sequence[str]]
"""The columns of each task's table. None stands for the step table, which names its own task."""


def read_subjects(
    tables: Any,
    form: str | None = None,
    task: str | Task | None = None,
    columns: Mapping[str, str] | None = None,
) -> list[Subject]:
    """Each subject's blocks. Names that differ only in case are one subject.

    Args:
        tables: a file, a pandas data frame, or a list of them.
        form: the thesis' experiment that they record.
        task: the task that they record, where their columns cannot tell.
        columns: the table's own heading for any of ours, such as `{"subject": "subjID"}`.
    """
    given = None if task is None else get_task(task)
    meant = form_task(form) if form else given
    kinds: Kinds = {None: COLUMNS}
    for each in [meant] if meant else map(get_task, USUAL_TASKS):
        if each.trials.columns:
            kinds[each] = ("subject", *each.trials.columns)
    known = {*_GROUPINGS, "reaction_time"}.union(*kinds.values())
    known = known.union(*(each.trials.optional for each in kinds if each))
    renamed = _renamed(columns or {}, known)
    read = [read_rows(table, known, renamed) for table in as_list(tables)]
    for name, own in renamed.items():
        if read and not any(name in rows[0] for rows in read):
            raise unknown(f"heading of {read[0][0].header.source}:", own, read[0][0].header.columns)
    by_subject: dict[str, tuple[Task | None, list[Row]]] = {}
    for rows in read:
        kind = _kind(rows[0].header, kinds)
        for row in _without_other_screens(rows, kind):
            earlier, own_rows = by_subject.setdefault(_name(row).casefold(), (kind, []))
            if earlier is not kind:
                raise row.error("subject", f"{own_rows[0]} has this subject, with other columns.")
            own_rows.append(row)
    return [_subject(rows, kind, form, given) for kind, rows in by_subject.values()]


def as_list(data: Any) -> list[Any]:
    def is_one(each: Any) -> bool:
        return isinstance(each, str | os.PathLike | Subject) or hasattr(each, "to_csv")

    listed = list(data) if isinstance(data, Iterable) and not is_one(data) else [data]
    if isinstance(data, Mapping) or not all(map(is_one, listed)):
        raise UsageError(
            f"The data must be files, pandas data frames or subjects, not a {type(data).__name__}."
        )
    return listed


def _renamed(columns: Mapping[str, str], known: set[str]) -> dict[str, str]:
    renamed = {heading(name): heading(str(own)) for name, own in columns.items()}
    for name in renamed.keys() - known:
        raise unknown("column", name, sorted(known))
    return renamed


def _kind(header: Header, kinds: Kinds) -> Task | None:
    missing = {kind: [c for c in own if c not in header.columns] for kind, own in kinds.items()}
    kind = min(kinds, key=lambda kind: len(missing[kind]) / len(kinds[kind]))
    if missing[kind]:
        table = f"A table of {kind.name}" if kind else "A step table"
        raise UsageError(
            f"{header.source} has no column {', '.join(missing[kind])}. Line {header.line} has "
            f"{', '.join(map(repr, header.columns)):.600}. {table} needs {', '.join(kinds[kind])}. "
            f"To map a heading: --column {missing[kind][0]}=HEADING"
        )
    return kind


def _name(row: Row) -> str:
    typed = from_cell(row["subject"])
    try:
        return subject_name(typed)
    except UsageError as error:
        raise row.error("subject", str(error)) from None


def _without_other_screens(rows: list[Row], kind: Task | None) -> list[Row]:
    """Less the rows of instructions, fixations and the like, which have no cell of a trial."""
    count, *cells = kind.trials.columns if kind else ("step", "step", "action", "reward")
    kept, skipped = list[Row](), list[Row]()
    for row in rows:
        (skipped if row.is_blank(cells) else kept).append(row)
    if not kept:
        raise UsageError(f"{rows[0].header.source} has no row with {' or '.join(cells)} filled in.")
    numbers: dict[str, set[float]] = {}
    for row in kept:
        numbers.setdefault(row.word("subject"), set()).add(row.number(count))
    warned = {""}
    for row in skipped:
        name, number = row.word("subject"), row.number(count)
        if name in warned or (name in numbers and (not number > 0 or number in numbers[name])):
            continue
        warned.add(name)
        if name in numbers:
            row.warn(count, f"{count} {number:g} has only empty cells, and is left out.")
        else:
            row.warn("subject", f"{row['subject'][:40]!r} has no {count}, and is left out.")
    return kept


def _subject(rows: list[Row], kind: Task | None, form: str | None, given: Task | None) -> Subject:
    name = _name(rows[0])
    blocks = kind.trials.read(kind, rows) if kind else read_steps(rows, form, given)
    if not blocks:
        raise rows[0].error("step", f"{name!r} took no step. Leave this game out.")
    if given and (played := blocks[0].task.name) != given.name:
        raise UsageError(f"{name!r} played {played}, not {given.name}.")
    return Subject(name, blocks)
