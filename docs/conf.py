"""Sphinx's settings. `make site` builds the manual, with the leaderboard inside it."""

import importlib.metadata
import re
from pathlib import Path
from typing import Any

from aigym.errors import DISTRIBUTION
from aigym_leaderboard.ranking import rank
from aigym_leaderboard.site import build_site
from aigym_leaderboard.stored import stored_results

LEADERBOARD = "results"

project = html_title = "aigym"
copyright = "the aigym authors"
release = importlib.metadata.version(DISTRIBUTION)
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_theme_options = {
    "light_css_variables": dict.fromkeys(("color-brand-primary", "color-brand-content"), "#0b6e75"),
    "dark_css_variables": dict.fromkeys(("color-brand-primary", "color-brand-content"), "#62cdd4"),
}
html_copy_source = False
myst_enable_extensions = ["attrs_inline"]
myst_heading_anchors = 3
default_role = "code"  # docstrings use Markdown's backticks
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_custom_sections = [
    (f"Optional on the {owner}", "params_style") for owner in ("factory", "agent")
]
toc_object_entries_show_parents = "hide"


def _link_to_the_site(app: Any, name: str, source: list[str]) -> None:
    """In the repository the leaderboard is a Markdown file. Here it is a site."""
    link = rf"]({'../' * name.count('/')}{LEADERBOARD}/index.html){{.external}}"
    source[0] = re.sub(r"\]\((\.\./)+leaderboard/README\.md\)", link, source[0])


def _build_the_leaderboard(app: Any, error: Exception | None) -> None:
    results, refusals = stored_results()
    if refusals:
        raise ValueError(refusals[0])
    if not error:
        build_site(rank(results), Path(app.outdir, LEADERBOARD), manual="..")


def setup(app: Any) -> None:
    app.connect("source-read", _link_to_the_site)
    app.connect("build-finished", _build_the_leaderboard)
