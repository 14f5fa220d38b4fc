"""Finding the spans that a model should not touch, and writing each as the target language does."""

from collections.abc import Iterator
from decimal import Decimal
from math import prod

import regex

from annotated_transformer.data.spans import Span
from .normaliser import COMMON
from .patterns import OPENING, TITLE, WORD
from .rules import Conventions, Rules, compiled

SCALES = {"百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
NARROW = dict(zip("（）【】，；：、", "()[],;:,", strict=True))


def narrowed(mark: str, rules: Rules) -> str:
    """A full-width mark stays so only in a language without spaces."""
    return NARROW.get(mark, mark) if rules.between else mark


def _number(text: str, rest: str, source: Conventions, target: Conventions) -> str:
    if parts := regex.findall(r"(?<![0-9.])([0-9.]+)(\p{Han}+)", text):
        value = sum(Decimal(digits) * prod(map(SCALES.__getitem__, by)) for digits, by in parts)
        text = f"{Decimal(value).normalize():,f}"
    group, decimal = map(regex.escape, (source.group, source.decimal))
    plain = rf"(?:[0-9]{{1,3}}(?:{group}[0-9]{{3}})+|[0-9]+)(?:{decimal}[0-9]+)?"
    if not (found := regex.fullmatch(rf"([\-−+]?)(\p{{Sc}}?)({plain})([^0-9]*)", text)):
        return text  # such as a range, a score or a version
    sign, currency, digits, unit = found.groups()
    digits = digits.translate(
        {ord(source.group): target.group, ord(source.decimal): target.decimal}
    )
    if currency and target.currency_last and not regex.match(" [a-z]+illion", rest):
        return f"{sign}{digits} {currency}"
    return sign + currency + digits + unit


def _date(text: str, source: Conventions, target: Conventions) -> str:
    names = {name.rstrip("."): f"{month}月" for name, month in source.months.items()}
    text = compiled(WORD).sub(lambda word: names.get(word[0], ""), text)
    year, month, day = (
        "".join(regex.findall(f"(?<![0-9]){part}", text)[:1]).lstrip("0")
        for part in ("[0-9]{4}", "[0-9]+(?=月)", "[0-9]{1,2}(?![0-9月])")
    )
    template = target.dates["y" * bool(year) + "M" + "d" * bool(day)][int(month) - 1]
    return template.format(y=year, d=day)


def _written(kind: str, text: str, rest: str, rules: Rules) -> str:
    source, target = rules.source, rules.target
    if not source or not target:
        return text
    if kind == "number":
        return _number(text, rest, source, target)
    if kind == "date" and any(map(str.isalpha, text)):  # 12/05/2024 has two readings
        return _date(text, source, target)
    if kind == "time" and target.hours_24:
        hour, minute = [*regex.findall("[0-9]+", text), "00"][:2]
        return f"{int(hour) % 12 + 12 * ('p' in text.lower())}:{minute}"
    if kind == "ordinal" and target.ordinal_dot:
        return text[:-2] + "."
    return narrowed(text, rules)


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
        written = _written(kind, found, text[end : end + 12], rules)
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
            kind = "name"
        spans.append(Span(start, end, kind, written))
    end = max([len(text.rstrip(".?!。？！")), *(span.end for span in spans[-1:])])
    return spans + [Span(end, end, "close")] * len(unclosed)
