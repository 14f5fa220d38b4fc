"""The Chinese edition's entries: what is shown, what warns and what is refused."""

import json
import re
import shutil

import pytest

from annotated_transformer.toolkit import i18n
from book.__main__ import _accept
from book.site.notebook_copies import write_copies
from book.translation import catalogue, check, glossary
from tests.helpers import ROOT

ENGLISH = """## Padding

The **softmax** of $s$ gives 0.73 to [the mask](05_masks.ipynb), in 4.5 million calls of `attend`.

$$a + b$$
"""
CHINESE = """## 填充

调用 `attend` 450 万次，$s$ 的 **softmax** 都把 0.73 分给[掩码](05_masks.ipynb)。

$$a + b$$
"""


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("0.73", "0.37", "lacks numbers: 0.73"),
        ("450 万", "45 万", "lacks numbers: 4500000"),
        ("$s$", "$t$", "adds equations: t"),
        ("a + b", "a - b", "lacks displayed equations"),
        ("`attend`", "`attends`", "lacks code spans: attend"),
        ("05_masks", "04_attention", "lacks links"),
        ("## ", "", "lacks structure: h2"),
        ("**softmax** ", "**softmax。**", "adds marks shown as text"),
        ("填充", "补位", "lacks 填充, the term for 'padding'"),
        ("掩码", "遮罩", "says 遮罩, where the book says 掩码"),
        ("$$a", "This was forgotten.\n\n$$a", "is left in English: This was forgotten"),
    ],
)
def test_an_unfaithful_entry_is_refused(old, new, fault):
    assert list(check.faults(ENGLISH, CHINESE)) == []
    assert fault in "\n".join(check.faults(ENGLISH, CHINESE.replace(old, new)))


@pytest.fixture
def book(tmp_path):
    """A chapter of a cell and a drawing, with both translated."""
    (tmp_path / "nbs/zh").mkdir(parents=True)
    for name in ("_toc.yml", "nbs/zh/site.toml"):
        shutil.copy(ROOT / name, tmp_path / name)

    def chapter(prose="One.\n\n```python\nx = 1\n```", code="draw('box')", alt="A box."):
        drawing = {"cell_type": "code", "id": "b", "source": code}
        drawing["metadata"] = {"mystnb": {"image": {"alt": alt}}}
        cells = [catalogue.markdown_cell("a", prose), drawing]
        (tmp_path / "nbs/one.ipynb").write_text(json.dumps({"cells": cells}))
        page = catalogue.Catalogue("one", tmp_path)
        return page, json.dumps(list(page.cells(cells)), ensure_ascii=False)

    (tmp_path / "nbs/zh/one.toml").write_text(
        f'a = {{english = "One.\\n\\n{catalogue.CODE}", text = "第一。\\n\\n{catalogue.CODE}"}}\n'
        'b = {english = "A box.", text = "方框。"}\n',
        "utf-8",
    )
    return chapter


def test_code_is_shared_so_a_change_to_it_needs_no_translator(book):
    page, shown = book(prose="One.\n\n```python\nx = '\\1'\n```", code="plot('box', 2)  # new")
    assert list(page.warnings()) == []
    assert all(part in shown for part in ("第一。", r"x = '\\1'", "方框。"))
    assert "One." not in shown
    assert "stale" not in shown


def test_a_stale_entry_warns_and_is_never_shown(book):
    page, shown = book(prose="Two.", alt="A lid.")
    assert list(page.warnings()) == ["[a] is stale", "[b] is stale"]
    assert list(check.problems(page)) == []
    assert all(part in shown for part in ("Two.", "A lid.", catalogue.labels()["stale"]))
    assert not any(part in shown for part in ("第一", "方框"))


def test_a_stale_entry_shows_its_change_and_is_accepted_once_translated(
    book, tmp_path, monkeypatch
):
    prose = "One. Two $\\alpha$ and 7.\n\n```python\nx = 1\n```"
    page, _ = book(prose=prose, alt="A lid.")
    shown = list(page.to_do())
    assert [line for line in shown if line[0] in "+-"] == [
        "+ Two $\\alpha$ and 7.",
        "- A box.",
        "+ A lid.",
    ]
    monkeypatch.setattr(catalogue.Catalogue.__init__, "__defaults__", (tmp_path,))
    before = page.path.read_text("utf-8")
    with pytest.raises(SystemExit, match="lacks numbers: 7"):
        _accept("one", [])
    assert page.path.read_text("utf-8") == before
    page.path.write_text(before.replace("第一。", "第一。第二是 $\\\\alpha$ 和 7。"), "utf-8")
    _accept("one", ["a"])
    page, shown = book(prose=prose, alt="A lid.")
    assert (list(page.warnings()), "第二是" in shown) == (["[b] is stale"], True)


def test_a_changed_section_leaves_the_rest_of_its_page_in_chinese():
    page, text = catalogue.Catalogue("paper"), (ROOT / "docs/paper.md").read_text("utf-8")
    page.entries = {p.key: {"english": p.english, "text": "译文"} for p in page.passages()}
    shown = page.page(text + "A new line.\n")
    assert shown.startswith('译文\n\n<div class="stale">')
    assert "## Notation" in shown


def test_a_chinese_copy_has_the_same_code_and_asks_for_chinese(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_SITE", "https://site.example")
    write_copies(tmp_path)
    for path in (ROOT / "nbs").glob("*.ipynb"):
        english, chinese = (
            json.loads((folder / path.name).read_bytes()) for folder in (tmp_path, tmp_path / "zh")
        )
        ours, theirs = (
            ["".join(cell["source"]) for cell in copy["cells"] if cell["cell_type"] == "code"]
            for copy in (chinese, english)
        )
        assert ours[1:] == theirs[1:]
        words = re.compile("#.*|assert PACKAGE, .*")
        assert words.sub("", ours[0]).startswith(words.sub("", theirs[0]))
        assert ours[0].endswith(f'os.environ["{i18n.VARIABLE}"] = "zh"')
        assert chinese["metadata"] == english["metadata"]
        prose = [line for c in chinese["cells"] if c["cell_type"] != "code" for line in c["source"]]
        original, *others = sorted(re.findall(r"site\.example/([^)]+)", "".join(prose)))
        assert original == f"nbs/{path.stem}.html"
        assert all(link.startswith("zh/") for link in others)


def test_every_synonym_belongs_to_a_term():
    written = re.findall(r'^"(.+?)" =', (ROOT / "nbs/zh/terms.toml").read_text("utf-8"), re.M)
    assert set(written) <= {term.chinese for term in glossary.terms()}
