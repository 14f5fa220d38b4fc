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


@pytest.fixture
def opened(site):
    """Opens a page of the site at a width. The page must end without an error."""
    browser, address = site
    pages = []

    def open_page(name, width, **options):
        pages.append(
            watched_page(
                browser, (address, "blob:"), viewport={"width": width, "height": 700}, **options
            )
        )
        pages[-1][0].goto(address + name)
        return pages[-1][0]

    yield open_page
    for page, problems in pages:
        page.close()
        assert problems == []


def test_on_a_laptop_the_code_is_large_and_the_present_chapter_in_sight(opened):
    page = opened("nbs/44_ladder.html", 1280)
    size = page.locator(".cell_input pre:visible").first.evaluate(
        "e => getComputedStyle(e).fontSize"
    )
    assert float(size.removesuffix("px")) >= 13
    assert 0 < page.locator(".bd-sidebar-primary a.current").bounding_box()["y"] < 650


def test_on_a_phone_the_drawer_closes_after_a_tap(opened):
    page = opened("nbs/04_attention.html", 375)
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open] a", has_text="Why three matrices?").click()
    page.wait_for_selector("dialog[open]", state="detached")
    page.wait_for_function(
        "Math.abs(document.querySelector(':target').getBoundingClientRect().top) < 200"
    )


def test_the_capstones_curves_can_be_enlarged(opened):
    page = opened("nbs/20_translator.html", 375)
    page.locator(".training-run a.enlarge").click()
    page.wait_for_url("blob:**")
    assert page.evaluate("document.documentElement.tagName") == "svg"


def test_punctuation_stays_with_its_code_or_equation(opened):
    stranded = """all => all.filter(e => /^[.,]/.test(e.nextSibling?.data ?? "")
      && e.textContent.length < 20 && getComputedStyle(e.parentElement).whiteSpace !== "nowrap")"""
    page = opened("nbs/06_multihead.html", 375)
    assert page.locator("article p code").evaluate_all(stranded) == []
    assert page.locator(".unbroken .math").count() > 0


def test_the_dark_theme_prints_on_white_with_no_controls(opened):
    page = opened("nbs/04_attention.html", 800, color_scheme="dark")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    colour = page.locator("article p:visible").first.evaluate("e => getComputedStyle(e).color")
    assert max(map(int, re.findall(r"\d+", colour))) < 80
    assert page.locator(":is(button:not(.token), input, select, p.launch):visible").count() == 0
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.get_attribute("html", "data-theme") == "dark"


def test_the_switch_of_language_keeps_the_readers_place(opened):
    page = opened("nbs/04_attention.html", 1280)
    share = "e => -e.getBoundingClientRect().top / e.offsetHeight"
    section = page.locator("#all-the-tokens-at-once")
    section.evaluate(
        "e => scrollBy({top: e.getBoundingClientRect().top + e.offsetHeight / 2,"
        " behavior: 'instant'})"
    )
    page.get_by_role("link", name="中文", exact=True).click()
    page.wait_for_url("**/zh/**")
    page.wait_for_function(f"Math.abs(({share})(document.querySelector(':target')) - 0.5) < 0.1")
    assert page.url.endswith("#all-the-tokens-at-once")
