"""What the playground fetches for a first translation, and its time for 15 words once loaded.

It needs the built book, and Chromium.
"""

from typing import Any

from benchmarks.common import spread, write_result
from tests.browser import SITE, chromium, served

SENTENCE = "My sister and I want to buy a small house near the sea next year."
# From the click until the page has drawn the result.
TIMED = """() => new Promise((done) => {
  const root = document.getElementById("play-root"), began = performance.now();
  const drawn = () => requestAnimationFrame(() => done(performance.now() - began));
  document.getElementById("play-go").click();
  new MutationObserver((_, watcher) => { watcher.disconnect(); drawn(); })
    .observe(root, { attributeFilter: ["aria-busy"] });
})"""


def main() -> None:
    fetched: list[Any] = []
    with chromium() as browser, served(SITE, fetched) as address:
        page = browser.new_page()
        page.goto(address + "docs/playground.html")
        page.fill("#play-text", SENTENCE)
        first, *later = (page.evaluate(TIMED) for _ in range(11))
        if not (translation := page.inner_text("#play-translation")):
            raise RuntimeError(page.inner_text("#play-status"))
        version = browser.version
    sizes = [(path, path.stat().st_size / 1e6) for path in fetched if path.is_file()]
    figures = {
        "chromium": version,
        "example": [SENTENCE, translation],
        "megabytes_with_the_page": round(sum(size for _, size in sizes), 1),
        "megabytes_of_the_playground": round(
            sum(size for path, size in sizes if "playground" in path.parts), 1
        ),
        "first_ms": round(first),
        "later_ms": spread(later),
    }
    write_result("playground", figures)


if __name__ == "__main__":
    main()
