"""From a line to its translation: segment, protect the spans, search, restore, and join."""

import heapq
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from annotated_transformer.data.spans import PLACEHOLDERS
from ..corpus.languages import lacks_its_script
from ..corpus.pairs import check_text
from ..model_folder import StoredModel
from ..search import search
from ..search.engine import Engine
from ..search.options import DecodeOptions
from ..search.search import Decoded
from .placeholders import STAND_INS, Pools, Restored, protected, restored
from .rules import compiled, rules_for
from .segmentation import Sentence, segment
from .wrapping import MARGIN, spread

_RUNNERS_UP = 8
_LONG = r"(?<!\P{Sentence_Terminal})\P{Sentence_Terminal}{1000,}"  # a stretch with no stop

_Options = list[tuple[Decoded, Restored]]  # for one sentence, best first


@dataclass
class Line:
    """A line that is ready for the model, or the lines over which a sentence was wrapped."""

    place: str
    rows: list[str]
    sentences: list[Sentence]
    sources: list[list[int]]


class Candidate(NamedTuple):
    """A translation, and the score that search ranks it by: its log-probability, divided by the
    length penalty."""

    text: str
    score: float


class Translated(NamedTuple):
    candidates: list[Candidate]  # best first
    notes: list[str]  # each names the place, and a reason for doubt

    @property
    def text(self) -> str:
        return self.candidates[0].text


def joined(parts: Iterable[list[Candidate]], between: str, n: int) -> list[Candidate]:
    """The `n` best ways to take one candidate of each part."""
    best: list[tuple[tuple[str, ...], float]] = [((), 0.0)]
    for part in parts:
        pairs = heapq.nlargest(n, product(best, part), lambda two: two[0][1] + two[1].score)
        best = [((*texts, new.text), score + new.score) for (texts, score), new in pairs]
    return [Candidate(between.join(texts), score) for texts, score in best]


class Pipeline:
    """Translates lines. `read` comes first, so a bad line is refused before the next batch."""

    def __init__(self, stored: StoredModel, engine: Engine | None = None) -> None:
        self.stored, self.engine, self.rules = stored, engine, rules_for(stored)
        self.pools = PLACEHOLDERS if stored.profile.placeholders else None

    def read(self, rows: list[str], place: str, options: DecodeOptions) -> Line:
        check_text(text := "\n".join([rows[0], *(MARGIN.sub("", row) for row in rows[1:])]), place)
        if options.raw:
            return Line(
                place, rows, [Sentence("", text)], [search.encode(self.stored, text, place)]
            )
        what = f"a sentence in {place}" if options.split else place
        for whole in compiled(_LONG).findall(text) if options.split else [text]:
            search.encode(self.stored, whole, what)  # which refuses a long one at once
        sentences = segment(text, self.rules, options.split)
        sources = [self._encoded(sentence, self.pools, what) for sentence in sentences]
        return Line(place, rows, sentences, sources)

    def _encoded(self, sentence: Sentence, pools: Pools | None, place: str) -> list[int]:
        return search.encode(self.stored, protected(sentence, pools)[0], place)

    def _attempts(self, options: DecodeOptions) -> list[tuple[Pools | None, int]]:
        """The placeholders, and the number of translations to look at, for each try in turn."""
        searches = not options.temperature and (options.beam_size or self.stored.beam_size) > 1
        wider = max(options.n, _RUNNERS_UP * searches)
        if self.pools:
            return [(self.pools, options.n), *[(self.pools, wider)] * (wider > options.n)]
        others = {kind: pool[::-1] for kind, pool in STAND_INS.items()}
        return [(None, options.n), (STAND_INS, options.n), (others, wider)]

    def translate(
        self, lines: list[Line], options: DecodeOptions, before: int = 0
    ) -> list[Translated]:
        """Translate lines. `before` counts earlier ones, since a sample depends on its number."""
        seed = secrets.randbits(63) if options.seed is None else options.seed
        sentences, sources, seeds = [], [], []
        for line in lines:
            sentences += line.sentences
            sources += line.sources
            seeds += [seed << 96 | before << 32 | i for i in range(len(line.sources))]
            before += len(line.rows)
        found: dict[int, _Options] = {}
        for turn, (pools, n) in enumerate(self._attempts(options)):
            rows = [i for i in range(len(sources)) if not turn or found[i][0][1].lost]
            again = [self._encoded(sentences[i], pools, "a sentence") for i in rows if turn]
            own = replace(options, n=n), [seeds[i] for i in rows], self.engine
            ranked = search.ranked(self.stored, again if turn else sources, *own)
            for i, texts in zip(rows, ranked, strict=True):
                new = [(one, restored(sentences[i], pools, one.text, self.rules)) for one in texts]
                fewest = min(len(done.lost) for _, done in new)
                # Stand-ins count only if they work, and not merely lose less.
                if not turn or fewest < (len(found[i][0][1].lost) if self.pools else 1):
                    found[i] = [option for option in new if len(option[1].lost) == fewest]
        done = zip(sentences, found.values(), strict=True)
        return [self._whole(line, [next(done) for _ in line.sources], options) for line in lines]

    def _notes(self, sentence: Sentence, decoded: Decoded, lost: list[str]) -> Iterator[str]:
        lang = self.stored.source_lang
        if unseen := "".join(dict.fromkeys(compiled(self.rules.foreign).findall(sentence.text))):
            yield f"the model has never seen the script of {unseen:.10}, and cannot translate it"
        elif any(map(str.isalpha, sentence.text)) and lacks_its_script(sentence.text, lang):
            yield f"the model reads {lang}, and this is not in that language's script"
        if sentence.text and not sentence.wordless and not decoded.text:
            yield "the model wrote nothing for a sentence"
        if lost:
            yield f"the model lost {', '.join(lost):.60}"
        if decoded.cut:
            yield f"the translation is cut off, at the limit of {len(decoded.ids):,} subwords"

    def _whole(
        self, line: Line, parts: list[tuple[Sentence, _Options]], options: DecodeOptions
    ) -> Translated:
        """Join a line's sentences, summing their scores, and collect the notes on the best."""
        notes = (
            f"{line.place}: {note}"
            for sentence, ((decoded, done), *_) in parts
            for note in self._notes(Sentence("") if options.raw else sentence, decoded, done.lost)
        )
        each = ([Candidate(done.text, one.score) for one, done in found] for _, found in parts)
        best = [
            Candidate(spread(text.strip(), line.rows, self.rules), score)
            for text, score in joined(each, self.rules.between, options.n)
        ]
        return Translated(best, list(dict.fromkeys(notes)))
