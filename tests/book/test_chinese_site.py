"""What the built Chinese edition adds. `test_site.py` opens each of its pages."""

import json
import re

import pytest
from bs4 import BeautifulSoup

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


@pytest.mark.parametrize(
    ("query", "chapter"),
    [
        ("位置编码", "03_positions"),
        ("掩码", "05_masks"),
        ("掩蔽", "05_masks"),
        ("多头注意力", "06_multihead"),
        ("层归一化", "07_encoder"),
        ("层规范化", "07_encoder"),
        ("Layer Normalization", "07_encoder"),
        ("键", "04_attention"),
        ("RoPE", "40_llama"),
    ],
)
def test_search_finds_the_chapter_that_explains_a_term(site, query, chapter):
    browser, address = site
    page, problems = watched_page(browser, address)
    page.goto(f"{address}zh/search.html?q={query}")
    assert chapter in page.locator("ul.search li a").first.get_attribute("href")
    page.close()
    assert problems == []


def test_search_finds_a_phrase_from_the_middle_of_a_sentence(site):
    browser, address = site
    cells = json.loads((SITE / "_static/notebooks/zh/17_beam.ipynb").read_bytes())["cells"]
    prose = "".join(line for c in cells if c["cell_type"] == "markdown" for line in c["source"])
    phrase = max(re.findall(r"[\u4e00-\u9fff]+", prose), key=len)[1:-1]
    page, problems = watched_page(browser, address)
    page.goto(f"{address}zh/search.html?q={phrase}")
    assert "17_beam" in page.locator("ul.search li a").first.get_attribute("href")
    page.close()
    assert problems == []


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
