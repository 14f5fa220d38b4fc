"""Joining the lines of a sentence that was wrapped, and spreading its translation over them."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

import regex

from .patterns import UNSPACED
from .rules import Rules, compiled

MARGIN = regex.compile(r"^[>\s]*")  # mail marks a quotation with >
_STOP = regex.compile(r"""[\p{Sentence_Terminal}…](?:["'”’“»)\]」』）*\s]|</\w+>)*$""")
_BLOCK = 40  # lines. A longer paragraph is taken in blocks of about so many.


def _width(line: str) -> int:
    return len(line.rstrip()) + len(compiled(UNSPACED).findall(line))


def _runs_on(line: str, following: str, longest: int, rules: Rules) -> bool:
    margins = [MARGIN.findall(text)[0].count(">") for text in (line, following)]
    following = MARGIN.sub("", following)
    if _STOP.search(line[-20:]) or margins[0] != margins[1] or not following.strip():
        return False
    if compiled(UNSPACED).match(following):  # with no words to keep whole, a full line is full
        return _width(line) >= max(30, longest - 4)
    # Before a capital or a digit, it takes a last word that could not end a sentence.
    last, first = line.split()[-1], regex.match(r"\p{L}*", following)[0]  # type: ignore[index]
    named = following[0].isalnum() and not rules.usual.get(first.lower(), "").islower()
    hangs = last.endswith(",") or rules.rank.get(last, 60) < 60
    fits = _width(line) + 1 + len(following.split()[0]) >= 0.85 * longest
    is_item = regex.match(r"\w{1,3}[.)] (?!\p{Lu}\p{Ll}*[ ,].*\.)|\w[.)] ", following)
    return (
        _width(line) >= 20 and fits and not is_item and (first[:1].islower() or (named and hangs))
    )


def _grouped(block: list[str], rules: Rules) -> Iterator[list[str]]:
    if len(block) == 1:
        yield block
        return
    prose = (line for line in block if compiled(rf"\p{{L}} |{UNSPACED}").search(line))
    longest, start = max(map(_width, prose), default=0), 0
    for end, line in enumerate(block, 1):
        if end < len(block) and _runs_on(line, block[end], longest, rules):
            continue
        group, start = block[start:end], end
        letter = regex.search(r"\p{L}", group[0])
        if (
            letter
            and not letter[0].islower()
            and (_STOP.search(line[-20:]) or ". " in " ".join(group))
        ):
            yield group
        else:  # it is no sentence, but a list
            yield from ([line] for line in group)


def unwrap(lines: Iterable[str | None], rules: Rules, join: bool) -> Iterator[list[str]]:
    """Group lines that belong together. None says that the next line may be long in coming."""
    block: list[str] = []
    for line in lines:
        block += [] if line is None else [line]
        full = len(block) >= _BLOCK and (len(block) >= 5 * _BLOCK or _STOP.search(block[-1][-20:]))
        if full or not join or not (line or "").strip():
            yield from _grouped(block, rules)
            block = []
    yield from _grouped(block, rules)


def spread(text: str, lines: list[str], rules: Rules) -> str:
    """Break `text` into as many lines, of like shares. A break is drawn to a stop or a comma."""
    if len(lines) == 1:
        return text
    found = compiled(f"{rules.kept}|(?<gap> |(?<={UNSPACED}|[，。])(?={UNSPACED}))").finditer(text)
    gaps, cuts = [gap.start() for gap in found if gap["gap"] is not None], [0]
    *ends, total = accumulate(map(len, lines))
    for left, end in zip(range(len(ends) - 1, -1, -1), ends, strict=True):
        pull = {
            at: 16 * (text[at - 1] in ".?!。") + 8 * (text[at - 1] in ",，")
            for at in gaps[: max(1, len(gaps) - left)]
        }
        cuts.append(
            min(
                pull, key=lambda at: abs(at - len(text) * end / total) - pull[at], default=len(text)
            )
        )
        gaps = [at for at in gaps if at > cuts[-1]]
    margin = MARGIN.findall(lines[-1])[0] * (">" in lines[-1][:1])
    return f"\n{margin}".join(
        text[a:b].strip() for a, b in zip(cuts, [*cuts[1:], None], strict=True)
    )
