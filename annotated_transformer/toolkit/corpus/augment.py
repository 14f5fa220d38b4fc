"""Variants of a corpus's pairs: with placeholders, and as people type."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from annotated_transformer.data.spans import Span, with_placeholders
from .lexicon import UNSPACED, Aligner, Match, learn_lexicon
from .pairs import Pair

_STOPS = ".!?。！？"


def _short_phrases(pairs: Sequence[Pair], names: set[Pair]) -> Iterator[Pair]:
    """The shortest pairs with no final stop, and what is said before a name: `Good night, Tom.`"""
    for pair in pairs:
        source, target = (re.split("[,，] ?", side.rstrip(_STOPS)) for side in pair)
        if len(source) == len(target) == 2 and (source[1], target[1]) in names:
            if len(source[0] + target[0]) < 32:
                yield from [(source[0], target[0])] * 3
        elif len(source) == len(target) == 1 and len(source[0] + target[0]) < 24:
            yield source[0], target[0]


def _beside(text: str, span: Span, word: str, before: bool) -> str:
    gap = "" if re.match(f"[{UNSPACED}]", word) else " "
    at, added = (span.start, word + gap) if before else (span.end, gap + word)
    return text[:at] + added + text[at:]


def _around(kind: str, matches: list[Match]) -> Match:
    """The place before some matches, or after them."""
    source, target = (
        min(span.start for span in side) if kind == "open" else max(span.end for span in side)
        for side in zip(*matches, strict=True)
    )
    return Span(source, source, kind), Span(target, target, kind)


class _Variants:
    """Each kind gives a new pair. It may be the one that it drew, if that lends itself to none."""

    def __init__(self, pairs: Sequence[Pair], chance: random.Random) -> None:
        self.pairs, self.chance, self.lexicon = pairs, chance, learn_lexicon(pairs)
        self.aligner = Aligner(self.lexicon)
        short = list(_short_phrases(pairs, self.aligner.names))
        self.phrases = self.lexicon + short
        # Common words come up more often, but by far less than they do in text.
        weights = [(rank + 500) ** -0.5 for rank in range(len(self.lexicon))]
        weights += [0.08 if len(a + b) < 16 else 0.025 for a, b in short]
        self.phrase_weights = list(accumulate(weights))

    def carelessly_typed(self) -> Pair:
        source, target = self.chance.choice(self.pairs)
        if self.chance.random() < 0.6:
            source, target = source.rstrip(_STOPS), target.rstrip(_STOPS)
        return source.lower() if self.chance.random() < 0.5 else source, target

    def alone(self) -> Pair:
        if not self.phrases:
            return self.carelessly_typed()
        ((source, target),) = self.chance.choices(self.phrases, cum_weights=self.phrase_weights)
        if source[:1].islower() and self.chance.random() < 0.3:
            return source[0].upper() + source[1:], target[0].upper() + target[1:]
        return source, target

    def _hidden(self, match: Match, added: bool) -> list[Match]:
        """A name or a number usually gets a placeholder, and any other word now and then."""
        kind = match[0].kind
        odds = {"name": 0.85, "number": 1, "word": 0.15, "other": 0}[kind]
        if self.chance.random() > (0.6 if added else odds):
            return []
        if kind in ("word", "other") or self.chance.random() < 0.06:
            (kind,) = self.chance.choices(["name", "number", "date"], [12, 4, 1])
        return [(match[0]._replace(kind=kind), match[1])]

    def placeholders(self) -> Pair:
        chance, pair, word = self.chance, self.chance.choice(self.pairs), ("", "")
        matches = self.aligner.align(pair)
        words = [match for match in matches if match[0].kind != "other"]
        if words and chance.random() < 0.3:  # one more word, as in `the file X` or `a man (X)`
            word, match = chance.choice(self.lexicon), chance.choice(words)
            before = chance.random() < 0.4
            source, target = map(_beside, pair, match, word, [before] * 2)
            matches = self.aligner.align(pair := (source, target))
        marked, chosen = chance.random() < 0.3, list[Match]()
        while matches:
            group = matches[: chance.choice([1, 1, 1, 2, 2, 3])]
            start, end = (_around(kind, group)[1].start for kind in ("open", "close"))
            inside = [m for m in matches + chosen if start <= m[1].start < end]
            group = group if inside == group and end - start < 30 else group[:1]
            added = [pair[0][span.start : span.end] == word[0] for span, _ in group]
            hidden = [
                one for m, new in zip(group, added, strict=True) for one in self._hidden(m, new)
            ]
            marks = (any(added) and not hidden) or (marked and chance.random() < 0.45)
            depth = marks * chance.choices([1, 2], [12, 1])[0]
            chosen += [_around("open", group)] * depth + hidden + [_around("close", group)] * depth
            matches = matches[len(group) :]
        return with_placeholders(pair, chosen, chance) if chosen else self.carelessly_typed()


def variants(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """New pairs without end. They follow from `pairs` alone, so they can be made again."""
    chance = random.Random(0)
    make = _Variants(pairs, chance)
    while True:
        (kind,) = chance.choices([make.placeholders, make.alone], [7, 3])
        if all(pair := kind()):
            yield pair
