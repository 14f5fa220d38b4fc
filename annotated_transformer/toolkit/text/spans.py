"""Finding the spans that a model should not touch."""

from collections.abc import Iterator

import regex

from annotated_transformer.data.spans import Span
from .conventions import localised
from .normaliser import COMMON
from .patterns import OPENING, TITLE, WORD
from .rules import Rules, compiled

NARROW = dict(zip("（）【】，；：、", "()[],;:,", strict=True))


def narrowed(mark: str, rules: Rules) -> str:
    """A full-width mark stays so only in a language without spaces."""
    return NARROW.get(mark, mark) if rules.between else mark


def _is_name(words: list[str], before: str, rules: Rules) -> bool:
    """Whether some capitalised words in a row are a name that the model has not learnt."""
    if compiled(f"{TITLE}$").search(before):
        return True
    rank = rules.rank.get(words[0].lower()) if compiled(OPENING).search(before) else None
    if rank is not None and words[0].istitle() and (len(words) == 1 or rank < COMMON):
        return False  # its capital says only that it opens the sentence
    return any(word not in rules.rank for word in words)


def _found(text: str, rules: Rules) -> Iterator[tuple[str, int, int]]:
    start = 0
    while match := compiled(rules.spans).search(text, start):
        kind, start, words = str(match.lastgroup), match.end(), compiled(WORD).findall(match[0])
        before = text[max(0, match.start() - 200) : match.start()]
        if kind != "name" or _is_name(words, before, rules):
            yield kind, *match.span()
        else:  # a name or a date may begin at the next word
            start = match.start() + len(words[0])


def find_spans(text: str, rules: Rules) -> list[Span]:
    """A mark whose partner is in another sentence gets an empty one, so that all come in pairs."""
    spans, unclosed = list[Span](), list[str]()
    for kind, start, end in _found(text, rules):
        found = text[start:end]
        written = narrowed(found, rules)
        if rules.source and rules.target:
            written = localised(kind, written, text[end : end + 12], rules.source, rules.target)
        if kind == "emphasis":
            closes = unclosed[-1:] == [found] or not text[end : end + 1].strip(" .,;:?!")
            kind = "close" if closes else "open"
        if kind == "open":
            unclosed.append(found)
        elif kind == "close" and not (unclosed and unclosed.pop()):
            spans.insert(0, Span(0, 0, "open"))
        elif kind in ("time", "ordinal") or regex.fullmatch("%.*[df]", found):
            kind = "number"
        elif kind in ("identifier", "unknown"):
            kind = "number" if regex.match(r"\p{Sc}?[0-9]", found) else "name"
        spans.append(Span(start, end, kind, written))
    end = max([len(text.rstrip(".?!。？！")), *(span.end for span in spans[-1:])])
    return spans + [Span(end, end, "close")] * len(unclosed)
