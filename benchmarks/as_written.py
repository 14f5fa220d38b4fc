"""How the shipped models fare on text as people write it, on held-out Tatoeba."""

import string
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sacrebleu.metrics import BLEU

import annotated_transformer as at
from annotated_transformer.toolkit.model_folder import SHIPPED
from benchmarks.common import ROOT, write_result

Pairs = list[tuple[str, str]]
Translate = Callable[[list[str]], list[str]]


def bleu(written: list[str], pairs: Pairs, lowercase: bool = False) -> float:
    metric = BLEU(lowercase=lowercase, force=True)
    return round(float(metric.corpus_score(written, [[target for _, target in pairs]]).score), 2)


def both_ways(translator: at.Translator, pairs: Pairs) -> dict[str, float]:
    return {
        way: bleu(translator.translate((source for source, _ in pairs), split=split), pairs)
        for way, split in (("split", True), ("not_split", False))
    }


def several_on_a_line(
    translator: at.Translator, pairs: Pairs, alone: list[str], count: int
) -> dict[str, float]:
    """All ways are scored on the joined lines, since longer lines have more n-grams."""

    def joined(texts: Sequence[str], gap: str = " ") -> list[str]:
        return [gap.join(texts[i : i + count]) for i in range(0, len(texts), count)]

    sources, targets = zip(*pairs, strict=True)
    gap = "" if translator.source_lang == "zh" else " "
    lines = list(zip(joined(sources, gap), joined(targets), strict=True))
    return {"one_to_a_line": bleu(joined(alone), lines), **both_ways(translator, lines)}


def in_each_case(translate: Translate, pairs: Pairs) -> dict[str, float]:
    cases: dict[str, Callable[[str], str]] = {
        "as_written": str,
        "upper": str.upper,
        "title": string.capwords,
    }
    return {
        case: bleu(translate([change(source) for source, _ in pairs]), pairs, lowercase=True)
        for case, change in cases.items()
    }


def words_right(translator: at.Translator) -> float:
    """The share of `common_words.tsv` that gets a listed translation, and nothing more."""
    lines = (ROOT / "benchmarks/common_words.tsv").read_text("utf-8").splitlines()[1:]
    first = 2 if translator.source_lang == "zh" else 0
    rows = [line.split("\t")[first : first + 2] for line in lines]
    written = translator.translate(word for word, _ in rows)
    right = (
        text.rstrip(".!").casefold() in wanted.casefold().split("/")
        for text, (_, wanted) in zip(written, rows, strict=True)
    )
    return round(sum(right) / len(rows), 3)


def measure(name: str) -> dict[str, Any]:
    translator = at.Translator.load(name, device="cpu")
    langs = translator.source_lang, translator.target_lang
    pairs = list(at.read_corpus("tatoeba:test", source_lang=langs[0], target_lang=langs[1]))
    alone = translator.translate(source for source, _ in pairs)

    figures: dict[str, Any] = {
        "bleu_as_written": both_ways(translator, pairs),
        "bleu_by_sentences_on_a_line": {
            n: several_on_a_line(translator, pairs, alone, n) for n in (2, 4)
        },
        "words_right": words_right(translator),
    }
    if langs[0] != "zh":
        figures["uncased_bleu"] = in_each_case(translator.translate, pairs)
        figures["uncased_bleu_raw"] = in_each_case(partial(translator.translate, raw=True), pairs)
    return figures


if __name__ == "__main__":
    warnings.simplefilter("ignore", at.TranslationWarning)
    write_result(
        "as-written", {path.name: measure(path.name) for path in sorted(SHIPPED.iterdir())}
    )
