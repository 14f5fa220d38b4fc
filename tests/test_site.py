"""The built book, in a browser at a phone's width."""

import re
from urllib.parse import unquote, urldefrag

import pytest

from tests.browser import SITE, watched_page
from tests.helpers import ROOT

PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text())


@pytest.mark.parametrize("name", PAGES)
def test_page(site, name):
    browser, address = site
    page, problems = watched_page(browser, address, viewport={"width": 375, "height": 700})
    page.goto(f"{address}{name}.html")
    assert page.locator(".math").count() == page.locator(".math .katex").count()
    assert page.locator(".katex-error").count() == 0
    prose = page.locator("article p").all_inner_texts()
    assert not [text for text in prose if "$" in text]
    assert not re.search(r"^#\|", page.inner_text("article"), re.MULTILINE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for image in page.locator("article img").all():
        assert " " in image.get_attribute("alt")  # a description, not a file's name
    for link in set(page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")):
        if link.startswith(address.rsplit("/", 2)[0]):
            path, anchor = urldefrag(link.removeprefix(address))
            assert (SITE / unquote(path)).is_file(), link
            assert not anchor or f'id="{unquote(anchor)}"' in (SITE / path).read_text("utf-8"), link
    page.close()
    assert problems == []
