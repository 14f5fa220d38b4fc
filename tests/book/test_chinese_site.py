"""What the built Chinese edition adds. `test_site.py` opens each of its pages."""

import re

import pytest
from bs4 import BeautifulSoup

from book import chapters, outputs
from book.translation import catalogue, drawings
from tests.book.test_playground import translate
from tests.book.test_site import PAGES
from tests.browser import SITE, watched_page


def test_both_editions_have_the_same_anchors_pictures_and_outputs(built_book):
    for name in PAGES:
        both = [(folder / f"{name}.html").read_text("utf-8") for folder in (SITE, SITE / "zh")]
        for part in (r'<section [^>]*id="(.*?)"', r"_images/"):
            english, chinese = (re.findall(part, page) for page in both)
            assert english == chinese, name
        english, chinese = (BeautifulSoup(p, "html.parser").select(".output pre") for p in both)
        assert [output.text for output in english] == [output.text for output in chinese], name
        assert "is not affiliated with the paper" in both[0]
        assert "Toggle primary sidebar" not in both[1]
        notice = re.search(r'<p class="translation-notice">(.*?)</p>', both[1])[1]
        assert f'href="../../{name}.html"' in notice or notice == "本页只有英文版。"


@pytest.mark.parametrize(
    "place", ["nbs/04_attention.html#why-three-matrices", "search.html?q=mask"]
)
def test_the_switch_leads_to_the_same_place_and_back(site, place):
    browser, address = site
    page, problems = watched_page(browser, address, viewport={"width": 375, "height": 700})
    page.goto(address + place)
    for label, edition, language in [("中文", "zh/", "zh-CN"), ("English", "", "en")]:
        page.get_by_role("link", name=label, exact=True).click()
        page.wait_for_url(address + edition + place)
        assert page.get_attribute("html", "lang") == language
    page.close()
    assert problems == []


@pytest.mark.parametrize("name", chapters.names())
def test_a_chapters_labels_are_those_of_its_drawings(built_book, name):
    outputs.fill_in(name, notebook := chapters.read(name))
    drawn, translated = set(drawings.labels(notebook)), catalogue.Catalogue(name).labels
    assert translated.keys() <= drawn
    assert translated or not drawn


def test_no_tooltip_is_english(site):
    browser, address = site
    page, _ = watched_page(browser, address)
    page.goto(f"{address}zh/nbs/04_attention.html")
    hints = "all => all.flatMap(e => [e.title, e.ariaLabel, e.dataset?.bsOriginalTitle])"
    assert {
        hint for hint in page.locator("*").evaluate_all(hints) if hint and hint.isascii()
    } == set()
    page.close()


def test_the_playground_works_in_chinese(site):
    browser, address = site
    page, problems = watched_page(browser, address, viewport={"width": 375, "height": 800})
    page.goto(f"{address}zh/docs/playground.html")
    assert page.inner_text("#play-go") == "翻译"
    page.select_option("#play-model", label="中文译成英语")
    assert translate(page, "我很累。") == "I'm very tired."
    page.click("[data-box=heads]")
    assert "注意力头" in page.inner_text("attention-view .heads")
    translate(page, "饕" * 60)
    assert "每句最多 128 个子词" in page.inner_text("#play-status")
    page.close()
    assert problems == []


@pytest.mark.parametrize(
    ("chapter", "part"),
    [("37_gpt2", "attention-view .heads"), ("04_attention", "movable-scale button")],
)
def test_a_shared_output_speaks_its_pages_language(site, chapter, part):
    browser, address = site
    page, problems = watched_page(browser, address)
    for edition, chinese in [("zh/", True), ("", False)]:
        page.goto(f"{address}{edition}nbs/{chapter}.html")
        assert page.locator(part).first.inner_text().isascii() != chinese
    page.close()
    assert problems == []
