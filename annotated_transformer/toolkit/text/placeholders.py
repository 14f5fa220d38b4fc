"""Giving a sentence to a model with placeholders for its spans, and putting the spans back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import regex

from annotated_transformer.data.spans import Slots, Span, protect, restore, splice
from .rules import Rules
from .segmentation import Sentence

Pools = Mapping[str, Sequence[str]]

# For a model that has learnt no placeholders: what translations commonly keep as it is.
STAND_INS: Pools = {
    "name": ["Tom", "Bob", "Ken", "Jim"],
    "number": ["37", "58", "64", "91"],
    "date": ["12.04.2011", "23.07.2009"],
    "open": ["(", "["],
    "close": [")", "]"],
}
_STRAY = regex.compile("[\0-\x08\x0e-\x1f]")


class Restored(NamedTuple):
    text: str
    lost: list[str]  # the spans that the model did not put in place


def protected(sentence: Sentence, pools: Pools | None) -> tuple[str, Slots]:
    """What the model reads. With no pools, each span stands for itself."""
    if pools is None or sentence.wordless or not sentence.spans:
        return sentence.text * (not sentence.wordless), []
    free = {
        kind: [one for one in pool if not one.isalnum() or one not in sentence.text] or pool
        for kind, pool in pools.items()
    }
    spans = [s._replace(kind="name") if s.kind == "code" else s for s in sentence.spans]
    return protect(sentence.text, spans, free)


def _is_in(span: Span, text: str, times: int, rules: Rules) -> bool:
    """Whether a span that stood for itself came out right."""

    def numbers(text: str) -> Counter[str]:  # alike for 1.000 and 1 000, and for 7:45 and 7.45
        group = rules.target.group if rules.target else ""
        text = regex.sub(rf"(?<=\d)[{group}\s](?=\d{{3}}(?!\d))", "", text)
        text = text.translate(str.maketrans(":−–", ".--"))
        return Counter(regex.findall(r"(?:(?<![\w.,])-)?\d+(?:[.,/\-]\d+)*", text))

    if regex.fullmatch(r"(?:1[0-2]|[0-9])\.?|[0-9]+0s", span.written):
        return True  # a small number, or a decade, may well have become a word
    if span.kind in ("number", "date") and not span.written.startswith("%"):
        words = rules.target.currencies if rules.target else {}
        signs = regex.findall(r"\p{Sc}", span.written)
        paid = all(sign in text or words.get(sign, sign) in text for sign in signs)
        return paid and not numbers(span.written) - numbers(text)
    return text.count(span.written) >= times


def _nested(text: str, pools: Pools, count: int) -> bool:
    """Whether `text` has so many pairs of marks, each within or beside the others."""
    pairs = [a.strip(" ") + b for a, b in zip(pools["open"], pools["close"], strict=True)]
    marks = "".join(c for c in text if c in "".join(pairs))
    whole = len(marks) == 2 * count
    for pair in pairs * count:
        marks = marks.replace(pair, "")
    return whole and not marks


def _checked(sentence: Sentence, text: str, rules: Rules) -> tuple[str, list[Span]]:
    """For a model that read the spans themselves: its text, and the spans that came out wrong."""
    for span in sentence.spans:
        if span.kind == "number" and span.end - span.start > 2:
            text = text.replace(sentence.text[span.start : span.end], span.written)
    times = Counter(span.written for span in sentence.spans)
    return text, [s for s in sentence.spans if not _is_in(s, text, times[s.written], rules)]


def restored(sentence: Sentence, pools: Pools | None, text: str, rules: Rules) -> Restored:
    """A span that is lost goes to the end, and marks that are lost go around the sentence."""
    spans, marks = sentence.spans, [s for s in sentence.spans if s.kind in ("open", "close")]
    if sentence.wordless:
        return Restored(sentence.before + splice(sentence.text, spans) + sentence.after, [])
    if not sentence.closes:
        text = text.rstrip(".?!。？！,")
    if not sentence.opens and regex.split("[ ,]", text)[0].lower() in rules.lower_case:
        text = text[0].lower() + text[1:]
    if pools:
        crossed = bool(marks) and not _nested(text, pools, len(marks) // 2)
        slots = zip(protected(sentence, pools)[1], spans, strict=True)
        text, lost = restore(
            text, [(p, "" if crossed and s in marks else w) for (p, w), s in slots]
        )
        lost = added = list(filter(None, lost))
    else:
        text, wrong = _checked(sentence, text, rules)
        if crossed := any(span in marks for span in wrong):
            text = regex.sub("|".join(regex.escape(span.written) for span in marks), "", text)
        lost = [span.written for span in wrong if span not in marks]
        # A name or a number may have been translated, so it is not written a second time.
        added = [span.written for span in wrong if span.kind == "code"]
    if crossed:
        lost = [*lost, "".join(span.written for span in marks)]
        if lost[-1].strip("()[]"):  # brackets around all of it would say something else
            text = marks[0].written + text + "".join(span.written for span in marks[1:])
    text = _STRAY.sub("", " ".join([text, *added])).strip()
    text = regex.sub("  +", " ", text) if spans else text
    return Restored((sentence.before + text + sentence.after).strip(), lost)
