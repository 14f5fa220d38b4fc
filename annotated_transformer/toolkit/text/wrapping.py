"""Joining the lines of a sentence that was wrapped, and spreading its translation over them."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, compress, pairwise

import regex

from .patterns import ABBREVIATION, BULLET, NEVER_LAST, UNSPACED
from .rules import Rules, compiled

MARGIN = regex.compile(r"^[>\s]*")  # mail marks a quotation with >
_STOP = regex.compile(r"""[\p{Sentence_Terminal}…](?:["'”’“»)\]」』）*\s]|</\w+>)*$""")
_SENTENCE = regex.compile(r"(?:<[^<>]*>|\P{L})*+\P{Ll}.*[\p{Sentence_Terminal}…]")
_ITEM = rf"{BULLET}|[a-z]\) |$"  # a list's next item, or a blank line
_PULL = dict.fromkeys(".?!。", 16) | dict.fromkeys(",，", 8)  # on a break, in characters
_BLOCK = 40  # lines. A longer paragraph is taken in blocks of about so many.


def _width(line: str) -> int:
    return len(line.rstrip()) + len(compiled(UNSPACED).findall(line))


def _is_prose(line: str) -> bool:
    return bool(compiled(rf"\p{{L}} |{UNSPACED}").search(line))


def _runs_on(line: str, following: str, longest: int) -> bool:
    """Whether a line is nearly full, and ends in mid-sentence."""
    margins = {MARGIN.findall(text)[0].count(">") for text in (line, following)}
    following = MARGIN.sub("", following)
    if len(margins) > 1 or not _is_prose(line) or compiled(_ITEM).match(following):
        return False
    if _STOP.search(end := line[-20:].rstrip()):
        short = ABBREVIATION if following[0].islower() else NEVER_LAST
        if end[-1] != "." or not end[-2:-1].isalpha() or not compiled(short).search(end[:-1]):
            return False
    if compiled(UNSPACED).match(following):  # with no words to keep whole, a full line is full
        return _width(line) >= max(34, longest - 4)
    return _width(line) >= max(20, 0.85 * longest - 1 - len(following.split()[0]))


def _goes_on(line: str, following: str, rules: Rules) -> bool:
    """Whether `following` cannot be a new sentence: it has no capital, or follows `the` or `of`."""
    first = compiled(r"\p{L}*").findall(MARGIN.sub("", following))[0]
    hangs = rules.rank.get(line.split()[-1], 60) < 60
    is_name = not rules.usual.get(first.lower(), "").islower()
    return bool(first and not first[0].isupper()) or (hangs and is_name)


def _grouped(block: list[str], rules: Rules) -> Iterator[list[str]]:
    longest = max(map(_width, filter(_is_prose, block)), default=0)
    ends = [i for i in range(1, len(block)) if not _runs_on(block[i - 1], block[i], longest)]
    groups = [block[start:end] for start, end in pairwise([0, *ends, len(block)])]
    # A sentence has a capital and a stop. And one plain case shows that the paragraph is wrapped.
    whole = [len(group) > 1 and _SENTENCE.match(" ".join(group)) for group in groups]
    pairs = (pair for group in compress(groups, whole) for pair in pairwise(group))
    wrapped = any(_goes_on(*pair, rules) for pair in pairs)
    for group, is_sentence in zip(groups, whole, strict=True):
        yield from [group] if wrapped and is_sentence else ([line] for line in group)


def unwrap(lines: Iterable[str | None], rules: Rules, join: bool) -> Iterator[list[str]]:
    """Group lines that belong together. None says that the next line may be long in coming."""
    block: list[str] = []
    for line in chain(lines, [None]):
        block += [] if line is None else [line]
        full = len(block) >= _BLOCK and (len(block) >= 5 * _BLOCK or _STOP.search(block[-1][-20:]))
        if full or not join or not (line or "").strip():
            yield from _grouped(block, rules) if len(block) > 1 else [block] * len(block)
            block = []


def spread(text: str, lines: list[str], rules: Rules) -> str:
    """Break `text` into as many lines, of like shares. A break is drawn to a stop or a comma."""
    if len(lines) == 1:
        return text
    found = compiled(f"{rules.kept}|(?<gap> |(?<={UNSPACED}|[，。])(?={UNSPACED}))").finditer(text)
    gaps, cuts = [gap.start() for gap in found if gap["gap"] is not None], [0]
    *ends, total = accumulate(map(len, lines))
    for done, end in enumerate(ends, 1):
        free = gaps[: max(1, len(gaps) - len(ends) + done)]  # leave one for each later break
        costs = {at: abs(at - len(text) * end / total) - _PULL.get(text[at - 1], 0) for at in free}
        cuts.append(min(costs, key=costs.__getitem__, default=len(text)))
        gaps = [at for at in gaps if at > cuts[-1]]
    margin = MARGIN.findall(lines[-1])[0] * lines[-1].startswith(">")
    return f"\n{margin}".join(text[a:b].strip() for a, b in pairwise([*cuts, len(text)]))
