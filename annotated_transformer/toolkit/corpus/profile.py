"""`SourceProfile`: what kind of text a model has learnt to read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from .pairs import Pair

WORD = regex.compile(r"[\p{LC}\p{M}]+")
_MAX_WORDS = 50_000
_COPIED = 0.02  # A name that the target repeats is copied reliably only after 100 sightings or so.


@dataclass(frozen=True)
class SourceProfile:
    """The default is for a model of which nothing is known: an import, or an older folder."""

    # The words that it knows, as written in mid-sentence, commonest first. Then come those that
    # are written otherwise after some word, with that word: `the US`.
    words: Sequence[str] = ()
    longest: int = 400  # characters in a sentence
    placeholders: bool = False  # whether it has learnt to copy them

    def __post_init__(self) -> None:
        if not all(word.strip() for word in self.words) or not self.longest >= 20:
            raise ValueError("its profile has a blank word, or a `longest` below 20")


def _known_words(pairs: Sequence[Pair]) -> list[str]:
    inside = Counter(word for source, _ in pairs for word in WORD.findall(source)[1:])
    seen: dict[str, float] = {}
    for source, target in pairs:
        for place, word in enumerate(WORD.findall(source)):
            copied = word in target and not word.islower() and len(word) > 1
            if (
                not place
                and inside[word] <= inside[word.lower()]
                and (inside[word.lower()] or not copied)
            ):
                word, copied = word.lower(), False
            seen[word] = seen.get(word, 0) + (_COPIED if copied else 1)
    words = sorted((word for word in seen if seen[word] >= 2), key=lambda word: -seen[word])
    usual = {word.lower(): word for word in reversed(words[:_MAX_WORDS])}
    varied = {word.lower() for word in words if usual.get(word.lower(), word) != word}
    after = Counter(
        (before.lower(), word)
        for source, _ in pairs
        for before, word in pairwise(WORD.findall(source))
        if word.lower() in varied
    )
    return words[:_MAX_WORDS] + [
        f"{before} {word}"
        for (before, word), count in after.items()
        if count > 1 + after[before, usual[word.lower()]]
    ]


def profile_of(
    pairs: Sequence[Pair], augmented: bool, start: SourceProfile | None
) -> SourceProfile:
    """The profile of a model that learns from `pairs`, after `start` if it is fine-tuned."""
    if start and not start.words and not augmented:
        return start  # these pairs are too small a part of what it knows
    longest = max(80, int(np.quantile([len(source) for source, _ in pairs], 0.999)))
    if start and start.words:
        words = list(dict.fromkeys([*start.words, *_known_words(pairs)]))
        return SourceProfile(words, max(longest, start.longest), augmented or start.placeholders)
    return SourceProfile(_known_words(pairs), longest, augmented)
