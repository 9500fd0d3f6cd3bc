"""Runs what the docs show, and checks that their tables and links are current."""

import re
import runpy
import sys
from pathlib import Path

import gymnasium
import pytest

from aigym.registry import TASKS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GENERATOR = runpy.run_path(str(ROOT / "docs/generate.py"))


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def label(path):
    return str(path.relative_to(ROOT))


@pytest.fixture
def as_a_user(tmp_path, monkeypatch):
    """An empty working folder, and registries that forget what an example adds."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example"])
    before = [(registry, set(registry)) for registry in (TASKS, gymnasium.registry)]
    yield
    for registry, names in before:
        for name in set(registry) - names:
            del registry[name]


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=label)
def test_snippets_run(page, as_a_user):
    """A snippet that starts with `# name.py` is saved under that name, as its reader would."""
    script = []
    for snippet in snippets(page):
        if named := re.match(r"# (\w+\.py)\n", snippet):
            Path(named[1]).write_text(snippet, "utf-8")
        else:
            script.append(snippet)
    Path("page.py").write_text("\n".join(script), "utf-8")
    runpy.run_path("page.py", run_name="__main__")


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=label)
def test_examples_run_and_say_something(example, as_a_user, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", GENERATOR["PAGES"], ids=label)
def test_generated_tables_are_current(page):
    text = page.read_text("utf-8")
    assert "<!-- generated" in text
    assert GENERATOR["regenerated"](text) == text, "run python docs/generate.py"


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
