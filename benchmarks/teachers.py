"""Pairs that a model wrote, for the shipped models to learn from.

    python -m benchmarks.teachers wordnet DIR    # DIR holds WordNet 3.0's data.noun and the rest
    python -m benchmarks.teachers back

`wordnet` has T5-small translate WordNet's examples into German, which is called distillation.
`back` trains a model from English to Chinese, and has it translate the English of Tatoeba's
German pairs, which is called back-translation. Each writes `runs/NAME.json`.
"""

import random
import re
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import ctranslate2
import opencc
import transformers

import annotated_transformer as at
from annotated_transformer.toolkit.corpus.datasets import TATOEBA_URL
from annotated_transformer.toolkit.corpus.download import fetch
from annotated_transformer.toolkit.corpus.holdout import source_key
from annotated_transformer.toolkit.corpus.pairs import Pair
from annotated_transformer.toolkit.system.files import write_json

T5 = "google-t5/t5-small"
_SENTENCE = re.compile(r"[A-Z]|(?:he|she|it|we|they|you|his|her|my|our|their|this|these|there) ")


def _examples(wordnet: Path) -> list[str]:
    """Most lack their capital and their stop. What is only a phrase stays so."""
    glosses = "".join(path.read_text("utf-8") for path in sorted(wordnet.glob("data.*")))
    found = re.findall(r'(?<=[;|] )"([\w ,\'?!.-]+)"', glosses)
    texts = [text.strip() for text in dict.fromkeys(found) if 4 <= len(text.split()) <= 25]
    return [
        text[0].upper() + text[1:] + "." * text[-1].isalnum()
        if _SENTENCE.match(text) or (text.startswith("the ") and text.count(" ") > 4)
        else text
        for text in texts
    ]


def distilled(wordnet: Path) -> list[Pair]:
    sources, tokenizer = _examples(wordnet), transformers.AutoTokenizer.from_pretrained(T5)
    asked = [[*tokenizer.tokenize(f"translate English to German: {s}"), "</s>"] for s in sources]
    with TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(T5).convert(folder, None, "int8", force=True)
        results = ctranslate2.Translator(folder, intra_threads=1).translate_batch(
            asked, beam_size=1, max_batch_size=64, max_decoding_length=60
        )
    targets = [tokenizer.convert_tokens_to_string(result.hypotheses[0]) for result in results]
    return [
        (source, target)
        for source, target in zip(sources, targets, strict=True)
        if 0.7 < len(target) / len(source) < 1.8 and "<" not in target and source != target
    ]


def back_translated() -> list[Pair]:
    simplified = opencc.OpenCC("t2s").convert
    train, valid, test = (
        [
            (english, simplified(chinese))
            for chinese, english in at.read_corpus(
                f"tatoeba:{split}", source_lang="zh", target_lang="en"
            )
        ]
        for split in ("train", "valid", "test")
    )
    at.train(
        at.read_corpus(train, source_lang="en", target_lang="zh"),
        "runs/tatoeba-en-zh",
        init="tatoeba-zh-en",
        valid=valid[:300],
        steps=1100,
        settings={"lr": 0.005, "dropout": 0.1, "warmup": 60, "decay": 0.8},
    )
    # No held-out sentence's English may become a target, nor may another of its translations.
    whole = at.read_corpus(fetch("tatoeba/cmn-eng.zip", f"{TATOEBA_URL}cmn-eng.zip"))
    seen = {source_key(pair[0]) for pair in [*whole, *valid, *test]}
    german = at.read_corpus("tatoeba:train", source_lang="en", target_lang="de")
    english = [text for text in dict(german) if source_key(text) not in seen and len(text) < 70]
    random.Random(0).shuffle(english)
    teacher = at.Translator.load("runs/tatoeba-en-zh", engine="ctranslate2")
    return list(zip(teacher.translate(english, 2, split=False), english, strict=True))


if __name__ == "__main__":
    warnings.simplefilter("ignore", at.TranslationWarning)
    name, *places = sys.argv[1:]
    pairs = distilled(Path(*places)) if name == "wordnet" else back_translated()
    Path("runs").mkdir(exist_ok=True)
    write_json(Path(f"runs/{name}.json"), {"pairs": pairs})
