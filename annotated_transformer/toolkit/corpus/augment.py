"""Variants of a corpus's pairs, for what people type and corpora lack."""

import random
import re
import string
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from .lexicon import UNSPACED, learn_lexicon
from .pairs import Pair

_NUMBER = re.compile(r"[0-9]+")
_STOPS = ".!?。！？"


def _whole(phrase: str) -> re.Pattern[str]:
    """`phrase`, where it is not a part of a longer word."""
    letter = rf"[^\W{UNSPACED}]"
    return re.compile(rf"(?<!{letter}){re.escape(phrase)}(?!{letter})")


def _is_name(source: str, target: str) -> bool:
    """Written with a capital in mid-sentence, and alike on both sides unless one has no case."""
    cased = {side for side in (source, target) if side.lower() != side.upper()}
    return len(cased) == 1 and bool(re.fullmatch(r"\w{3,}", name := cased.pop())) and name.istitle()


def _short_phrases(pairs: Sequence[Pair], names: set[Pair]) -> Iterator[Pair]:
    """The shortest pairs with no final stop, and what is said before a name: `Good night, Tom.`"""
    for pair in pairs:
        source, target = (re.split("[,，] ?", side.rstrip(_STOPS)) for side in pair)
        if len(source) == len(target) == 2 and (source[1], target[1]) in names:
            if len(source[0] + target[0]) < 32:
                yield from [(source[0], target[0])] * 3
        elif len(source) == len(target) == 1 and len(source[0] + target[0]) < 24:
            yield source[0], target[0]


class _Variants:
    """Each kind gives a new pair, or None if the one that it drew does not lend itself to it."""

    def __init__(self, pairs: Sequence[Pair], chance: random.Random) -> None:
        self.pairs, self.chance = pairs, chance
        lexicon = learn_lexicon(pairs)
        names = [(a, b) for a, b in lexicon if min(len(a), len(b)) > 1 and _is_name(a, b)]
        names.sort(key=lambda name: -len(name[0] + name[1]))  # a whole name before a part of it
        self.names = [(a, b, _whole(a), _whole(b)) for a, b in names]
        short = list(_short_phrases(pairs, set(names)))
        self.phrases = lexicon + short
        # Common words come up more often, but by far less than they do in text.
        weights = [(rank + 500) ** -0.5 for rank in range(len(lexicon))]
        weights += [0.08 if len(a + b) < 16 else 0.025 for a, b in short]
        self.phrase_weights = list(accumulate(weights))
        self.words = [w for entry in lexicon for w in entry if w.isalpha() and w.islower()]
        self.numbered = [
            (a, b)
            for a, b in pairs
            if (found := _NUMBER.findall(a)) and sorted(found) == sorted(_NUMBER.findall(b))
        ]

    def truecase(self, change: Callable[[str], str]) -> Pair | None:
        source, target = self.chance.choice(self.pairs)
        if self.chance.random() < 0.3:
            source, target = source.rstrip(_STOPS), target.rstrip(_STOPS)
        return (change(source), target) if change(source) != source else None

    def unstopped(self) -> Pair | None:
        source, target = self.chance.choice(self.pairs)
        return (source.rstrip(_STOPS), target.rstrip(_STOPS)) if source[-1] in _STOPS else None

    def _number(self) -> str:
        digits = self.chance.choice([1, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7])
        text = str(self.chance.randrange(10 ** (digits - 1), 10**digits))
        if self.chance.random() < 0.2:  # a run of one digit is the hardest thing to copy
            kept = self.chance.randint(1, digits)
            return text[:kept].ljust(digits, self.chance.choice(["0", text[kept - 1]]))
        return text

    def renumbered(self) -> Pair | None:
        if not self.numbered:
            return None
        source, target = self.chance.choice(self.numbered)
        new = {old: self._number() for old in _NUMBER.findall(source)}
        return _NUMBER.sub(lambda m: new[m[0]], source), _NUMBER.sub(lambda m: new[m[0]], target)

    def _unknown(self) -> str:
        """A made-up name, or now and then a code or a number."""
        chance, kind = self.chance, self.chance.random()
        if kind < 0.25:
            return self._number()
        if kind < 0.35 or not self.words:
            signs = chance.choice([string.ascii_uppercase + string.digits, string.ascii_lowercase])
            return "".join(chance.choices(signs, k=chance.randint(3, 7)))
        first, last = chance.choices(self.words, k=2)
        return (first[: chance.randint(2, 4)] + last[-chance.randint(2, 5) :]).capitalize()

    def renamed(self) -> Pair | None:
        for source, target in self.chance.choices(self.pairs, k=5):
            for a, b, in_source, in_target in self.names:
                if a in source and b in target:
                    new = self._unknown()
                    (s, m), (t, n) = in_source.subn(new, source), in_target.subn(new, target)
                    if m == n > 0:
                        return s, t
        return None

    def alone(self) -> Pair | None:
        if not self.phrases or self.chance.random() < 0.05:
            return (unknown := self._unknown()), unknown
        ((source, target),) = self.chance.choices(self.phrases, cum_weights=self.phrase_weights)
        if source[:1].islower() and self.chance.random() < 0.3:
            return source[0].upper() + source[1:], target[0].upper() + target[1:]
        return source, target


def variants(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """New pairs without end. They follow from `pairs` alone, so they can be made again."""
    chance = random.Random(0)
    make = _Variants(pairs, chance)
    kinds: list[tuple[Callable[[], Pair | None], int]] = [
        (lambda: make.truecase(str.upper), 5),
        (lambda: make.truecase(string.capwords), 4),
        (lambda: make.truecase(str.lower), 6),
        (make.unstopped, 5),
        (make.renumbered, 16),
        (make.renamed, 16),
        (make.alone, 48),
    ]
    makers, weights = zip(*kinds, strict=True)
    while True:
        if (pair := chance.choices(makers, weights)[0]()) and all(pair):
            yield pair
