import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from rpsym.links.verdicts import LinkChecker
from rpsym.page.write import write_page
from rpsym.paper.read import read_paper
from rpsym.records.document import Reach
from rpsym.records.results import DerivationResult, StepResult


def by_letters(step):
    """A verdict that costs nothing. A left side with an r is refuted, with an s suspect, and with a u unknown."""
    left = step.origin.typed.split(" ")[0]
    if step.relation is None or "u" in left:
        return StepResult(step, "unknown")
    if "s" in left:
        return StepResult(step, "unknown", suspicion="it looks wrong.")
    return StepResult(step, "refuted" if "r" in left else "proved")


def results_of(path, check=by_letters):
    document = read_paper(path)
    kept = [each for each in map(check, document.steps) if each.is_settled or not each.step.is_aside]
    return [DerivationResult(replace(document, items=tuple(each.step for each in kept)), tuple(kept))]


@pytest.fixture
def publish(tmp_path):
    """Write a paper and its page, and return the page's file."""

    def publish(text, check=by_letters, *, live=False, meanwhile=None):
        paper, page = tmp_path / "paper.tex", tmp_path / "page.html"
        paper.write_text(text, encoding="utf-8")
        results = results_of(paper, check)
        paper.write_text(meanwhile or text, encoding="utf-8")
        write_page(results, [], page, Reach(), live=live)
        return page

    return publish


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The page of paper.tex, with the verdicts of the real checker."""
    page = tmp_path_factory.mktemp("example") / "page.html"
    write_page(results_of(Path(__file__).with_name("paper.tex"), LinkChecker().check), [], page, Reach())
    return page


class Markup(HTMLParser):
    """The elements of a page, each as its tag, its attributes and its text."""

    def __init__(self, file):
        super().__init__()
        self.elements, self._open = [], []
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append({"tag": tag, "text": "", **dict(attributes)})
        self._open += [] if tag in ("meta", "link", "br") else self.elements[-1:]

    def handle_endtag(self, tag):
        assert self._open.pop()["tag"] == tag

    def handle_data(self, data):
        for element in self._open if self._open and self._open[-1]["tag"] not in ("script", "style") else ():
            element["text"] += data

    def of(self, name):
        return [each for each in self.elements if name in each.get("class", "").split()]

    def texts(self, name):
        return [" ".join(each["text"].split()) for each in self.of(name)]


@pytest.fixture
def parse():
    return Markup


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("this needs Chromium")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def tab(browser):
    tab = browser.new_page()
    tab.set_default_timeout(20_000)
    return tab


@pytest.fixture
def visit(tab):
    """Open a page. A test fails if the page reports an error, which a breach of its policy is."""
    errors = []
    listeners = {"pageerror": lambda error: errors.append(error), "console": lambda said: errors.append(said.text)}

    def visit(file, width=1300, height=700, hash=""):
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto(file.as_uri() + hash)
        tab.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert errors == []
