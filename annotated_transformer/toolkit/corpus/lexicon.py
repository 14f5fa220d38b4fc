"""A rough dictionary of phrases that keep turning up in the same pairs, and word alignment."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from annotated_transformer.data.spans import Span
from .pairs import Pair

Match = tuple[Span, Span]  # of a source and of its target

# Thai and Lao, Burmese, Khmer, kana and Han have no spaces, so each character is a unit.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W\d_{UNSPACED}]"
_UNIT = re.compile(rf"[{UNSPACED}]|{_LETTER}+(?:['’-]{_LETTER}+)*")

_LEAST_PAIRS = 3  # that an entry was seen in
_LEAST_DICE, _LEAST_DICE_OF_PHRASES = 0.2, 0.45
_PAIRS_READ = 300  # for each phrase
_PHRASES_TRIED = 20_000
_WITHIN_A_WORD = re.compile(rf"(?<=[^\W{UNSPACED}])[^\W{UNSPACED}]")
_FIRST = ["number", "name", "word", "other"]  # where two matches overlap
_NUMBER = re.compile(r"[0-9]+(?:[.,:][0-9]+)*")


def _phrases(text: str) -> Iterator[tuple[str, int]]:
    """Runs of up to two words or four characters, each with where it starts."""
    units = list(_UNIT.finditer(text))
    for i, first in enumerate(units):
        end = first.start()
        for unit in units[i : i + (4 if re.match(f"[{UNSPACED}]", first[0]) else 2)]:
            if text[end : unit.start()] not in ("", " "):
                break
            end = unit.end()
            yield text[first.start() : end], first.start()


class _Side:
    """The phrases of one language, in lower case."""

    def __init__(self, texts: Sequence[str]) -> None:
        numbers: dict[str, int] = {}
        self.spellings = Counter[tuple[int, str]]()
        self.rows: list[tuple[int, ...]] = []
        for text in texts:
            row: dict[int, None] = {}
            opening = first.start() if (first := _UNIT.search(text)) else 0
            for phrase, start in _phrases(text):
                number = numbers.setdefault(phrase.lower(), len(numbers))
                row[number] = None
                self.spellings[number, phrase] += start > opening  # there, a capital says nothing
            self.rows.append(tuple(row))
        self.counts = Counter(chain.from_iterable(self.rows))
        self.spelling = {
            number: phrase if inside else phrase.lower()
            for (number, phrase), inside in reversed(self.spellings.most_common())
        }
        self._numbers = numbers

    def fragments(self) -> set[int]:
        """Runs of characters that are only a part of a word: the same few nearly always adjoin."""
        adjoining: dict[tuple[str, int], list[int]] = defaultdict(list)
        for phrase, number in self._numbers.items():
            if len(phrase) > 1 and re.match(f"[{UNSPACED}]", phrase):
                adjoining[phrase[1:], 0].append(self.counts[number])
                adjoining[phrase[:-1], 1].append(self.counts[number])
        return {
            self._numbers[part]
            for (part, _), counts in adjoining.items()
            if part in self._numbers
            and sum(sorted(counts)[-2:]) > 0.85 * self.counts[self._numbers[part]]
        }


def learn_lexicon(pairs: Sequence[Pair]) -> list[Pair]:
    """Common source phrases, commonest first, each with the target phrase of highest Dice score.

    That score is the number of pairs with both phrases, over the mean of their own numbers.
    """
    source, target = (_Side(texts) for texts in zip(*pairs, strict=True))
    fragments, target_fragments = source.fragments(), target.fragments()
    common = {
        number: count
        for number, count in source.counts.most_common(_PHRASES_TRIED)
        if count >= _LEAST_PAIRS and number not in fragments
    }
    places: dict[int, list[int]] = defaultdict(list)
    for place, row in enumerate(source.rows):
        for number in common.keys() & row:
            places[number].append(place)

    best: dict[int, tuple[float, int]] = {}
    for number, count in common.items():
        read = places[number][:: 1 + count // _PAIRS_READ]
        together = Counter(chain.from_iterable(target.rows[place] for place in read))
        scores = [
            (2 * both * count / len(read) / (count + target.counts[other]), other)
            for other, both in together.items()
            if both >= _LEAST_PAIRS and other not in target_fragments
        ]
        # Two words go together by chance more often than one, so more is asked of them.
        for dice, other in sorted(scores, reverse=True)[:3]:
            several = " " in source.spelling[number] + target.spelling[other]
            if dice >= (_LEAST_DICE_OF_PHRASES if several else _LEAST_DICE):
                best[number] = dice, other
                break

    # "a dog" goes with "Hund" too, but less well than the "dog" inside it: leave it out.
    rivals: dict[int, list[tuple[float, str]]] = defaultdict(list)
    for number, (dice, other) in best.items():
        rivals[other].append((dice, source.spelling[number].lower()))
    return [
        (source.spelling[number], target.spelling[other])
        for number, (dice, other) in best.items()
        if not any(d > dice and p in source.spelling[number].lower() for d, p in rivals[other])
    ]


def _is_name(entry: Pair) -> bool:
    """Whether it has a capital in mid-sentence, on each side whose script has capitals."""
    cased = [side for side in entry if side.lower() != side.upper()]
    return bool(cased) and all(side.istitle() and len(side) > 2 for side in cased)


def _place(text: str, phrase: str, kind: str) -> Span | None:
    """Where `phrase` is a word of `text`, if only once. It may have an ending, as in `Toms`."""
    start = text.find(phrase)
    if start < 0 or text.count(phrase) > 1 or _WITHIN_A_WORD.match(text, start):
        return None
    end = stop = start + len(phrase)
    while _WITHIN_A_WORD.match(text, stop):
        stop += 1
    if stop - end > (2 if kind == "word" and len(phrase) > 3 else kind == "name"):
        return None
    return Span(start, end if kind == "name" else stop, kind)


class Aligner:
    """Finds the numbers, and the entries of a lexicon, that stand on both sides of a pair.

    A match is a `name`, a `number`, a `word` that a placeholder could stand for, or `other`.
    """

    def __init__(self, lexicon: Sequence[Pair]) -> None:
        self.names, common = set(filter(_is_name, lexicon)), min(100, len(lexicon) // 10)
        self.entries = {}
        for rank, (a, b) in enumerate(lexicon):
            kind = "word" if rank > common and " " not in a + b and len(a) > 1 else "other"
            self.entries[a.lower()] = b.lower(), "name" if (a, b) in self.names else kind

    def align(self, pair: Pair) -> list[Match]:
        """Matches that do not overlap, in the source's order."""
        source, target = pair[0].replace("'s", " s"), pair[1].lower().replace(",", ".")
        found = [
            (m[0], m.start(), m[0].replace(",", "."), "number") for m in _NUMBER.finditer(source)
        ]
        found += [
            (phrase, start, *entry)
            for phrase, start in _phrases(source)
            if (entry := self.entries.get(phrase.lower()))
        ]
        matches: list[Match] = []
        for phrase, start, other, kind in sorted(
            found, key=lambda f: (_FIRST.index(f[3]), -len(f[0]))
        ):
            if len(target) == len(pair[1]) and (place := _place(target, other, kind)):
                new = Span(start, start + len(phrase), kind), place
                sides = (side for match in matches for side in zip(match, new, strict=True))
                if all(a.end <= b.start or b.end <= a.start for a, b in sides):
                    matches.append(new)
        return sorted(matches)
