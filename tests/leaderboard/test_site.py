import os
import shutil

import pytest

from aigym.harness import storage


@pytest.fixture
def page():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page(offline=True)
        browser.close()


def test_the_site_in_a_browser(cli, tmp_path, page, suite, simulated, awkward):
    guests = [simulated(name, 0.05 * place) for place, name in enumerate(awkward, 1)]
    strangers = [simulated("old", 0.5, task_version=7), simulated("lost", 0.5, "../<b>")]
    for number, result in enumerate(suite + guests + strangers):
        storage.save(result, f"results/{number}.json")
    (tmp_path / "results/cut.json").write_text('{"format": 1, "ta')
    status, _, errors = cli("leaderboard", "build", "results", "--out", "site")
    assert (status, "cut.json" in errors) == (0, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["results", "site"]

    faults, requests = [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("request", lambda request: requests.append(request.url))

    def column(table):
        return page.locator(f"#{table} tbody .name").all_text_contents()

    page.goto((tmp_path / "site/index.html").as_uri())
    assert column("overall-1") == ["oracle", "reference", "rl2", "papers", "random"]
    links = page.eval_on_selector_all("a", "links => links.map(link => link.href)")
    page.locator(".card").first.click()
    assert page.inner_text("h1") == "abcd"
    ranked = ["oracle", "reference", "rl2", "shai-k", *awkward[::-1], "random"]
    assert column("scores") == ranked
    page.click("#scores >> text=Score")
    assert column("scores") == ranked[::-1]
    page.click("#scores >> text=Score")
    assert column("scores") == ranked
    page.click("#scores >> text=Agent")
    assert column("scores") == sorted(ranked)
    assert "not by 10M" in page.inner_text("#crossover")
    page.click("text=version 7")
    assert column("scores") == ["old"]
    page.click(".brand")
    assert page.locator("#overall-1").is_visible()

    page.set_viewport_size({"width": 360, "height": 740})
    assert len(set(links)) == 9
    for link in set(links):
        page.goto(link)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert faults == []
    assert all(url.startswith((tmp_path / "site").as_uri()) for url in requests)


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
