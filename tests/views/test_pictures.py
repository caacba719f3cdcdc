"""The report in a browser, on screen and printed, and the DOT export in Graphviz."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree as ET

import pytest
from conftest import MARKETING_COSTS
from playwright.sync_api import sync_playwright

MODELS = {
    "one leaf": "--max-depth 0",
    "few leaves": "--criterion gini --max-depth 2",
    "hundreds of leaves": "--criterion pair --max-prob 1 --min-samples 170",
    "per-row tree": "--decide per-row",
    "scorecard": "--learner scorecard --force 0=age>80",
    "forest": "--learner forest --trees 5",
    "boost": "--learner boost --decide per-row --trees 30",
}
HOSTILE = ["</script><script>alert(1)</script>", "<img src=x>", 'a"b\\N', "&amp;", "O'Neil */"]

# The texts of elements whose contents spill out of them, or that cover one another.
FAULTS = """() => {
    const spills = [...document.querySelectorAll('html, .box, .end, .tiles div, .facts dd')]
        .filter(it => it.scrollWidth > it.clientWidth + 1);
    const boxes = [...document.querySelectorAll('.box, .end, svg text')]
        .map(it => [it, it.getBoundingClientRect()]);
    const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const covers = boxes.filter(([a, r]) => boxes.some(([b, s]) => a !== b && meet(r, s)));
    return [...spills, ...covers.map(([it]) => it)].map(it => it.textContent.slice(0, 60));
}"""


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def report(browser, folder):
    """Open the report of the folder's model, which may fetch, log and ask nothing."""
    page, events = browser.new_page(), []
    page.on("request", lambda request: request.url.endswith("/card.html") or events.append(request))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda it: events.append(it))

    def open_report(*words):
        folder.run("report", "model", *words, "-o", "card.html")
        page.goto((folder.path / "card.html").as_uri())
        return page

    yield open_report
    page.close()
    assert not events


def tool(*command, given):
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("kind", MODELS)
def test_the_page_fits_screens_and_paper(folder, marketing, report, kind):
    folder.train(*marketing, *f"{MARKETING_COSTS} --folds 3 --holdout 0.2 {MODELS[kind]}".split())
    page = report("train.csv", "--holdout", "--by", "marital", "--current", "age > 50")
    model = json.loads(folder.run("show", "model", "--json"))
    words = ["model", "train.csv", "--holdout", "--current", "age > 50", "--json"]
    found = json.loads(folder.run("evaluate", *words))["current"]
    assert page.locator(".tiles b").first.inner_text() == f"{found['saved']:,.2f}"
    assert not re.search(r"\b(NaN|inf)\b", page.content())
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).is_visible()
    for width in (380, 800, 1400):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(FAULTS) == [], width

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 900})
    hidden = "all => all.filter(it => it.scrollWidth > it.clientWidth + 1).length"
    assert page.locator(".scroll").evaluate_all(hidden) == 0
    printed = tool("pdftotext", "-layout", "-", "-", given=page.pdf(format="A4"))
    assert printed.count("\f") <= 10 + model["leaves"] / 9
    if len(model["trees"]) == 1:
        assert model["leaves"] >= 300 or kind != "hundreds of leaves"
        rules = printed.partition("Every row meets exactly one rule")[2]
        numbers = {int(number) for number in re.findall(r"^\s*(\d+)\s\s", rules, re.MULTILINE)}
        assert numbers >= set(range(1, model["leaves"] + 1))


def test_users_text_stays_text(folder, report):
    column = "<b>kind</b> " + "long" * 40
    folder.train_on_groups(column, dict.fromkeys(HOSTILE, 1) | dict.fromkeys("abcdefg", 0))
    page = report("train.csv", "--by", column, "--title", "</title><i>x")
    assert page.title() == "</title><i>x: model card"
    assert page.locator("script, img, h1 i").count() == 0
    assert page.evaluate(FAULTS) == []

    drawing = tool("dot", "-Tsvg", given=folder.run("export", "model", "--format", "dot").encode())
    for text in (page.inner_text("#tree"), "".join(ET.fromstring(drawing).itertext())):
        for level in HOSTILE:
            assert level.replace('"', '""') in text


def test_graphviz_draws_every_leaf_of_an_ensemble(folder, marketing):
    folder.train(*marketing, *f"{MARKETING_COSTS} --learner boost --trees 4".split())
    drawing = tool(
        "dot", "-Tplain", given=folder.run("export", "model", "--format", "dot").encode()
    )
    assert drawing.count('"Leaf ') == json.loads(folder.run("show", "model", "--json"))["leaves"]
