"""A static site that works offline, from a file."""

import dataclasses
import importlib.metadata
import json
import shutil
from pathlib import Path
from typing import Any

import jinja2

from aigym.errors import DISTRIBUTION, UsageError
from aigym.harness.storage import folder_name, write_atomically
from aigym.harness.storage.plain import digest
from aigym.registry import TASKS
from aigym.roster import AGENTS, YARDSTICKS
from aigym.tasks.lookup import registered
from aigym_leaderboard import stored, tables
from aigym_leaderboard.charts import charts
from aigym_leaderboard.crossover import crossover
from aigym_leaderboard.ranking import Board, Leaderboard, board_key, is_official

_SIGNATURE = '<meta name="generator" content="aigym">'
_PAGES = "tasks"


@dataclasses.dataclass(frozen=True)
class Page:
    board: Board
    name: str
    official: bool
    summary: str
    conditions: str
    animation: Path | None

    @classmethod
    def of(cls, board: Board, first_of_its_task: bool) -> "Page":
        name = folder_name(board.task, board.example.task_settings)
        animation = next((stored.ANIMATIONS / name).glob("*.gif"), None)
        return cls(
            board,
            name if first_of_its_task else f"{name}.{digest(repr(board_key(board.example)))[:8]}",
            is_official(board.example),
            registered(board.task).summary if board.task in TASKS else "",
            tables.conditions(board.example),
            animation,
        )


def build_site(leaderboard: Leaderboard, out: str | Path) -> Path:
    """Returns the path of the front page. It replaces an earlier site of ours, and no other."""
    out = Path(out)
    index, folder = out / "index.html", out / _PAGES
    ours = index.is_file() and _SIGNATURE.encode() in index.read_bytes()
    if out.is_file() or (not ours and (index.exists() or folder.exists())):
        raise UsageError(f"{out} holds something other than an aigym site. Choose another folder.")
    firsts = {board.example.label: board for board in reversed(leaderboard.boards)}
    pages = [Page.of(board, board is firsts[board.example.label]) for board in leaderboard.boards]
    templates = _templates(pages)
    overalls = [tables.overall_table(overall) for overall in leaderboard.overalls]
    headline = tables.headline_table(leaderboard)
    front = templates.get_template("index.html").render(overalls=overalls, headline=headline)
    write_atomically(index, front)
    folder.mkdir(exist_ok=True)
    for page in pages:
        _write_page(page, templates.get_template("task.html"), folder)
    for old in set(folder.glob("*.html")) - {folder / f"{page.name}.html" for page in pages}:
        if _SIGNATURE.encode() in old.read_bytes():
            old.unlink()
    return index


def _write_page(page: Page, template: jinja2.Template, folder: Path) -> None:
    found = crossover(page.board)
    drawn = charts(page.board, found)
    for name, svg in drawn.items():
        (folder / f"{page.name}-{name}.svg").write_text(svg, encoding="utf-8")
    if page.animation:
        shutil.copyfile(page.animation, folder / f"{page.name}.gif")
    html = template.render(
        page=page,
        charts=drawn,
        scores=tables.board_table(page.board),
        metrics=tables.metrics_table(page.board),
        crossover=found and tables.crossover_table(found),
    )
    write_atomically(folder / f"{page.name}.html", html)


def _templates(pages: list[Page]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("aigym_leaderboard"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    shared: dict[str, Any] = {
        "pages": pages,
        "signature": _SIGNATURE,
        "key": tables.KEY,
        "board_table": tables.board_table,
        "summaries": YARDSTICKS | {name: entry.summary for name, entry in AGENTS.items()},
        "version": importlib.metadata.version(DISTRIBUTION),
    }
    environment.globals |= shared
    # JSON spells infinity as JavaScript does.
    environment.filters |= {"json": json.dumps, "percent": _percent}
    return environment


def _percent(score: float) -> str:
    return f"{100 * min(max(score, 0), 1):.1f}%"
