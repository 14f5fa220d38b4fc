"""The built book, in a browser at a phone's width and a laptop's."""

import re
from urllib.parse import unquote, urldefrag

import pytest

from tests.browser import SITE, watched_page
from tests.helpers import ROOT

PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text())
# Each script gives the text of what is hard to read.
EQUATIONS = """all => all.filter(math => {
  const box = element => element.getBoundingClientRect();
  const parts = [...math.querySelectorAll(".katex-html > .base")].map(box);
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const covered = [...math.querySelectorAll(".tag")].some(t => parts.some(p => meet(p, box(t))));
  math.scrollLeft = 0;
  const start = Math.min(...parts.map(part => part.left)) >= box(math).left - 1;
  math.scrollLeft = math.scrollWidth;
  const end = [...math.querySelectorAll(".base")].every(p => box(p).right <= box(math).right + 1);
  return covered || !start || !end;
}).map(math => math.querySelector("annotation").textContent)"""
MARKS = """all => all.map(element => {
  const copy = element.cloneNode(true);
  for (const part of copy.querySelectorAll("code, .math")) part.remove();
  return copy.textContent;
}).filter(text => text.includes("$") || text.includes("**"))"""
CLIPPED = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"


@pytest.mark.parametrize("name", PAGES + [f"zh/{name}" for name in PAGES])
def test_page(site, name):
    browser, address = site
    page, problems = watched_page(browser, address, viewport={"width": 375, "height": 700})
    page.goto(f"{address}{name}.html")
    assert page.locator(".math").count() == page.locator(".math .katex").count()
    assert page.locator(".katex-error").count() == 0
    assert page.locator("article :is(p, h1, h2, h3, summary)").evaluate_all(MARKS) == []
    assert not re.search(r"^#\|", page.inner_text("article"), re.MULTILINE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for image in page.locator("article img").all():
        assert re.search("[ ，。]", image.get_attribute("alt"))  # a description, not a file's name
    for link in set(page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")):
        if link.startswith(address.rsplit("/", 2)[0]):
            path, anchor = urldefrag(link.removeprefix(address))
            assert (SITE / unquote(path)).is_file(), link
            assert not anchor or f'id="{unquote(anchor)}"' in (SITE / path).read_text("utf-8"), link
    assert page.locator("div.math").evaluate_all(EQUATIONS) == []
    assert page.locator(":not(a.enlarge) > img[src*='_images/']").count() == 0
    page.set_viewport_size({"width": 1280, "height": 700})
    assert page.locator("div.math, .cell_input pre").evaluate_all(CLIPPED) == []
    page.close()
    assert problems == []


@pytest.mark.parametrize(
    ("query", "chapter"),
    [("3.2.3", "05_masks"), ("§5.3", "11_optimiser"), ("layer normalization", "07_encoder")],
)
def test_search_knows_the_papers_words(site, query, chapter):
    browser, address = site
    page, problems = watched_page(browser, address)
    page.goto(f"{address}search.html?q={query}")
    result = page.locator("ul.search li", has=page.locator(f"a[href*='{chapter}']")).first
    assert len(result.locator(".context").inner_text().split()) > 20
    page.close()
    assert problems == []
