"""A static site that works offline, from a file."""

import importlib.metadata
import json
import shutil
import urllib.parse
from pathlib import Path
from typing import Any

import jinja2

from aigym.errors import DISTRIBUTION, UsageError
from aigym.harness.storage import write_atomically
from aigym.roster import FAMILIES
from aigym_leaderboard import tables
from aigym_leaderboard.findings import findings
from aigym_leaderboard.formats import Table, count
from aigym_leaderboard.ranking import SMALL_BUDGET, Cut, Leaderboard, ranks
from aigym_leaderboard.site.pages import agent_pages, task_pages

_SIGNATURE = '<meta name="generator" content="aigym">'
_FOLDERS = "tasks", "agents"
_BUDGETS = SMALL_BUDGET, 10**6, 10**7


def build_site(leaderboard: Leaderboard, out: str | Path, manual: str = "") -> Path:
    """Writes the site, in place of an earlier one of ours and of no other.

    Args:
        leaderboard: as `bench` or `rank` gives it.
        out: the site's folder.
        manual: the address of the built manual, relative to `out`, if the pages are to link to it.

    Returns:
        The path of the front page.
    """
    out = Path(out)
    index = out / "index.html"
    in_the_way = any((out / name).exists() for name in (index.name, *_FOLDERS))
    if out.is_file() or (in_the_way and not _is_ours(index)):
        raise UsageError(f"{out} holds something other than an aigym site. Choose another folder.")
    tasks, agents = task_pages(leaderboard), agent_pages(leaderboard)
    templates = _templates(tasks=tasks, agents=agents, manual=manual)
    front = templates.get_template("index.html").render(root="", leaderboard=leaderboard)
    write_atomically(index, front)
    written = set()
    for template, pages in (("task.html", tasks), ("agent.html", agents.values())):
        for page in pages:
            html = templates.get_template(template).render(root="../", page=page)
            write_atomically(out / page.path, html)
            written.add(out / page.path)
    for task in tasks:
        if task.animation:
            shutil.copyfile(task.animation, (out / task.path).with_suffix(".gif"))
    for old in {path for name in _FOLDERS for path in (out / name).glob("*.html")} - written:
        if _is_ours(old):
            old.unlink()
    return index


def _is_ours(page: Path) -> bool:
    return page.is_file() and _SIGNATURE.encode() in page.read_bytes()


def _ranks_by_cut(table: Table) -> list[dict[str, str]]:
    """For each row, its rank under each choice of the page's controls that keeps it."""
    by_cut = {
        f"{knowledge or ''}/{budget or ''}": ranks(table.entries, Cut(knowledge, budget))
        for knowledge in (None, "general", "tailored")
        for budget in (None, *_BUDGETS)
    }
    return [
        {cut: str(places[entry.name]) for cut, places in by_cut.items() if entry.name in places}
        for entry in table.entries
    ]


def _templates(**shared: Any) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= shared | {
        "signature": _SIGNATURE,
        "version": importlib.metadata.version(DISTRIBUTION),
        "families": FAMILIES,
        "budgets": {budget: count(budget) for budget in _BUDGETS},
        "tables": tables,
        "findings": findings,
        "ranks_by_cut": _ranks_by_cut,
    }
    environment.filters |= {"json": json.dumps, "percent": _percent, "as_file": _as_file}
    return environment


def _percent(share: float) -> str:
    return f"{100 * min(max(share, 0), 1):.1f}%"


def _as_file(text: str, media_type: str) -> str:
    """A browser downloads nothing else from a page that was opened as a file."""
    return f"data:{media_type};charset=utf-8,{urllib.parse.quote(text, safe=' ,/=:')}"
