"""A table of plain cells, and its forms: for the terminal, Markdown, CSV and LaTeX."""

import csv
import dataclasses
import io
import re
from collections.abc import Collection, Sequence

from rich import box
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from aigym.harness.storage.table import as_cell
from aigym_leaderboard.ranking import Entry

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"[": "{[}", "*": "{*}", "×": r"$\times$", "±": r"$\pm$", "†": r"$\dagger$", "–": "--"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


@dataclasses.dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None
    """The number that the text rounds."""
    order: float | None = None
    """What to sort by, where it is neither the value nor the text."""
    family: str = ""
    """Set where the cell heads its row: an agent's family, `suite` or `task`."""
    stored: bool = False
    interval: tuple[float, float] | None = None
    hint: str = ""

    def __str__(self) -> str:
        return self.text + " (stored)" * self.stored


@dataclasses.dataclass(frozen=True)
class Table:
    title: str
    subtitle: str
    headings: list[str]
    rows: list[list[Cell]]
    notes: list[str] = dataclasses.field(default_factory=list)
    lower_is_better: Collection[str] = ()
    """Headings of values."""
    entries: Sequence[Entry] = ()
    """Those of the rows, if they are ranked."""

    def for_terminal(self) -> RichTable:
        columns = [
            Column(Text(heading), justify="left" if cell.family else "right", overflow="fold")
            for heading, cell in zip(self.headings, self.rows[0], strict=True)
        ]
        title = Text.assemble((self.title, "bold"), "  ", (self.subtitle, "dim"))
        table = RichTable(
            *columns,
            title=title,
            title_justify="left",
            title_style="",
            caption=Text(" ".join(self.notes)) or None,
            caption_justify="left",
            min_width=min(len(title), 80),
            box=box.SIMPLE_HEAD,
            show_edge=False,
            padding=(0, 0, 0, 1),
            pad_edge=False,
        )
        styles = {"yardstick": "dim", "other": "bold"}
        for row in self.rows:
            style = next(styles.get(cell.family) for cell in row if cell.family)
            table.add_row(*(Text(str(cell)) for cell in row), style=style)
        return table

    def for_markdown(self) -> str:
        rule = [":--" if cell.family else "--:" for cell in self.rows[0]]
        body = ([escaped(str(cell)) for cell in row] for row in self.rows)
        lines = [list(map(escaped, self.headings)), rule, *body]
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return "\n\n".join([table, *map(escaped, self.notes)])

    def for_csv(self) -> str:
        """Numbers are unrounded, and an interval's ends have columns of their own."""
        columns: list[list[object]] = []
        for heading, *cells in zip(self.headings, *self.rows, strict=True):
            shown = (as_cell(cell.text) if cell.value is None else cell.value for cell in cells)
            columns.append([as_cell(heading), *shown])
            if any(cell.interval for cell in cells):
                for end, name in enumerate(("low", "high")):
                    ends = (cell.interval and cell.interval[end] for cell in cells)
                    columns.append([f"{heading} {name}", *ends])
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
        return text.getvalue()

    def for_latex(self) -> str:
        """It needs the booktabs package."""

        def line(texts: Sequence[str]) -> str:
            return " & ".join(text.translate(_LATEX) for text in texts) + r" \\"

        caption = ": ".join(filter(None, (self.title, self.subtitle))).translate(_LATEX)
        columns = "".join("l" if cell.family else "r" for cell in self.rows[0])
        lines = [
            rf"\begin{{table}}\centering\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{columns}}}\toprule",
            line(self.headings) + r" \midrule",
            *(line([cell.text for cell in row]) for row in self.rows),
            r"\bottomrule\end{tabular}\end{table}",
        ]
        return "\n".join(lines) + "\n"


def escaped(text: str) -> str:
    """Text that Markdown shows as it is, and that GitHub turns into no link, emoji or formula."""
    return re.sub(r"[\\`*_\[\]<>|&~$#:@!]|(?<=www)\.", r"\\\g<0>", text)


def count(number: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{suffix}"
    return f"{number:.3g}"


def duration(seconds: float) -> str:
    for size, unit in ((1, "s"), (1e-3, "ms")):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"
