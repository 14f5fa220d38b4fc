"""`compare`: whether two models' scores differ by more than the luck of the test set."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import CHRF
from sacrebleu.significance import PairedTest

from annotated_transformer.decoding.scores import Scores, bleu_metric
from annotated_transformer.errors import InputError
from .corpus import languages
from .corpus.read import Data
from .evaluation import TestSet, open_test_set
from .search.options import DecodeOptions, decode_options
from .translator import Translator

_TRIALS = 10_000
_MAX_SOURCES = 20_000  # sacreBLEU holds every trial at once
_FEWEST = 20  # translations that differ. Shuffling fewer says little about other sentences.


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns: both models' scores, and a p-value for each metric.

    A p-value says how often the choice of test sentences alone would make a gap this large between
    two equally good models. It knows nothing of luck in training: for that, train more seeds.
    `differing` counts the distinct sources that the models translate differently. Fewer than 20
    are too few to say anything, and both p-values are then 1.
    """

    scores: Scores
    against: Scores
    bleu_p: float
    chrf_p: float
    differing: int = _FEWEST

    def __str__(self) -> str:
        rows = [
            ("BLEU", self.scores.bleu, self.against.bleu, self.bleu_p),
            ("chrF", self.scores.chrf, self.against.chrf, self.chrf_p),
        ]
        return "\n".join(
            f"{name} {ours:.2f} against {theirs:.2f}: {ours - theirs:+.2f}, {self._verdict(p)}"
            for name, ours, theirs, p in rows
        )

    def _verdict(self, p: float) -> str:
        if 0 < self.differing < _FEWEST:
            return f"too few to say: {self.differing} translations differ, and it takes {_FEWEST}"
        luck = "more than the luck of the test set" if p < 0.05 else "which could be luck"
        return f"p = {p:.3f}, {luck}" if p >= 0.001 else f"p < 0.001, {luck}"


def compare_on(
    test_set: TestSet, translator: Translator, against: Translator, options: DecodeOptions
) -> Comparison:
    languages.check_same("the model", translator, "the other model", against)
    if not 1 < len(test_set.sources) <= _MAX_SOURCES:
        raise InputError(
            f"a comparison takes from 2 to {_MAX_SOURCES:,} sources, and {test_set.name} has "
            f"{len(test_set.sources):,}"
        )
    ours, theirs = (test_set.translated_by(each, options) for each in (translator, against))
    scores = test_set.score(ours), test_set.score(theirs)
    rows = zip(test_set.sources, ours, theirs, strict=True)
    if (differing := len({source for source, a, b in rows if a != b})) < _FEWEST:
        return Comparison(*scores, 1.0, 1.0, differing)
    metrics = {"BLEU": bleu_metric(test_set.references, test_set.lang), "chrF": CHRF()}
    references = [test_set.references, *test_set.others]
    # Not its paired bootstrap, which gives equal models p < 0.05 about one time in nine.
    test = PairedTest([("against", theirs), ("model", ours)], metrics, references, "ar", _TRIALS)
    results = [pair for name, pair in test()[1].items() if name != "System"]
    # With no gap at all, sacreBLEU may find no trial with a larger one, and gives its lowest p.
    bleu_p, chrf_p = (1.0 if a.score == b.score else float(b.p_value) for a, b in results)
    return Comparison(*scores, bleu_p, chrf_p, differing)


def compare(
    translator: Translator,
    against: Translator,
    corpus: Data | Sequence[str | os.PathLike[str]],
    beam_size: int | None = None,
    *,
    length_penalty: float | None = None,
    split: bool = True,
    raw: bool = False,
) -> Comparison:
    """Score two models on one corpus, and test the gap by sacreBLEU's approximate randomisation.

    It makes 10,000 trials, on at most 20,000 sources. The other arguments are as in `evaluate`.
    """
    options = decode_options(split, raw, beam_size=beam_size, length_penalty=length_penalty)
    return compare_on(open_test_set(corpus, [translator, against]), translator, against, options)
