"""In the Chinese edition, what the checks, the view and the figures say is Chinese."""

import re
import shutil

import pytest
import torch

import annotated_transformer as at
from annotated_transformer.course import example, interactive
from annotated_transformer.course.beam_example import NEXT
from annotated_transformer.course.exercises import mark
from annotated_transformer.course.i18n import tr
from annotated_transformer.toolkit import i18n
from book.solutions import SOLUTIONS
from book.translation import messages
from tests.course.test_exercises import BUGGY, MISTAKES, marked
from tests.course.test_interactive import STICKING_OUT

NAMES = {"JavaScript", "Tab", "Page", "Down", "PAD", "BOS", "EOS"}
NAMES |= {"sin", "cos", "log", "logit", "ReLU"}
EXAMPLES = {*example.SOURCE, *(word for choices in NEXT.values() for word in choices)}
# The texts in and under an element, with those for screen readers and those that hovering shows.
TEXTS = """element => [...element.shadowRoot.querySelectorAll(":not(style)")].flatMap((part) => [
  ...[...part.childNodes].map((node) => node.nodeValue),
  part.ariaLabel,
  part.title,
]).join(" ")"""


@pytest.fixture
def chinese(monkeypatch):
    monkeypatch.setenv(i18n.VARIABLE, "zh")


def assert_chinese(said):
    """Names from the code and what is quoted may stay, but no two English words in a row."""
    assert re.fullmatch("还不对：.*[。？]", said)
    assert not re.search(r"[a-z]{2} [a-z]{2}|\{\w+\}", re.sub("'.*?'|`.*?`|“.*”", "", said))


def english_in(element):
    return set(re.findall("[A-Za-zä]{3,}", element.evaluate(TEXTS))) - NAMES - EXAMPLES


def view():
    weights = {kind: torch.eye(2).expand(2, 2, 2, 2) for kind in ("cross", "encoder", "decoder")}
    return at.AttentionView("dog", "Hund", ["dog", "EOS"], ["Hund", "EOS"], weights)


@pytest.mark.parametrize(("name", "old", "new"), [row[:3] for row in MISTAKES])
def test_a_mistake_is_explained_in_chinese(chinese, name, old, new):
    assert_chinese(marked(name, SOLUTIONS[name].replace(old, new)))


@pytest.mark.parametrize("name", BUGGY)
def test_a_planted_bug_is_explained_in_chinese(chinese, name):
    assert_chinese(marked(name))


def test_a_label_with_no_entry_stays_english(chinese):
    assert tr("{count} new words", count=3) == "3 new words"


def test_the_readers_text_is_neither_translated_nor_filled_in(chinese):
    def my_embed(ids, table):
        raise ValueError(message)

    for message in ("Correct.", "{kind} {line} {"):
        assert f"({message})" in mark(my_embed).words


def test_a_changed_message_is_fuzzy_and_keeps_its_old_english(tmp_path, monkeypatch):
    monkeypatch.setattr(messages, "ROOT", tmp_path)
    for name in ("VIEWS", "COURSE", "PLAYGROUND"):
        monkeypatch.setattr(
            messages, name, shutil.copytree(getattr(messages, name), tmp_path / name)
        )
    assert list(messages.warnings()) == []
    script = tmp_path / "VIEWS/attention.js"
    changed = script.read_text("utf-8").replace('"Decoder to source"', '"Decoder to the source"')
    script.write_text(changed + 'tr("Something new");', "utf-8")
    assert list(messages.warnings()) == [
        "VIEWS/zh.po: 'Decoder to the source' is fuzzy",
        "VIEWS/zh.po: 'Something new' is untranslated",
    ]
    messages.update()
    assert '#| msgid "Decoder to source"' in (tmp_path / "VIEWS/zh.po").read_text("utf-8")
    assert "Decoder to the source" not in i18n.messages(tmp_path / "VIEWS/zh.po")


@pytest.fixture(params=["notebook", "site"])
def head(request, monkeypatch):
    """A Chinese notebook's output stands alone. The site's is English, under the page's table."""
    if request.param == "site":
        return f"<script>{messages.script()}</script>"
    monkeypatch.setenv(i18n.VARIABLE, "zh")
    return ""


def test_the_view(page, head):
    page.set_content(head + view()._repr_html_())
    element = page.locator("attention-view")
    assert english_in(element) == set()
    page.get_by_label("注意力的种类").select_option("encoder")
    page.locator("button.token").first.click()
    assert page.inner_text(".status").startswith("“dog”最关注的是")
    assert english_in(element) == set()
    page.get_by_label("显示方式").select_option("map")
    assert english_in(element) == set()


def test_a_recorded_view_is_given_the_present_script(page):
    old = re.sub("(?s)<script>.*", "<script>old()</script>", view()._repr_html_())
    page.set_content(f"<script>{messages.script()}</script>{messages.displayed(old)}")
    assert english_in(page.locator("attention-view")) == set()
    assert "需要 JavaScript" in page.locator("attention-view").text_content()


def test_the_figures(page, head):
    page.set_content(
        head + "".join(interactive.show(name)._repr_html_() for name in interactive.FIGURES)
    )
    for name in interactive.FIGURES:
        element = page.locator(f"movable-{name}")
        assert english_in(element) == set()
        assert element.locator(".figure").evaluate(STICKING_OUT) == []
        assert head or "。" in element.locator("img").get_attribute("alt")
    for _ in range(4):
        page.get_by_role("button", name="下一步").dispatch_event("click")
    assert "搜索结束。最好的是" in page.locator("movable-beam [role=status]").text_content()
    assert english_in(page.locator("movable-beam")) == set()
