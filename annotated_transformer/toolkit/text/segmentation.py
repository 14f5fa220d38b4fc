"""Cutting a line into sentences, a long one into clauses, and taking off what surrounds each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

import regex

from annotated_transformer.data.spans import Span, splice
from . import patterns
from .normaliser import normalise, truecase
from .rules import Rules, compiled
from .spans import find_spans, narrowed

# Most lines are one sentence of plain words. The rest would take longer than the fast engine.
_PLAIN = regex.compile(r"([A-Z][a-z]*)(?:(?:,? |['-])(?:[a-z]+|I))*+[.?!]?")


@dataclass
class Sentence:
    """The model translates `text`, less its spans. The rest is carried over."""

    before: str
    text: str = ""
    after: str = ""
    spans: list[Span] = field(default_factory=list)
    opens: bool = True  # a clause may neither open its sentence nor close it
    closes: bool = True
    wordless: bool = False  # but for its spans, so the model is not needed


def _ends_sentence(found: regex.Match[str], rules: Rules) -> bool:
    before, word = found.string[max(0, found.start() - 20) : found.start()], found["next"]
    if not found["gap"]:
        return found["stop"][-1] in "。！？】"
    if word[0].islower() and (found["closers"] or len(found["stop"]) > 1):  # "Why?" she asked.
        return False
    if found["stop"] != "." or found["closers"]:
        return True
    if compiled(patterns.NEVER_LAST).search(before):
        return False
    ordinal = rules.source and rules.source.ordinal_dot and compiled(patterns.DAY).search(before)
    if ordinal or compiled(patterns.ABBREVIATION).search(before):
        # It does if the next word has a capital for no other reason. `U.S. Army` asks for more.
        usual = rules.usual.get(word.lower(), "")
        common = not regex.search(r"(\p{Lu}|St)$", before) or rules.rank.get(usual, 300) < 300
        return word == "I" or (word[0].isupper() and usual.islower() and common)
    last = regex.split(r"\P{L}", before)[-1].lower()
    if word[0].islower():  # a short word that the model does not know is an abbreviation
        return len(last) > 4 or last in rules.usual
    return not (last == "no" and word[0].isdigit())


def _sentences(line: str, rules: Rules) -> Iterator[str]:
    start = 0
    for found in compiled(f"{rules.kept}|{patterns.STOP}").finditer(line):
        if found["stop"] and _ends_sentence(found, rules):
            yield line[start : found.end()].strip()
            start = found.end()
    yield line[start:].strip()


def _clauses(text: str, masked: str, rules: Rules) -> list[str]:
    """Halve a sentence until its parts are well within the lengths that the model learnt from."""

    def cost(gap: regex.Match[str]) -> float:
        """The best cut is near the middle: at a comma, or else before a word such as `and`."""
        words = masked[: gap.start()][-20:].split(" ")[-1], masked[gap.end() :][:20].split(" ")[0]
        left, right = (rules.rank.get(word, 100) < 100 for word in words)
        return abs(gap.end() / len(text) - 0.5) - (0.35 if gap[1] else 0.15 * (right and not left))

    if len(text) <= 0.6 * rules.longest:
        return [text]
    near = max(1, len(text) // 2 - 200), min(len(text) - 1, len(text) // 2 + 200)
    if not (gaps := list(compiled(patterns.GAP).finditer(masked, *near))):
        return [text]
    at = min(gaps, key=cost).end()
    return _clauses(text[:at], masked[:at], rules) + _clauses(text[at:], masked[at:], rules)


def _encloses(spans: list[Span], text: str) -> bool:
    """Whether the first span and the last are a pair, around all of the text."""
    depths = list(accumulate((span.kind == "open") - (span.kind == "close") for span in spans))
    return (
        bool(spans)
        and all(depths[:-1])
        and depths[0] == 1
        and spans[0].start == 0
        and (spans[-1].end == len(text) or spans[-1].start == spans[-1].end)
    )


def _without_emoji(text: str, rules: Rules) -> tuple[str, str]:
    """The text, and the emoji and lone tags that were in it."""
    taken = []

    def take(found: regex.Match[str]) -> str:
        taken.append(found[1] or "")
        return " " * text[found.end() : found.end() + 1].isalnum() if found[1] else found[0]

    return compiled(f"( ?(?:{rules.carried}))|{rules.kept}").sub(take, text).strip(), "".join(taken)


def _taken_apart(text: str, rules: Rules, opens: bool, closes: bool) -> Sentence:
    before, after, spans = "", "", list[Span]()
    if not closes:
        after = compiled(patterns.CLAUSE_END).findall(text)[0]
        text, after = text.removesuffix(after), narrowed(after.rstrip(), rules)
    bullet = "" if rules.reads_numbers or not opens else f"|{patterns.BULLET}"
    for _ in range(9):  # marks within marks
        lead = compiled(f"^(?:(?:{rules.carried}{bullet}) ?)*").findall(text)[0]
        text, emoji = _without_emoji(text.removeprefix(lead), rules)
        before, after = before + lead, emoji + after
        for left, right in patterns.QUOTE_PAIRS:  # its partner is in another sentence
            if text.startswith(left) and right not in text[1:]:
                before, text = before + left, text[1:]
            elif text.endswith(right) and left not in text[:-1]:
                text, after = text[:-1], right + after
        if not _encloses(spans := find_spans(text, rules), text):
            break
        first, last = spans[0], spans[-1]
        before, after = before + first.written, last.written + after
        text, spans = text[first.end : last.start if last.written else None].strip(), []
    rest = splice(
        text, [s._replace(written="") for s in spans if rules.placeholders or s.kind != "name"]
    )
    wordless = not rules.reads_numbers and not any(map(str.isalpha, rest))
    return Sentence(before, text, after, spans, opens, closes, wordless)


def segment(line: str, rules: Rules, split: bool) -> list[Sentence]:
    """The sentences of a line. One that has no words at all is carried over as it was written."""
    plain = len(line) <= rules.longest and _PLAIN.fullmatch(line)
    if plain and plain[1].lower() in rules.rank:
        return [Sentence("", line)]
    text = normalise(line, rules)
    words = compiled(f"{rules.kept}|{rules.carried}").sub("", text)
    has_words = words.strip() if rules.reads_numbers else any(map(str.isalpha, words))
    if compiled(patterns.CUE).search(text) or not has_words:
        return [Sentence(regex.sub(r"[\p{Cc}\u2028\u2029\ufeff]+", " ", line).strip())]
    sentences = []
    for whole in _sentences(text, rules) if split else [text]:
        parts = [whole]
        if split and len(whole) > rules.longest:
            hidden = [s._replace(written="x" * (s.end - s.start)) for s in find_spans(whole, rules)]
            parts = _clauses(whole, splice(whole, hidden), rules)
        sentences += [
            _taken_apart(truecase(part, rules), rules, i == 0, i == len(parts) - 1)
            for i, part in enumerate(parts)
        ]
    return sentences
