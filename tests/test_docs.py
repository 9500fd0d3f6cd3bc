"""Runs what the docs show, and checks that their tables and links are current."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GENERATOR = runpy.run_path(str(ROOT / "docs/generate.py"))


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def label(path):
    return str(path.relative_to(ROOT))


def run(script, folder):
    """In a process of its own, since one that many pages share hides faults."""
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=label)
def test_snippets_run(page, tmp_path):
    """A snippet that starts with `# name.py` is saved under that name, as its reader would."""
    script = []
    for snippet in snippets(page):
        if named := re.match(r"# (\w+\.py)\n", snippet):
            (tmp_path / named[1]).write_text(snippet, "utf-8")
        else:
            script.append(snippet)
    (tmp_path / "page.py").write_text("\n".join([*script, "print('the end')"]), "utf-8")
    assert run("page.py", tmp_path).endswith("the end\n")


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=label)
def test_examples_run_and_say_something(example, tmp_path):
    assert run(example, tmp_path)


@pytest.mark.parametrize("page", GENERATOR["PAGES"], ids=label)
def test_generated_tables_are_current(page):
    text = page.read_text("utf-8")
    assert "<!-- generated" in text
    assert GENERATOR["regenerated"](text) == text, "run python docs/generate.py"


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
