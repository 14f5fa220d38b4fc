import random
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

PLACEHOLDERS = {
    "name": ["\x01", "\x02", "\x03", "\x04"],
    "number": ["\x05", "\x06", "\x07"],
    "date": ["\x0e", "\x0f"],
    "open": ["\x10 ", "\x11 ", "\x12 "],  # the space keeps the next word's subwords as they were
    "close": ["\x13", "\x14", "\x15"],
}

_NAMES = {
    ord(placeholder[0]): f"<{kind}{number}>"
    for kind, pool in PLACEHOLDERS.items()
    for number, placeholder in enumerate(pool, 1)
}


def visible(text: str) -> str:
    """`text` with a name for each placeholder, since control characters do not print."""
    return text.translate(_NAMES)


class Span(NamedTuple):
    """`text[start:end]`, and what is to be written for it."""

    start: int
    end: int
    kind: str
    written: str = ""


def splice(text: str, spans: Sequence[Span]) -> str:
    """`text`, with each span replaced by what is to be written for it."""
    parts, done = [], 0
    for span in sorted(spans, key=lambda span: (span.start, span.end)):
        parts += [text[done : span.start], span.written]
        done = span.end
    return "".join(parts) + text[done:]


Slots = list[tuple[str, str]]  # each placeholder, and what is to be written for it


def protect(
    text: str, spans: Sequence[Span], placeholders: Mapping[str, Sequence[str]] = PLACEHOLDERS
) -> tuple[str, Slots]:
    """Put a placeholder in each span's place. Those of a kind are used in turn."""
    used, unclosed, hidden, slots = Counter[str](), [], [], []
    for span in spans:
        turn = used[span.kind]
        used[span.kind] += 1
        if span.kind == "open":
            unclosed.append(turn)
        elif span.kind == "close":
            turn = unclosed.pop()
        placeholder = placeholders[span.kind][turn % len(placeholders[span.kind])]
        hidden.append(span._replace(written=placeholder))
        slots.append((placeholder, span.written))
    return splice(text, hidden), slots


def restore(translation: str, slots: Slots) -> tuple[str, list[str]]:
    """Put the spans back. Also return those whose placeholders the model did not write."""
    waiting = list(slots)

    def put_back(found: re.Match[str]) -> str:
        for placeholder, written in waiting:
            if placeholder.strip(" ") == found[0].strip(" "):
                waiting.remove((placeholder, written))
                return written
        return ""  # the model wrote this placeholder once too often

    patterns = [
        rf"\b{p}(?=s?\b)" if p.isalnum() else re.escape(p).replace(" ", " ?") for p, _ in slots
    ]
    text = re.sub("|".join(patterns), put_back, translation, flags=re.ASCII)
    return text, [written for _, written in waiting]


def with_placeholders(
    pair: tuple[str, str], matches: Sequence[tuple[Span, Span]], chance: random.Random
) -> tuple[str, str]:
    """A new training pair, in which matching spans have one placeholder on both sides."""
    shift = chance.randrange(12)  # so that every placeholder is learnt, and not only the first
    pools = {kind: p[shift % len(p) :] + p[: shift % len(p)] for kind, p in PLACEHOLDERS.items()}
    source, slots = protect(pair[0], [span for span, _ in matches], pools)
    hidden = [span._replace(written=slot[0]) for (_, span), slot in zip(matches, slots, strict=True)]
    return source, splice(pair[1], hidden)
