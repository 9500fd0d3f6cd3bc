import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from aigym.harness import storage
from aigym.registry import BUILT_IN
from aigym.roster import AGENTS
from aigym_leaderboard.ranking import rank
from aigym_leaderboard.site import build_site
from aigym_leaderboard.site.sources import agent_source, task_source

DOCS = Path(__file__).parents[2] / "docs"
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 900}
CONTRASTS = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  return [...document.querySelectorAll(".chart text, .panel th, .panel p")].map((text) => {
    const ink = getComputedStyle(text)[text.ownerSVGElement ? "fill" : "color"];
    const ratio = light(ink) / light(getComputedStyle(text.closest(".panel")).backgroundColor);
    return Math.max(ratio, 1 / ratio);
  });
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, tmp_path):
    """A test fails if its pages log anything, or ask for what lies outside its folder."""
    page, faults, requests = browser.new_page(offline=True), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert faults == []
    assert all(url.startswith(tmp_path.as_uri()) for url in requests)


@pytest.fixture
def site(tmp_path, suite, simulated, awkward):
    guests = [simulated(name, 0.05 * place) for place, name in enumerate(awkward, 1)]
    return build_site(rank(guests, suite), tmp_path).parent.as_uri()


def column(page, table):
    return page.locator(f"#{table} tbody tr:visible .name").all_text_contents()


def test_every_page_opens_offline_and_fits_a_phone(cli, tmp_path, page, suite, simulated, awkward):
    guests = [simulated(name, 0.5) for name in [*awkward, "long" * 50]]
    strangers = [simulated("old", 0.5, task_version=7), simulated("lost", 0.5, "../<b>")]
    for number, result in enumerate(suite + guests + strangers):
        storage.save(result, f"results/{number}.json")
    (tmp_path / "results/cut.json").write_text('{"format": 1, "ta')
    status, _, errors = cli("leaderboard", "build", "results", "--out", "site")
    assert (status, "cut.json" in errors) == (0, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["results", "site"]

    page.set_viewport_size(PHONE)
    pages, linked = {path.as_uri() for path in tmp_path.glob("site/**/*.html")}, set()
    for link in pages:
        page.goto(link)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, link
        linked |= set(page.evaluate("[...document.links].map(link => link.href.split('#')[0])"))
    assert {link for link in linked if not link.startswith("data:")} == pages
    assert len([link for link in pages if "/tasks/" in link]) == 8


def test_the_front_page_leads_with_your_agent_and_then_the_findings(page, site, awkward):
    page.goto(f"{site}/index.html")
    headings = page.locator("h2").all_inner_texts()
    assert headings[:6] == [*(f"Your agent: {a}" for a in sorted(awkward)), "What the results show"]
    assert "The best general agent is rl2" in page.inner_text("#findings")
    page.click("#overall-1 >> text=papers")
    assert "aigym bench --task rule --agent aif-bmr" in page.inner_text("main")
    page.goto(f"{site}/agents/shai-k.html")
    assert all(fact in page.inner_text("main") for fact in ("Van de Maele", "Given (tailored)"))
    page.click("#scores >> text=abcd")
    assert all(fact in page.inner_text("main") for fact in ("at most 500 steps", "Rewards"))


def test_tables_are_cut_and_ranked_again(page, site):
    page.goto(f"{site}/index.html")
    assert column(page, "overall-1") == ["oracle", "reference", "rl2", "papers", "random"]
    page.select_option("[name=knowledge]", "general")
    assert column(page, "overall-1") == ["oracle", "reference", "rl2", "random"]
    page.select_option("[name=knowledge]", "")
    page.select_option("[name=budget]", "100000")
    assert column(page, "overall-1") == ["oracle", "reference", "papers", "random"]
    assert page.locator("#overall-1 tr:visible td:first-child").all_inner_texts() == [*"1234"]
    assert "rl2" not in page.locator(".card").first.inner_text()


def test_a_phone_is_usable_by_keyboard(page, site, awkward):
    page.set_viewport_size(PHONE)
    page.goto(f"{site}/tasks/abcd.html")
    ranked = ["oracle", "reference", "rl2", "shai-k", *awkward[::-1], "random"]
    page.locator("#scores button").last.focus()
    for heading in ("Training", "Knowledge", "Return", "Share", "Score"):
        page.keyboard.press("Shift+Tab")
        on_top = """() => {
          const box = document.activeElement.getBoundingClientRect();
          return document.elementFromPoint(box.left + 2, box.top + box.height / 2).textContent;
        }"""
        assert page.evaluate(on_top) == heading
    for expected in (ranked, ranked[::-1]):
        page.keyboard.press("Enter")
        assert column(page, "scores") == expected
    page.click("#scores >> text=Agent")
    assert column(page, "scores") == sorted(ranked)
    page.press(".animation button", "Enter")
    assert [page.is_visible(f".animation {tag}") for tag in ("img", "canvas")] == [False, True]
    heights = "texts => texts.map(text => text.getBoundingClientRect().height)"
    assert min(page.eval_on_selector_all(".chart text:not(.minor)", heights)) >= 12


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_text_is_readable_in_every_theme(page, site, size, tmp_path):
    page.set_viewport_size(size)
    page.goto(f"{site}/tasks/abcd.html")
    for scheme in ("light", "dark"):
        for forced in ("none", "active"):
            page.emulate_media(color_scheme=scheme, forced_colors=forced)
            assert min(page.evaluate(CONTRASTS)) >= 4.5, (scheme, forced)
        page.emulate_media(forced_colors="none")
        page.screenshot(path=tmp_path / "page.png")
        corner = Image.open(tmp_path / "page.png").convert("L").getpixel((1, 500))
        assert (corner < 128) == (scheme == "dark")


def test_tables_and_charts_download(page, site, awkward):
    def download(selector):
        with page.expect_download() as started:
            page.locator(selector).first.click()
        return started.value.path().read_text("utf-8")

    page.goto(f"{site}/tasks/abcd.html")
    rows = list(csv.DictReader(download("text=CSV").splitlines()))
    assert [row["Agent"] for row in rows] == column(page, "scores")
    assert download("text=LaTeX").count(r"\\") == len(rows) + 1
    chart = ElementTree.fromstring(download("#crossover-chart a"))
    assert chart.find("{*}title").text == "abcd: Score against training"
    pasted = page.inner_text("#scores").strip().splitlines()
    assert [line.count("\t") for line in pasted] == [7] * (len(rows) + 1)
    page.goto(f"{site}/index.html")
    assert download("text=BibTeX").startswith("@software{aigym,")


def test_an_agent_keeps_its_colour_and_its_name(page, tmp_path, simulated):
    names = [f"one_long_module_name_{number}:Agent" for number in range(25)]
    results = [simulated(name, place / 30) for place, name in enumerate(names)]
    results += [simulated(name, 1 - place / 30, "rule") for place, name in enumerate(names)]
    build_site(rank(results), tmp_path)
    drawn = []
    for task in ("abcd", "rule"):
        page.goto((tmp_path / f"tasks/{task}.html").as_uri())
        look = "all => all.map(each => [each.textContent.trim(), getComputedStyle(each).color])"
        drawn.append(dict(page.eval_on_selector_all("#episode-chart .series", look)))
    assert drawn[0] == drawn[1]
    assert sorted(drawn[0]) == sorted(names)


def test_the_manual_builds_without_warnings_and_can_be_searched(page, tmp_path):
    subprocess.run([sys.executable, "-m", "sphinx", "-q", "-W", DOCS, tmp_path], check=True)
    page.goto((tmp_path / "index.html").as_uri())
    page.click("text=See the leaderboard")
    page.select_option("[name=suite]", "open")
    assert [page.is_visible(f"#overall-{number}") for number in (1, 2, 3)] == [False, True, False]
    page.click("#agents >> text=shai-plus")
    page.click("text=Its page in the manual")
    assert page.url.endswith("/agents/schemas.html")
    assert "aigym.evaluate" in (tmp_path / "api.html").read_text("utf-8")
    assert "geocaching-open" in (tmp_path / "searchindex.js").read_text("utf-8")


def test_every_built_in_name_has_a_page_in_the_manual():
    sources = [*map(agent_source, AGENTS), *map(task_source, BUILT_IN)]
    assert [each.page for each in sources if not (DOCS / f"{each.page}.md").exists()] == []


def test_a_site_replaces_only_its_own_pages(cli, tmp_path, simulated):
    storage.save(simulated("mine", 0.5), "abcd.json")
    storage.save(simulated("mine", 0.5, "rule"), "rule.json")
    for source in ("abcd.json", "rule.json"):
        assert cli("leaderboard", "build", source)[0] == 0
    assert [path.name for path in tmp_path.glob("aigym-site/tasks/*.html")] == ["rule.html"]

    (tmp_path / "index.html").write_text("My home page")
    status, _, errors = cli("leaderboard", "build", "abcd.json", "--out", ".")
    assert (status, "other than an aigym site" in errors) == (2, True)
    assert (tmp_path / "index.html").read_text() == "My home page"
