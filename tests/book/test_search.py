"""Search on the built site. `queries.toml` is model-written, and was not used for tuning."""

import json
import re
import tomllib
from pathlib import Path
from urllib.parse import quote

import pytest

from book.search import index
from tests.browser import SITE, watched_page


@pytest.fixture(scope="module")
def results(site):
    browser, address = site
    page, problems = watched_page(browser, address)

    def search(query, chinese=False):
        page.goto(f"{address}{'zh/' * chinese}search.html?q={quote(query)}")
        page.wait_for_selector("#search-results:not([aria-busy])", state="attached")
        found = (
            "all => all.map(li => [li.firstChild.getAttribute('href'), li.lastChild.textContent])"
        )
        return dict(page.locator("#search-results li").evaluate_all(found))

    yield search
    page.close()
    assert problems == []


def test_nine_in_ten_fresh_queries_have_their_section_among_the_first_three(results):
    queries = tomllib.loads(Path(__file__).with_name("queries.toml").read_text("utf-8"))
    missed = [
        query
        for edition, wanted in queries.items()
        for query, sections in wanted.items()
        if not set(sections) & set([*results(query, edition == "zh")][:3])
    ]
    assert sum(map(len, queries.values())) == 60
    assert len(missed) <= 6, missed


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("padding mask", "05_masks"),
        ("attention mask", "05_masks"),
        ("LayerNorm", "07_encoder.html#norm"),
        ("layer normalization", "07_encoder.html#norm"),
        ("RoPE", "40_llama"),
        ("GQA", "40_llama"),
        ("MLP", "07_encoder"),
        ("Table 1", "34_table1"),
        ("§5.3", "11_optimiser"),
        ("交叉熵损失", "10_loss.html#cross-entropy"),
        ("学习率预热", "11_optimiser.html#warmup"),
        ("注意力掩码", "05_masks"),
        ("什么是位置编码", "03_positions"),
        ("层规范化", "07_encoder"),
    ],
)
def test_a_common_name_leads_first_to_its_section_with_a_readable_excerpt(results, query, place):
    found = results(query, bool(re.search("[一-龥]", query)))
    assert place in next(iter(found))
    assert len(next(iter(found.values()))) > 20
    assert [text for text in found.values() if re.search(r"\\[a-z(]", text)] == []


def test_a_phrase_from_the_middle_of_a_chinese_sentence_is_found(results):
    cells = json.loads((SITE / "_static/notebooks/zh/17_beam.ipynb").read_bytes())["cells"]
    prose = "".join(line for c in cells if c["cell_type"] == "markdown" for line in c["source"])
    phrase = max(re.findall(r"[\u4e00-\u9fff]+", prose), key=len)[1:-1]
    assert "17_beam" in next(iter(results(phrase, chinese=True)))


def test_odd_queries_stay_text(results):
    assert [results(query) for query in ("", "   ", "xqzzy", "((([", "*")] == [{}] * 5
    assert results("<img src=x onerror=alert(1)> mask " * 50)


def test_every_name_belongs_to_a_section(built_book):
    for page, sections in index.names().items():
        (path,) = SITE.glob(f"*/{page}.html")
        assert sections.keys() <= set(
            re.findall(r'<section [^>]*id="(.*?)"', path.read_text("utf-8"))
        )
