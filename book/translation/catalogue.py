"""The Chinese edition's text: `nbs/zh/NAME.toml` holds the entries of the page NAME.

An entry translates one passage: a Markdown cell, a section of a page, or a drawing's alt text. It
keeps the English that it translates. Once that has changed, it is stale, and is never shown.
"""

import difflib
import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from book import chapters
from book.chapters import ROOT

DOCS = ("playground", "course", "paper", "differences", "glossary")  # the rest stay in English
# Every page in Markdown that is translated, by the name of its file in `nbs/zh/`.
PAGES = {name: f"docs/{name}.md" for name in DOCS} | {"homework": "book/homework/homework.md"}
PAGES |= {f"slides_{p.stem}": f"slides/{p.name}" for p in sorted(ROOT.glob("slides/*.md"))}
CODE = "<!-- code -->"  # stands for a block of code, which the editions share
_FIELDS = ("english", "text")
_LABELS = {
    "title": "The Transformer, equation by equation",
    "footer": (
        "This book retells [Attention Is All You Need](https://arxiv.org/abs/1706.03762) "
        "(Vaswani et al., 2017) in its own words, and is not affiliated with the paper's authors."
    ),
    "search": "Search this book",
    "search-none": "Nothing was found. Try fewer words, or another name.",
    "search-failed": "The index could not be fetched. In a checkout, open the book with make read.",
    "get-pdf": "PDF",
    "get-epub": "EPUB",
    "get-students": "Notebooks without the answers",
    "get-slides": "Slides",
    "get-offline": "Slides, as a zip",
    "colab": "Open in Colab",
    "download": "Download the notebook",
    "students": "Without the answers",
    "install-why": (
        "Away from a checkout, as in Colab, this installs the package. "
        "The torch that is there stays."
    ),
    "install-address": "the repository's address, filled in when the book is published",
    "install-first": "First install the package: run `pip install .` in a checkout of this book.",
    "show": "Show the code",
    "hide": "Hide the code",
    "imports": "Imports",
    "drawing": "The code of this drawing",
    "exported": "in the package",
    "enlarge": "Tap to enlarge",
    "model": "A language model translated this page. If in doubt, see [the original]({address}).",
    "english": "This page is in English only.",
    "drawn-words": "The English words in this chapter's drawings",
    "stale": "What follows is in English: it has changed, and is not yet translated.",
    "recorded": (
        "The outputs on this page are from one run of the whole notebook, on {device}. It took "
        "{minutes} min, at commit {commit}. Yours will differ a little."
    ),
    # The PDF and the EPUB
    "author": "the annotated-transformer authors",
    "notice": (
        "This book retells the paper of Vaswani et al. (2017) in its own words, and is not "
        "affiliated with the paper's authors."
    ),
    "translated": "A language model translated it.",
    "contents": "Contents",
    "preface": "Before we begin",
    "exercise": "Exercise",
    "answers": "Answers to the exercises",
    "still-moving": "On the site and in the notebook, you can move this figure.",
    "still-attention": (
        "The last layer's {kind}, with queries on the left, keys on the right, and a colour for "
        "each head. On the site and in the notebook, you can choose the layer and the heads."
    ),
    "still-cross": "cross-attention",
    "still-encoder": "self-attention",
    "still-decoder": "masked self-attention",
    "still-given": "attention",
    "slides": "Slides for twelve lectures",
    "slides-ask": "A question for you",
    "slides-print": "to print",
    "slides-help": (
        "The arrow keys move on and back. S opens the speaker's notes, F fills the screen, and Esc "
        "shows all the slides. To print a deck or keep it as a PDF, open its second link in Chrome "
        "or Edge, and print that page. This folder works with no network."
    ),
    # The theme has no Chinese of its own for these.
    "theme-chapters": "Toggle primary sidebar",
    "theme-sections": "Toggle secondary sidebar",
    "theme-colours": "Color mode",
    "theme-system": "System Settings",
    "theme-heading": "Link to this heading",
    "theme-fold": "Toggle hidden content",
    "theme-main": "Main",
    "theme-page": "Page",
    "cpu": "a CPU ({processor}; threads: {threads})",
}


@dataclass(frozen=True)
class Passage:
    key: str
    english: str


def _passage(key: str, text: str) -> Passage:
    return Passage(key, chapters.FENCE.sub(CODE, text).strip())


def _of_cell(cell: dict[str, Any]) -> Passage | None:
    source = "".join(cell["source"])
    if cell["cell_type"] == "markdown":
        return _passage(cell["id"], source)
    image = cell["metadata"].get("mystnb", {}).get("image")
    return Passage(cell["id"], image["alt"].strip()) if image else None


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))


def _sections(text: str) -> dict[str, str]:
    parts = re.split(r"^(?=#{2,3} )", text, flags=re.MULTILINE)
    return {_slug(part.splitlines()[0]): part for part in parts if part}


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.?!])\s+|\n+", text)


def _toml(text: str) -> str:
    """A literal string where TOML allows one, so that equations keep their single backslashes."""
    text = text.strip()
    return json.dumps(text, ensure_ascii=False) if "'''" in text else f"'''\n{text}\n'''"


class Catalogue:
    """One page's English and its entries. The name `site` has the site's own labels."""

    def __init__(self, name: str, root: Path = ROOT) -> None:
        self.name, self.root = name, root
        self.path = root / "nbs" / "zh" / f"{name}.toml"
        self.entries: dict[str, dict[str, str]] = {}
        if self.path.exists():
            try:
                self.entries = tomllib.loads(self.path.read_text("utf-8"))
            except tomllib.TOMLDecodeError as error:
                raise ValueError(f"nbs/zh/{name}.toml: {error}") from error
        self.labels = self.entries.pop("labels", {})  # of its drawings

    def passages(self) -> list[Passage]:
        if self.name == "site":
            parts = re.findall(r"caption: (.+)", (self.root / "_toc.yml").read_text("utf-8"))
            labels = _LABELS | {f"part-{_slug(part)}": part for part in parts}
            return [Passage(key, english) for key, english in labels.items()]
        if self.name in PAGES:
            text = (self.root / PAGES[self.name]).read_text("utf-8")
            return [_passage(key, section) for key, section in _sections(text).items()]
        notebook = chapters.read(self.name, self.root)
        return [passage for cell in notebook["cells"] if (passage := _of_cell(cell))]

    def entry(self, passage: Passage) -> dict[str, str] | None:
        """The passage's entry, unless it is missing or stale."""
        entry = self.entries.get(passage.key, {})
        fresh = entry.get("english", "").strip() == passage.english
        return entry if fresh and "text" in entry else None

    def warnings(self) -> Iterator[str]:
        passages = self.passages()
        for passage in passages:
            if not self.entry(passage):
                state = "stale" if passage.key in self.entries else "missing"
                yield f"[{passage.key}] is {state}"
        for key in sorted(self.entries.keys() - {passage.key for passage in passages}):
            yield f"[{key}] translates nothing: remove it"

    def to_do(self) -> Iterator[str]:
        """Describe each missing entry, and each stale one with its old English beside the new."""
        for passage in self.passages():
            if self.entry(passage):
                continue
            entry, new = self.entries.get(passage.key, {}), passage.english
            if "english" not in entry:
                yield f"nbs/zh/{self.name}.toml: [{passage.key}] needs a `text` for:\n{new}\n"
                continue
            changes = difflib.ndiff(_sentences(entry["english"].strip()), _sentences(new))
            yield f"nbs/zh/{self.name}.toml: [{passage.key}] is stale. Its English has changed:"
            yield from (line for line in changes if line[0] in "+-")
            yield f"Its Chinese is:\n{entry['text'].strip()}\n"

    def accept(self, keys: Sequence[str] = ()) -> list[str]:
        """Take the entries of `keys`, or all, to translate today's English. List those changed."""
        passages = {passage.key: passage for passage in self.passages()}
        if unknown := set(keys) - (passages.keys() & self.entries.keys()):
            raise SystemExit(f"nbs/zh/{self.name}.toml has no entry [{min(unknown)}] for a passage")
        due = [
            key
            for key in keys or passages
            if "text" in self.entries.get(key, {}) and not self.entry(passages[key])
        ]
        for key in due:
            self.entries[key]["english"] = passages[key].english
        return due

    def write(self) -> None:
        """Write the entries in the page's order. Any that translate nothing come last."""
        order = dict.fromkeys([*(passage.key for passage in self.passages()), *self.entries])
        blocks = [
            f"[{key}]\n"
            + "".join(f"{name} = {_toml(entry[name])}\n" for name in _FIELDS if name in entry)
            for key in order
            if (entry := self.entries.get(key))
        ]
        if self.labels:
            quote = partial(json.dumps, ensure_ascii=False)
            lines = [f"{quote(label)} = {quote(words)}\n" for label, words in self.labels.items()]
            blocks.append(f"[labels]\n{''.join(lines)}")
        self.path.write_text("\n".join(blocks), "utf-8")

    def _translated(self, key: str, source: str) -> str:
        if entry := self.entry(_passage(key, source)):
            blocks = iter(chapters.FENCE.findall(source))
            return re.sub(CODE, lambda _: next(blocks), entry["text"].strip())
        return f"{self._stale()}\n\n{source}"

    def _stale(self) -> str:
        return aside("stale", labels(self.root)["stale"])

    def page(self, text: str) -> str:
        return "\n\n".join(self._translated(*section) for section in _sections(text).items()) + "\n"

    def cells(self, cells: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """The chapter's cells in Chinese. Their outputs are left as they are."""
        for cell in cells:
            if cell["cell_type"] == "markdown":
                yield cell | {"source": self._translated(cell["id"], "".join(cell["source"]))}
            elif not (passage := _of_cell(cell)):
                yield cell
            elif entry := self.entry(passage):
                options = cell["metadata"]["mystnb"]
                options = options | {"image": options["image"] | {"alt": entry["text"].strip()}}
                yield cell | {"metadata": cell["metadata"] | {"mystnb": options}}
            else:
                yield cell


def aside(kind: str, text: str) -> str:
    return f'<div class="{kind}">\n\n{text}\n\n</div>'


def markdown_cell(key: str, text: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "id": key, "metadata": {}, "source": text}


def names(root: Path = ROOT) -> list[str]:
    return ["site", *chapters.names(root), *PAGES]


def labels(root: Path = ROOT, *, chinese: bool = True) -> dict[str, str]:
    """The site's labels. One whose entry is missing or stale stays in English."""
    site = Catalogue("site", root)
    return {
        passage.key: entry["text"].strip()
        if chinese and (entry := site.entry(passage))
        else passage.english
        for passage in site.passages()
    }


def part(caption: str, root: Path = ROOT) -> str:
    return labels(root)[f"part-{_slug(caption)}"]
