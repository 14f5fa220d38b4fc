"""Check that each Chinese entry keeps its English's equations, numbers, links and terms."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from book.translation import catalogue
from book.translation.glossary import terms

_MARKDOWN = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, allow_digits=True)
_HAN = re.compile(r"[\u4e00-\u9fff]")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES |= {"万亿": 10**12, "万": 10**4, "亿": 10**8}
_NUMBER = re.compile(rf"(\d+(?:,\d{{3}})*(?:\.\d+)?)(?: ?({'|'.join(_SCALES)}))?")


def _wordless(equation: str) -> str:
    """An equation less its words, which are translated. A subscript is a name, and stays."""
    return re.sub(r"(?<!_)\\text\{[^{}]*\}", r"\\text{}", equation)


class _Parsed:
    def __init__(self, text: str) -> None:
        self.blocks = _MARKDOWN.parse(text)
        self.tokens = [t for block in self.blocks for t in (block, *(block.children or []))]
        self.prose = " ".join(self._contents("text", "html_block"))

    def _contents(self, *kinds: str) -> list[str]:
        return [token.content for token in self.tokens if token.type in kinds]

    def fixed(self) -> dict[str, Counter[str]]:
        """What a translation keeps. A sentence may name a symbol or a number more or less often."""
        numbers = {
            f"{(Decimal(digits.replace(',', '')) * _SCALES.get(scale, 1)).normalize():f}"
            for digits, scale in _NUMBER.findall(self.prose)
        }
        markup = " ".join(self._contents("html_block", "html_inline"))
        shape = ("heading_open", "blockquote_open", "list_item_open", "td_open", "th_open")
        return {
            "displayed equations": Counter(map(_wordless, self._contents("math_block"))),
            "equations": Counter(set(map(_wordless, self._contents("math_inline")))),
            "code spans": Counter(set(self._contents("code_inline"))),
            "numbers": Counter(numbers),
            "links": Counter(str(t.attrs["href"]) for t in self.tokens if t.type == "link_open"),
            "tags": Counter(re.findall(r"<[^>]+>", markup)),
            "structure": Counter(token.tag for token in self.tokens if token.type in shape),
            "marks shown as text": Counter(re.findall(r"[*$`]", self.prose)),
        }

    def own_words(self) -> Iterator[str]:
        """Each paragraph and heading, less its examples: what is quoted, linked or in italics."""
        for opening, block in pairwise(self.blocks):
            if opening.type in ("paragraph_open", "heading_open"):
                yield re.sub(r'“.*?”|".*?"|《.*?》', "", "".join(_upright(block.children or [])))
            elif block.type == "html_block":
                yield from re.findall(r"<summary>(.*?)</summary>", block.content)


def _upright(tokens: list[Token]) -> Iterator[str]:
    depth = 0
    for token in tokens:
        depth += token.nesting * (token.tag in ("em", "a"))
        yield token.content if token.type == "text" and not depth else "·"


def faults(english: str, chinese: str) -> Iterator[str]:
    source, translation = _Parsed(english), _Parsed(chinese)
    for (kind, wanted), found in zip(
        source.fixed().items(), translation.fixed().values(), strict=True
    ):
        for verb, difference in (("lacks", wanted - found), ("adds", found - wanted)):
            if difference:
                yield f"{verb} {kind}: {'  '.join(sorted(difference.elements()))}"
    if sorted(re.findall(r"\{\w+\}", source.prose)) != sorted(
        re.findall(r"\{\w+\}", translation.prose)
    ):
        yield "has other {fields} than the English"
    for words in translation.own_words():
        run = 7 if _HAN.search(words) else 3
        if left := re.search(rf"(?:\b[A-Za-z][a-z']+\b[ ,.]*){{{run},}}", words):
            yield f"is left in English: {left[0]}"
    summaries = re.findall(r"<summary>(.*?)</summary>", chinese)
    if re.search(r"(?<!\{)\b[A-Za-z][a-z]{3}", " ".join(source.own_words())):  # not a {field}
        summaries.append(chinese)
    if not all(map(_HAN.search, summaries)):
        yield "is left in English"
    prose = source.prose.replace("Attention Is All You Need", "")
    for term in terms():
        if not term.everyday and term.is_in(prose) and term.chinese not in chinese:
            yield f"lacks {term.chinese}, the term for '{term.english}'"
    yield from rivals(chinese)


def rivals(chinese: str) -> Iterator[str]:
    for term in terms():
        for rival in term.rivals:
            if rival in chinese.replace(term.chinese, "·"):
                yield f"says {rival}, where the book says {term.chinese}"


def problems(page: catalogue.Catalogue) -> Iterator[str]:
    whole = []
    for passage in page.passages():
        if not (entry := page.entry(passage)):
            continue
        yield from (f"[{passage.key}] {fault}" for fault in faults(passage.english, entry["text"]))
        whole.append(entry["text"])
    for label, words in page.labels.items():
        yield from (f"the label {label!r} {fault}" for fault in rivals(words))
        if [words.count(mark) for mark in "#$"] != [label.count(mark) for mark in "#$"]:
            yield f"the label {label!r} must keep its # and $"
    if not any(page.warnings()):
        for term in terms():
            if term.chapter == page.name and not term.is_in(
                re.sub(r"[^ -~]", " ", " ".join(whole))
            ):
                yield f"explains {term.chinese}, so it must give '{term.english}' beside it"
