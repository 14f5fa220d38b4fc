"""The pipeline from a line of text to its translation: segment, decode, join and warn."""

import heapq
import secrets
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from annotated_transformer.data.subwords import UNK
from ..corpus.languages import primary
from ..corpus.pairs import check_text
from ..model_folder import StoredModel
from ..search import search
from ..search.engine import Engine
from ..search.options import DecodeOptions
from ..search.search import Decoded
from . import warnings
from .normaliser import normaliser_for
from .segmentation import Sentence, segment

_RUNNERS_UP = 4


@dataclass
class Line:
    """A line that is ready for the model."""

    place: str
    text: str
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


class Pipeline:
    """Translates lines. `read` comes first, so a bad line is refused before the next batch."""

    def __init__(self, stored: StoredModel, engine: Engine | None = None) -> None:
        self.stored, self.engine = stored, engine
        self.normaliser = normaliser_for(stored.subwords, primary(stored.source_lang or ""))
        self.between = "" if primary(stored.target_lang or "") in ("zh", "yue", "ja") else " "

    def read(self, text: str, place: str, split: bool = True) -> Line:
        check_text(text, place)
        sentences = segment(text, self.normaliser, primary(self.stored.source_lang or "en"), split)
        what = f"a sentence in {place}" if split else place
        sources = [search.encode(self.stored, sentence.text, what) for sentence in sentences]
        return Line(place, text, sentences, sources)

    def translate(
        self, lines: list[Line], decoding: DecodeOptions, before: int = 0
    ) -> list[Translated]:
        """Translate lines. `before` counts earlier ones, since a sample depends on its number."""
        seed = secrets.randbits(63) if decoding.seed is None else decoding.seed
        sentences = [sentence for line in lines for sentence in line.sentences]
        sources = [ids for line in lines for ids in line.sources]
        seeds = [
            seed << 96 | number << 32 | i
            for number, line in enumerate(lines, before)
            for i in range(len(line.sentences))
        ]
        found = search.ranked(self.stored, sources, decoding, seeds, self.engine)

        lost = [i for i, one in enumerate(sentences) if not one.keeps_stand_ins(found[i][0].text)]
        for i in lost:
            sentences[i] = sentences[i].without_addresses()
            sources[i] = search.encode(self.stored, sentences[i].text, "a sentence")
        again = [sources[i] for i in lost]
        redone = search.ranked(self.stored, again, decoding, [seeds[i] for i in lost], self.engine)
        for i, options in zip(lost, redone, strict=True):
            found[i] = options
        if (
            decoding.n == 1
            and not decoding.temperature
            and (decoding.beam_size or self.stored.beam_size) > 1
        ):
            self._recover_numbers(sentences, sources, found, decoding)

        done = zip(sentences, found, strict=True)
        return [
            self._joined(line, [next(done) for _ in line.sentences], decoding.n) for line in lines
        ]

    def _recover_numbers(
        self,
        sentences: list[Sentence],
        sources: list[list[int]],
        found: list[list[Decoded]],
        decoding: DecodeOptions,
    ) -> None:
        """Replace a translation that has miscopied a number by a runner-up that has not."""
        wrong = [
            i
            for i, sentence in enumerate(sentences)
            if not self.normaliser.reads_numbers
            and warnings.loses_a_long_number(sentence.text, found[i][0].text)
        ]
        again = [sources[i] for i in wrong]
        wider = search.ranked(
            self.stored, again, replace(decoding, n=_RUNNERS_UP), engine=self.engine
        )
        for i, options in zip(wrong, wider, strict=True):
            right = [
                option
                for option in options
                if warnings.same_numbers(sentences[i].text, option.text)
                and sentences[i].keeps_stand_ins(option.text)
            ]
            found[i] = right[:1] or found[i]

    def _joined(
        self, line: Line, parts: list[tuple[Sentence, list[Decoded]]], n: int
    ) -> Translated:
        """Join a line's sentences, summing their scores, and collect the notes on the best."""
        reasons = (
            list(warnings.about_markup(line.text, self.normaliser))
            if any(sentence.text for sentence in line.sentences)
            else []
        )
        if any(UNK in ids for ids in line.sources):
            read = "".join(sentence.text for sentence in line.sentences)
            reasons.append(warnings.about_unknown(read, self.stored.subwords))
        best = [Candidate("", 0.0)]
        for sentence, options in parts:
            if sentence.text:
                reasons += warnings.about_sentence(
                    sentence.text, options[0].text, self.normaliser, self.stored.source_lang
                )
            if options[0].cut:
                reasons.append(
                    f"the translation is cut off, at the limit of {len(options[0].ids):,} subwords"
                )
            kept = [
                Candidate(sentence.around(option.text), option.score)
                for option in options
                if sentence.keeps_stand_ins(option.text)
            ]
            pairs = heapq.nlargest(n, product(best, kept), lambda two: two[0].score + two[1].score)
            best = [
                Candidate(self.between.join(filter(None, (a.text, b.text))), a.score + b.score)
                for a, b in pairs
            ]
        return Translated(best, [f"{line.place}: {reason}" for reason in dict.fromkeys(reasons)])
