"""`evaluate`: the score of what `translate` writes, against one reference or several."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from annotated_transformer.decoding.scores import Scores, score
from annotated_transformer.errors import InputError
from . import perplexity
from .corpus import languages
from .corpus.pairs import Corpus, ReadOptions, clean
from .corpus.read import Data, items_of, open_corpus, open_each_reference
from .corpus.texts import open_texts
from .pretrained import Pretrained
from .search.options import DecodeOptions, decode_options
from .translator import Translator


@dataclass
class Item:
    source: str
    references: list[str]


def _items(corpus: Corpus) -> list[Item]:
    """Rows with one source are one sentence if some of them offer different translations.

    Not so in files that are aligned by line: a test set may well hold a sentence twice.
    """
    by_source: dict[str, list[str]] = {}
    for source, target in () if corpus.reading.by_line else corpus:
        by_source.setdefault(source, []).append(target)
    if all(len(set(found)) == 1 for found in by_source.values()):
        return _aligned_items([corpus])
    return [Item(source, references) for source, references in by_source.items()]


def _aligned_items(corpora: Sequence[Corpus]) -> list[Item]:
    """Rows with one number are one sentence."""
    by_number: dict[int, Item] = {}
    for corpus in corpora:
        for number, row in corpus.reading.rows():
            if not isinstance(row, str):
                item = by_number.setdefault(number, Item(clean(row[0]), []))
                item.references += filter(None, [clean(row[1])])  # a blank is no reference
    return [item for item in by_number.values() if item.source and item.references]


class TestSet:
    """`corpora` have the same sources, each with its own references."""

    def __init__(self, corpora: Sequence[Corpus], translators: Sequence[Translator]) -> None:
        for corpus in corpora:
            for translator in translators:
                languages.check_same("the model", translator, corpus.name, corpus)
            len(corpus)  # it refuses what is not text
        self.name = corpora[0].name
        self.lang = corpora[0].target_lang or translators[0].target_lang
        items = _items(corpora[0]) if len(corpora) == 1 else _aligned_items(corpora)
        self.sources = [item.source for item in items]
        self.references, *self.others = zip_longest(*(item.references for item in items))

    def translated_by(self, translator: Translator, options: DecodeOptions) -> list[str]:
        lines = [
            translator.pipeline.read([source], f"{self.name}, pair {number}", options)
            for number, source in enumerate(self.sources, 1)
        ]
        return [done.text for done in translator.pipeline.translate(lines, options)]

    def score(self, translations: list[str]) -> Scores:
        return score(translations, self.references, self.lang, self.others)


def open_references(data: Sequence[Data], options: ReadOptions) -> list[Corpus]:
    """One corpus, or one for each file after the first."""
    if len(data) > 2:
        return open_each_reference(data, options)
    return [open_corpus(data, options, "test")]


def open_test_set(
    corpus: Data | Sequence[str | os.PathLike[str]], translators: Sequence[Translator]
) -> TestSet:
    if not all(isinstance(translator, Translator) for translator in translators):
        raise InputError("a model to score is a Translator, given first: use Translator.load")
    options = ReadOptions(translators[0].source_lang, translators[0].target_lang)
    return TestSet(open_references(items_of(corpus), options), translators)


def evaluate(
    translator: Translator | Pretrained,
    corpus: Data | Sequence[str | os.PathLike[str]],
    beam_size: int | None = None,
    *,
    length_penalty: float | None = None,
    split: bool = True,
    raw: bool = False,
) -> Any:
    """Translate a corpus's sources, and score the text against its targets with sacreBLEU.

    That gives `Scores`. A language model is scored on how well it predicts a text, or the answers
    in some conversations, which gives a `Perplexity`. It takes the first two arguments alone.

    Args:
        translator: The model.
        corpus: A `Corpus`, or what `read_corpus` takes. A data set's bare name means its test set.
            For several references, give a list of files with the source first, or pairs that
            repeat each source.
        beam_size: As in `Translator.translate`.
        length_penalty: As in `Translator.translate`.
        split: As in `Translator.translate`.
        raw: As in `Translator.translate`.
    """
    options = decode_options(split, raw, beam_size=beam_size, length_penalty=length_penalty)
    if isinstance(translator, Pretrained):
        if options != DecodeOptions():
            raise InputError("a language model is scored without any search: leave its options out")
        return perplexity.score(translator, open_texts(items_of(corpus), "test"))
    test_set = open_test_set(corpus, [translator])
    return test_set.score(test_set.translated_by(translator, options))
