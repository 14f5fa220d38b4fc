"""The figures that the reader can move show the numbers that the package computes."""

import math
import re
from functools import cache

import pytest
import torch

from annotated_transformer import InputError
from annotated_transformer.course import example, interactive
from annotated_transformer.course.beam_example import NEXT
from annotated_transformer.course.interactive import data
from annotated_transformer.decoding.beam import plain_beam_search
from annotated_transformer.model.attention import attention, attention_weights
from annotated_transformer.model.embeddings import sinusoids
from tests.browser import watched_page

PHONE = {"width": 390, "height": 800}
# Every text of the figure's that lies past one of its sides.
STICKING_OUT = """figure => {
  const { left, right } = figure.getBoundingClientRect();
  const outside = (box) => box.width && (box.left < left || box.right > right);
  const parts = [...figure.querySelectorAll("text, th, td, button, input")];
  return parts.filter((part) => outside(part.getBoundingClientRect())).map((p) => p.outerHTML);
}"""


@cache
def markup(name):
    return interactive.show(name)._repr_html_()


@pytest.fixture(scope="module")
def phone(browser):
    return watched_page(browser, "file:", viewport=PHONE, has_touch=True)


@pytest.fixture
def page(phone):
    """An empty page on a phone, with no network at all."""
    opened, problems = phone
    problems.clear()
    opened.goto("about:blank")
    yield opened
    assert problems == []


def numbers(text):
    return [float(n.replace("−", "-")) for n in re.findall(r"−?\d+\.?\d*", text)]


def printed(expected):
    """Equal to `expected` once that has been rounded to two decimals."""
    return pytest.approx(torch.as_tensor(expected).flatten().tolist(), abs=0.0051)


def column(page, n, table="table"):
    cells = page.locator(f"{table} tbody tr > :nth-child({n})")
    return numbers(" ".join(cells.all_text_contents()))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def status(page):
    return page.get_by_role("status").text_content()


def test_scale(page):
    page.set_content(markup("scale"))

    def check(draw, d_k):
        q, k = (vectors[draw, :, :d_k] for vectors in data.random_vectors())
        assert page.get_by_role("slider").get_attribute("aria-valuetext") == str(d_k)
        assert column(page, 2) == printed(q @ k.T)
        assert column(page, 3) == printed(attention_weights(q * math.sqrt(d_k), k))
        assert column(page, 4) == printed(q @ k.T / math.sqrt(d_k))
        assert column(page, 5) == printed(attention_weights(q, k))
        spread = (q @ k.T).std()
        shown = numbers(page.get_by_role("img").get_attribute("aria-label"))
        assert shown == printed([spread, math.sqrt(d_k), spread / math.sqrt(d_k)])

    check(0, 64)
    for keys, draw, d_k in [("Tab Home", 0, 1), ("ArrowRight", 0, 2), ("End Tab Enter", 1, 256)]:
        press(page, *keys.split())
        check(draw, d_k)


def test_positions(page):
    page.set_content(markup("positions"))
    for keys, position in [("Tab", 2), ("Home", 0), ("ArrowRight", 1), ("End ArrowLeft", 59)]:
        press(page, *keys.split())
        row = sinusoids(position + 1, data.D_MODEL)[position]
        assert numbers(page.locator("tbody").inner_text()) == printed(row)
        ends = "all => all.map(l => ['x1', 'y1', 'x2', 'y2'].map(end => l[end].baseVal.value))"
        hands = torch.tensor(page.locator(".hand").evaluate_all(ends)).float()
        tips = (hands[:, 2:] - hands[:, :2]) * torch.tensor([1, -1])  # a screen's y points down
        assert (tips / tips.norm(dim=1, keepdim=True)).flatten().tolist() == printed(row)


def check_query(page, *query):
    q = torch.tensor([query], dtype=torch.float32)
    assert column(page, 3) == printed(q @ example.K.T)
    assert column(page, 4) == printed(q @ example.K.T / math.sqrt(2))
    assert column(page, 5) == printed(attention_weights(q, example.K))
    assert numbers(status(page))[-2:] == printed(attention(q, example.K, example.V))


def test_query_by_keyboard(page):
    page.set_content(markup("query"))
    check_query(page, *example.Q[0])
    press(page, *["Tab"] * 4, "ArrowUp", "ArrowUp", "ArrowLeft")
    check_query(page, 0.5, 1)
    press(page, *["ArrowUp"] * 6)  # it stops at the edge
    check_query(page, 0.5, 3)
    press(page, *["Shift+Tab"] * 3, "Home", "Tab", "ArrowLeft")
    check_query(page, -4, 2.9)
    press(page, "Tab", "Enter")
    check_query(page, *example.Q[0])


def test_query_by_touch(page):
    page.set_content(markup("query"))

    def grip():
        box = page.get_by_role("application").bounding_box()
        return torch.tensor([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])

    start = grip()
    press(page, *["Tab"] * 4, "ArrowRight", "ArrowRight", "ArrowUp", "ArrowUp")
    unit = grip() - start  # in pixels
    page.touchscreen.tap(*(start + unit * torch.tensor([-3, 2])).tolist())
    check_query(page, -2, 2)
    finger = page.context.new_cdp_session(page)
    way = [("touchStart", grip()), ("touchMove", start), ("touchMove", start - unit)]
    for kind, point in way:
        points = [dict(zip("xy", point.tolist(), strict=True))]
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    check_query(page, 0, -1)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_beam(page, size):
    asked = []

    def from_table(words):
        asked.append(words)
        return NEXT[words]

    def check_results(alpha):
        found = plain_beam_search(NEXT.__getitem__, "EOS", size, alpha, limit=9)
        shown = page.locator(".results tbody th").all_text_contents()
        assert shown == [" ".join(words) for _, words in found]
        assert column(page, 4, ".results") == printed([score for score, _ in found])
        assert f"“{shown[0]}”" in status(page)

    plain_beam_search(from_table, "EOS", size, data.ALPHA, limit=9)
    steps = len(asked[-1]) + 1
    page.set_content(markup("beam"))
    press(page, "Tab", "Tab", "Tab", "Home", *["ArrowRight"] * (size - 1), "Shift+Tab")
    first = page.locator(".figure").inner_html()
    for step in range(1, steps + 1):
        assert page.get_by_text(f"Step {step} of {steps}").count() == 1
        kept = page.locator(".candidates tr:has(.kept) th").all_text_contents()
        assert step == steps or kept == [" ".join(words) for words in asked if len(words) == step]
        for row in page.locator(".candidates tbody tr").all_inner_texts():
            words, _, log_p, _ = row.split("\t")
            path = tuple(words.split())
            chances = [NEXT[path[:i]][word] for i, word in enumerate(path)]
            assert numbers(log_p) == printed(math.log(math.prod(chances)))
            assert page.locator(".node", has_text=f"{path[-1]}{log_p}").count() == 1
        press(page, "Enter")
    check_results(data.ALPHA)
    press(page, "Tab", "Tab", "Space")
    check_results(0)
    press(page, "Space", *["Shift+Tab"] * 3, *["Enter"] * steps)
    assert page.locator(".figure").inner_html() == first


@pytest.mark.parametrize("name", interactive.FIGURES)
def test_two_on_a_page_fit_it_and_keep_to_themselves(page, name):
    add = "html => document.body.append(document.createRange().createContextualFragment(html))"
    for _ in range(2):  # as a notebook adds them
        page.evaluate(add, markup(name))
    page.evaluate("addEventListener('keydown', (event) => { window.heard = event.key })")
    first, second = page.locator(".figure").all()
    before = second.text_content()
    first.locator("[type=range], [aria-selected=true]").first.press(
        "Home" if name == "pass" else "End"
    )
    assert (first.text_content() != before, second.text_content()) == (True, before)
    assert page.evaluate("window.heard") is None
    assert not re.search("undefined|NaN|[{}]", first.aria_snapshot() + first.text_content())
    assert not re.search(r"- (slider|button|img|checkbox)(?! \")", first.aria_snapshot())
    assert first.evaluate(STICKING_OUT) == []
    assert not page.locator("img").first.is_visible()


def test_they_work_in_a_sandboxed_frame(page):
    page.set_content("<iframe sandbox='allow-scripts'></iframe>")
    everything = "".join(map(markup, interactive.FIGURES))
    page.eval_on_selector("iframe", "(frame, html) => frame.srcdoc = html", everything)
    page.frame_locator("iframe").get_by_role("button", name="Next step").wait_for()
    assert page.frame_locator("iframe").locator(".figure").count() == len(interactive.FIGURES)


def test_still_pictures_where_scripts_do_not_run(browser):
    page, problems = watched_page(browser, "file:", viewport=PHONE, java_script_enabled=False)
    page.set_content("".join(map(markup, interactive.FIGURES)))
    said = {}
    for name in interactive.FIGURES:
        picture = page.locator(f"movable-{name} img")
        box, said[name] = picture.bounding_box(), picture.get_attribute("alt")
        assert picture.evaluate("image => image.naturalWidth") > 0
        assert box["height"] > 100 and box["x"] + box["width"] <= PHONE["width"]
    assert (page.inner_text("body").strip(), problems) == ("", [])
    page.close()

    q, k = (vectors[0, :, :64] for vectors in data.random_vectors())
    largest = [attention_weights(scale * q, k).max() for scale in (8, 1)]
    assert numbers(said["scale"]) == printed([64, *largest])
    assert numbers(said["positions"])[1:] == printed(sinusoids(3, data.D_MODEL)[2])
    weights = attention_weights(example.Q, example.K)[0]
    assert numbers(said["query"]) == printed([*example.Q[0], *weights, *weights @ example.V])
    assert "“der Hund schläft EOS”" in said["beam"]


def test_an_unknown_name():
    with pytest.raises(InputError, match="choose from scale, positions, query, beam"):
        interactive.show("heads")
