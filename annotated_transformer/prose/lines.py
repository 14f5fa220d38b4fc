"""One line in, one line out."""

import heapq
import secrets
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from annotated_transformer.corpus.languages import primary
from annotated_transformer.data.subwords import UNK
from annotated_transformer.inference import search
from annotated_transformer.inference.engine import Engine
from annotated_transformer.inference.method import Method
from annotated_transformer.inference.search import Found
from annotated_transformer.model_folder import Stored
from annotated_transformer.prose import doubts
from annotated_transformer.prose.cutting import Sentence, cut
from annotated_transformer.prose.habits import habits_of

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


class Lines:
    """Reading is apart from translating, so that a bad line is refused before the next batch."""

    def __init__(self, stored: Stored, engine: Engine | None = None) -> None:
        self.stored, self.engine = stored, engine
        self.habits = habits_of(stored.subwords, primary(stored.source_lang or ""))
        self.between = "" if primary(stored.target_lang or "") in ("zh", "yue", "ja") else " "

    def read(self, text: str, place: str, split: bool = True) -> Line:
        search.check_text(text, place)
        sentences = cut(text, self.habits, primary(self.stored.source_lang or "en"), split)
        what = f"a sentence in {place}" if split else place
        sources = [search.encode(self.stored, sentence.text, what) for sentence in sentences]
        return Line(place, text, sentences, sources)

    def translate(self, lines: list[Line], how: Method, before: int = 0) -> list[Translated]:
        """`before` counts the lines that came earlier: a sample depends on its line's number."""
        seed = secrets.randbits(63) if how.seed is None else how.seed
        sentences = [sentence for line in lines for sentence in line.sentences]
        sources = [ids for line in lines for ids in line.sources]
        seeds = [
            seed << 96 | number << 32 | i
            for number, line in enumerate(lines, before)
            for i in range(len(line.sentences))
        ]
        found = search.ranked(self.stored, sources, how, seeds, self.engine)

        lost = [i for i, one in enumerate(sentences) if not one.keeps_stand_ins(found[i][0].text)]
        for i in lost:
            sentences[i] = sentences[i].without_addresses()
            sources[i] = search.encode(self.stored, sentences[i].text, "a sentence")
        again = [sources[i] for i in lost]
        redone = search.ranked(self.stored, again, how, [seeds[i] for i in lost], self.engine)
        for i, options in zip(lost, redone, strict=True):
            found[i] = options
        if how.n == 1 and not how.temperature and (how.beam_size or self.stored.beam_size) > 1:
            self._recover_numbers(sentences, sources, found, how)

        done = zip(sentences, found, strict=True)
        return [self._joined(line, [next(done) for _ in line.sentences], how.n) for line in lines]

    def _recover_numbers(
        self,
        sentences: list[Sentence],
        sources: list[list[int]],
        found: list[list[Found]],
        how: Method,
    ) -> None:
        """Where the best translation has miscopied a number, a runner-up often has it right."""
        wrong = [
            i
            for i, sentence in enumerate(sentences)
            if not self.habits.reads_numbers
            and doubts.loses_a_long_number(sentence.text, found[i][0].text)
        ]
        again = [sources[i] for i in wrong]
        wider = search.ranked(self.stored, again, replace(how, n=_RUNNERS_UP), engine=self.engine)
        for i, options in zip(wrong, wider, strict=True):
            right = [
                option
                for option in options
                if doubts.same_numbers(sentences[i].text, option.text)
                and sentences[i].keeps_stand_ins(option.text)
            ]
            found[i] = right[:1] or found[i]

    def _joined(self, line: Line, parts: list[tuple[Sentence, list[Found]]], n: int) -> Translated:
        """A line's score is the sum of its sentences'. The notes are about its best translation."""
        reasons = (
            list(doubts.about_markup(line.text, self.habits))
            if any(sentence.text for sentence in line.sentences)
            else []
        )
        if any(UNK in ids for ids in line.sources):
            read = "".join(sentence.text for sentence in line.sentences)
            reasons.append(doubts.about_unknown(read, self.stored.subwords))
        best = [Candidate("", 0.0)]
        for sentence, options in parts:
            if sentence.text:
                reasons += doubts.about_sentence(
                    sentence.text, options[0].text, self.habits, self.stored.source_lang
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
