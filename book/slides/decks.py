"""A deck is `slides/NN.md`, and its Chinese `nbs/zh/slides_NN.toml`.

A heading begins a slide, and a block quote holds the speaker's notes. The items of a list come one
by one. A rule, `***`, makes the slide a question for the class, and what follows it is the answer.
"""

import html
import re
import shutil
import sys
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template

from markdown_it.token import Token

from book import npm
from book.chapters import FENCE, ROOT
from book.slides import taking
from book.translation import catalogue, messages

HERE = Path(__file__).parent
_NUMBER = r"\d+(?:[.,]\d+)*"


def numbers() -> list[str]:
    return sorted(path.stem for path in ROOT.glob("slides/*.md"))


def _source(number: str, chinese: bool) -> str:
    text = (ROOT / f"slides/{number}.md").read_text("utf-8")
    return catalogue.Catalogue(f"slides_{number}").page(text) if chinese else text


def _plain(text: str) -> str:
    return re.sub(r"[\s$*{}]|\\[,; ]", "", text).replace("−", "-")


def strays(text: str) -> Iterator[str]:
    """The numbers and vectors in a deck's words that the chapters which it takes from lack."""
    known = ""
    for number in set(re.findall(r"^\+?\w+ (\d\d) ", text, re.MULTILINE)):
        for cell in taking.chapter(number, False)["cells"]:
            printed = [o.get("text", "") for o in cell.get("outputs", [])]
            known += " ".join(map("".join, [cell["source"], *printed])).replace("{,}", ",") + " "
    words = re.sub(r"^# .*", "", FENCE.sub("", text), flags=re.MULTILINE).replace("{,}", ",")
    yield from sorted(set(re.findall(_NUMBER, words)) - set(re.findall(_NUMBER, known)))
    for vector in re.findall(r"\(-?[\d.]+(?:,-?[\d.]+)+\)", _plain(words)):
        if vector not in _plain(known):
            yield vector


def _slide(text: str, chinese: bool) -> str:
    reader = taking.markdown()

    def fence(_: object, tokens: Sequence[Token], place: int, *more: object) -> str:
        return "".join(taking.take(line, chinese) for line in tokens[place].content.splitlines())

    reader.add_render_rule("fence", fence)
    body = reader.render(text).replace("<li>", '<li class="fragment">')
    notes = re.findall(r"<blockquote>(.*?)</blockquote>", body, re.DOTALL)
    asked, rule, answer = re.sub(r"<blockquote>.*?</blockquote>", "", body, flags=re.S).partition(
        "<hr />"
    )
    kind = "question" if rule else "title" if text.startswith("# ") else "plain"
    body = asked + f'<div class="fragment answer">{answer}</div>' * bool(rule)
    aside = f'<aside class="notes">{"".join(notes)}</aside>'
    return f'<section class="{kind}"><div class="sheet">{body}</div>{aside}</section>'


def _page(template: str, title: str, body: str, chinese: bool) -> str:
    words = {"title": html.escape(title), "body": body, "lang": "zh-CN" if chinese else "en"}
    words["ask"] = catalogue.labels(chinese=chinese)["slides-ask"]
    return Template((HERE / template).read_text("utf-8")).substitute(words)


def build(site: Path, chinese: bool, only: str | None = None) -> None:
    """Into `slides/` of that edition of `site`. The folder needs nothing outside itself."""
    (out := site / ("zh" * chinese) / "slides").mkdir(parents=True, exist_ok=True)
    npm.copy(
        "reveal.js", ["dist/reveal.js", "dist/reveal.css", "dist/plugin/notes.js"], out / "lib"
    )
    npm.copy("katex", ["dist/katex.min.js", "dist/katex.min.css", "dist/fonts"], out / "lib")
    shutil.copytree(HERE / "static", out / "lib", dirs_exist_ok=True)
    (out / "lib/words.js").write_text(messages.script() * chinese, "utf-8")
    labels, links = catalogue.labels(chinese=chinese), []
    for number in [only] if only else numbers():
        if found := list(strays(_source(number, False))):
            sys.exit(f"slides/{number}.md has numbers that its chapters lack: {'  '.join(found)}")
        slides = re.split(r"^(?=## )", _source(number, chinese), flags=re.MULTILINE)
        title = f"{int(number)}. {re.findall('^# (.*)', slides[0], re.MULTILINE)[0]}"
        body = "\n".join(_slide(text, chinese) for text in slides)
        (out / f"{number}.html").write_text(_page("deck.html", title, body, chinese), "utf-8")
        links.append(
            f"- [{title}]({number}.html) · [{labels['slides-print']}]({number}.html?print-pdf)"
        )
    if not only:
        text = f"# {labels['slides']}\n\n{chr(10).join(links)}\n\n{labels['slides-help']}"
        page = _page("index.html", labels["slides"], taking.markdown().render(text), chinese)
        (out / "index.html").write_text(page, "utf-8")
        (out.parent / "downloads").mkdir(exist_ok=True)
        with zipfile.ZipFile(
            out.parent / "downloads/slides.zip", "w", zipfile.ZIP_DEFLATED
        ) as archive:
            for path in sorted(out.rglob("*")):
                archive.write(path, path.relative_to(out.parent))
