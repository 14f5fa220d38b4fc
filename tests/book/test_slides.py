"""The decks, opened from their folder with no network."""

import pytest

from book.slides import decks, taking
from tests.browser import SITE

# What on the present slide is outside it, too small to read, or not rendered.
FAULTS = """() => {
  const sheet = Reveal.getCurrentSlide().querySelector(".sheet"), faults = [];
  const room = sheet.getBoundingClientRect();
  for (const part of sheet.querySelectorAll(":scope > *, pre, table, .base, .moving > div")) {
    const box = part.getBoundingClientRect();
    const outside = Math.max(box.right - room.right, box.bottom - room.bottom) > -8;
    if (outside || (part.matches("pre") && part.scrollWidth > part.clientWidth))
      faults.push(`overflows: ${part.textContent.slice(0, 40)}`);
  }
  for (const image of sheet.querySelectorAll(".drawing img"))
    if (Math.min(image.width / image.naturalWidth, image.height / image.naturalHeight) < 1)
      faults.push("a drawing is smaller than in the book");
  for (const figure of sheet.querySelectorAll(".moving > div"))
    if ((figure.style.zoom || 1) < 0.85) faults.push("a moving figure is too small");
  if (/[$]|[*][*]/.test([...sheet.querySelectorAll("h2, p, li")].map(e => e.innerText).join()))
    faults.push("shows $ or **");
  return faults.map(fault => `${sheet.querySelector("h1, h2").innerText}: ${fault}`);
}"""


def opened(browser, path, query=""):
    if not path.exists():
        pytest.skip("run `make downloads` first")
    page, problems = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))
    page.goto(path.as_uri() + query)
    page.wait_for_function("Reveal.isReady() && document.fonts.status === 'loaded'")
    return page, problems


def faults(page):
    found = []
    for slide in range(page.evaluate("Reveal.getTotalSlides()")):
        page.evaluate(f"Reveal.slide({slide}, 0, 99); document.fonts.ready")
        found += page.evaluate(FAULTS)
    return found


@pytest.mark.book
@pytest.mark.parametrize("edition", ["", "zh"])
@pytest.mark.parametrize("number", [f"{n:02}" for n in range(1, 13)])
def test_a_deck(browser, edition, number):
    page, problems = opened(browser, SITE / edition / f"slides/{number}.html")
    assert faults(page) == []
    assert page.locator(".math").count() == page.locator(".math .katex").count()
    assert all(
        page.locator(part).count() for part in (".question .answer", ".drawing", ".fragment")
    )
    assert all(notes.strip() for notes in page.locator("aside.notes").all_text_contents())
    assert page.locator(".stale").count() == 0
    page.close()
    assert problems == []


@pytest.mark.book
@pytest.mark.parametrize("more", ["<p>word</p>" * 20, f"<pre>{'x' * 120}</pre>"])
def test_a_slide_that_overflows_is_found(browser, more):
    page, _ = opened(browser, SITE / "slides/02.html")
    page.locator(".sheet").nth(3).evaluate("(sheet, more) => sheet.innerHTML += more", more)
    assert any("overflows" in fault for fault in faults(page))
    page.close()


@pytest.mark.book
def test_a_deck_prints_a_page_for_each_slide(browser):
    page, _ = opened(browser, SITE / "slides/02.html", "?print-pdf")
    page.wait_for_selector(".pdf-page")
    pages = page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n")
    assert pages == page.locator(".sheet").count()
    page.close()


def test_a_number_that_its_chapters_lack_stops_a_deck(monkeypatch):
    cell = {"source": "It is $(0.18,\\; 0.73)$ of 25{,}000.", "outputs": [{"text": "loss 2.5"}]}
    monkeypatch.setattr(taking, "chapter", lambda number, chinese: {"cells": [cell]})
    taken = "# Deck 7\n```take\nfigure 04 1234\n```\n"
    assert list(decks.strays(f"{taken}(0.18, 0.73), 25,000 and 2.5.")) == []
    assert list(decks.strays(f"{taken}(0.73, 0.18) and 2.56")) == ["2.56", "(0.73,0.18)"]


def test_what_a_chapter_lacks_cannot_be_taken(monkeypatch):
    cells = [{"id": "a", "source": "$$x$$", "cell_type": "markdown"}]
    monkeypatch.setattr(taking, "chapter", lambda number, chinese: {"cells": cells})
    assert "fragment" in taking.take("+equation 04 a", False)
    for line in ("equation 04 a 2", "table 04 a", "figure 04 b", "code 04 gone", "equation"):
        with pytest.raises(LookupError, match=line):
            taking.take(line, False)
